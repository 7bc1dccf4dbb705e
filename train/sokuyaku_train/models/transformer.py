"""The Transformer (Vaswani et al., 2017). Parameter names are the checkpoint's names."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from sokuyaku_export.architecture import Architecture, position_waves
from sokuyaku_train.models.dropout import Dropout

_ACTIVATIONS = {
    "relu": nn.ReLU(),
    "gelu": nn.GELU(),
    "gelu_tanh": nn.GELU("tanh"),
    "swish": nn.SiLU(),
}


class Residual(nn.Module):
    """A sublayer with its skip connection and its norm, which comes before it or after the sum."""

    def __init__(self, architecture: Architecture, inner_width: int | None, dropout: float) -> None:
        super().__init__()
        self.architecture = architecture
        self.norm = nn.LayerNorm(architecture.width, architecture.norm_epsilon)
        self.output = nn.Linear(inner_width, architecture.width) if inner_width else nn.Identity()
        self.dropout = Dropout(dropout)

    def inner(self, x: Tensor, *context: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, *context: Tensor) -> Tensor:
        norm_first = self.architecture.norm_first
        x = x + self.dropout(self.output(self.inner(self.norm(x) if norm_first else x, *context)))
        output: Tensor = x if norm_first else self.norm(x)
        return output


class Attention(Residual):
    """Multi-head scaled dot-product attention."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__(architecture, architecture.width, dropout)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        # [sentences, length, width] -> [sentences, heads, length, head size]
        query, key, value = (
            torch.unflatten(x, 2, (self.architecture.heads, -1)).transpose(1, 2) for x in (query, key, value)
        )
        scores = query @ key.transpose(2, 3) * self.architecture.attention_scale + mask
        return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)


class SelfAttention(Attention):
    """Each position reads its own sentence. The decoder's mask hides later positions."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__(architecture, dropout)
        self.query_key_value = nn.Linear(architecture.width, 3 * architecture.width)

    def inner(self, x: Tensor, *context: Tensor) -> Tensor:
        (mask,) = context
        query, key, value = self.query_key_value(x).chunk(3, -1)
        return self.attend(query, key, value, mask)


class CrossAttention(Attention):
    """Source-target attention: each target position reads the encoded source."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__(architecture, dropout)
        self.query, self.key, self.value = (nn.Linear(architecture.width, architecture.width) for _ in range(3))

    def inner(self, x: Tensor, *context: Tensor) -> Tensor:
        memory, mask = context
        return self.attend(self.query(x), self.key(memory), self.value(memory), mask)


class SSRU(Residual):
    """In place of a decoder's self-attention, a gated running mix of the positions so far (Kim et al., 2019)."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__(architecture, None, dropout)
        self.input = nn.Linear(architecture.width, 2 * architecture.width)

    def inner(self, x: Tensor, *context: Tensor) -> Tensor:
        fresh, gates = self.input(x).float().chunk(2, -1)
        states = [torch.zeros_like(fresh[:, 0])]
        for new, keep in zip(fresh.unbind(1), gates.sigmoid().unbind(1), strict=True):
            states.append(torch.lerp(new, states[-1], keep))
        return torch.stack(states[1:], 1).relu()


class FeedForward(Residual):
    def __init__(self, architecture: Architecture, inner_width: int, dropout: float) -> None:
        super().__init__(architecture, inner_width, dropout)
        self.input = nn.Linear(architecture.width, inner_width)
        self.activation = _ACTIVATIONS[architecture.activation]

    def inner(self, x: Tensor, *context: Tensor) -> Tensor:
        hidden: Tensor = self.activation(self.input(x))
        return hidden


class Layer(nn.Module):
    """An encoder layer or, when it also reads the source, a decoder layer."""

    def __init__(self, architecture: Architecture, feed_forward: int, dropout: float, reads_source: bool) -> None:
        super().__init__()
        is_ssru = reads_source and architecture.decoder == "ssru"
        self.self_attention = None if is_ssru else SelfAttention(architecture, dropout)
        self.ssru = SSRU(architecture, dropout) if is_ssru else None
        self.cross_attention = CrossAttention(architecture, dropout) if reads_source else None
        self.feed_forward = FeedForward(architecture, feed_forward, dropout)

    def forward(self, x: Tensor, mask: Tensor, *source: Tensor) -> Tensor:
        for own_text in filter(None, [self.self_attention, self.ssru]):
            x = own_text(x, mask)
        if self.cross_attention is not None:
            x = self.cross_attention(x, *source)
        output: Tensor = self.feed_forward(x)
        return output


class Stack(nn.Module):
    def __init__(self, architecture: Architecture, layers: list[Layer]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        pre_norm = architecture.norm_first
        self.norm = nn.LayerNorm(architecture.width, architecture.norm_epsilon) if pre_norm else nn.Identity()

    def forward(self, x: Tensor, *context: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, *context)
        output: Tensor = self.norm(x)
        return output


class Transformer(nn.Module):
    """One embedding table serves the source, the target and the output layer, unless it is untied."""

    def __init__(
        self,
        architecture: Architecture,
        vocabulary_size: int,
        feed_forward: int,
        padding_id: int,
        dropout: float = 0.0,
        embedding_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.padding_id = padding_id
        self.embedding = nn.Embedding(vocabulary_size, architecture.width)
        self.target_embedding: nn.Embedding | None = None
        self.output: nn.Embedding | None = None
        self.output_bias: nn.Parameter | None = None
        self.dropout = Dropout(embedding_dropout)
        self.encoder, self.decoder = (
            Stack(architecture, [Layer(architecture, feed_forward, dropout, reads_source) for _ in range(depth)])
            for depth, reads_source in [
                (architecture.encoder_layers, False),
                (architecture.decoder_layers, True),
            ]
        )
        nn.init.normal_(self.embedding.weight, std=architecture.width**-0.5)
        # A sublayer with an output matrix starts as the identity, so the full learning rate is safe early.
        for module in self.modules():
            if isinstance(module, Residual) and isinstance(module.output, nn.Linear):
                nn.init.zeros_(module.output.weight)
                nn.init.zeros_(module.output.bias)

    def make_room(self, rows: Mapping[str, int]) -> None:
        """Take on a checkpoint's sizes and further tables. `rows` gives the length of each of its weights."""
        for name, layer in self.named_modules():
            if isinstance(layer, Layer):
                inner_width = rows[f"{name}.feed_forward.input.weight"]
                layer.feed_forward = FeedForward(self.architecture, inner_width, layer.feed_forward.dropout.p)
        for name in "target_embedding", "output":
            if f"{name}.weight" in rows:
                setattr(self, name, nn.Embedding(rows[f"{name}.weight"], self.architecture.width))

    def embed(self, table: nn.Embedding, ids: Tensor, blank_start: bool = False) -> Tensor:
        frequencies, phases = (torch.from_numpy(wave).to(ids.device) for wave in position_waves(self.architecture))
        positions = torch.sin(torch.arange(ids.shape[1], device=ids.device)[:, None] * frequencies + phases)
        vectors = table(ids.clamp(min=0)) * self.architecture.embedding_scale
        if blank_start:
            vectors = functional.pad(vectors[:, 1:], (0, 0, 1, 0))
        x: Tensor = self.dropout(vectors + positions)
        return x

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Ids [sentences, length] in; the logits of each next token [sentences, length, vocabulary] out."""
        length = target.shape[1]
        padding = torch.where(source == self.padding_id, -torch.inf, 0.0)[:, None, None, :]
        future = torch.full((length, length), -torch.inf, device=target.device).triu(1)
        memory = self.encoder(self.embed(self.embedding, source), padding)
        table = self.target_embedding or self.embedding
        x = self.decoder(self.embed(table, target, self.architecture.blank_start), future, memory, padding)
        return functional.linear(x, (self.output or table).weight, self.output_bias)
