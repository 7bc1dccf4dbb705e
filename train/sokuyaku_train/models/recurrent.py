"""The RNN encoder-decoder: plain (Sutskever et al., 2014), or with Bahdanau's or Luong's attention (2015)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sokuyaku_export.architecture import Recurrent
from sokuyaku_train.models.dropout import Dropout

State = tuple[Tensor, ...]  # an LSTM's hidden and cell vectors, or a GRU's hidden one; each [1, sentences, width]


class Cell(nn.Module):
    """One recurrent layer, read from left to right."""

    def __init__(self, architecture: Recurrent, inputs: int, width: int) -> None:
        super().__init__()
        self.rnn = (nn.LSTM if architecture.cell == "lstm" else nn.GRU)(inputs, width, batch_first=True)

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        if isinstance(self.rnn, nn.LSTM):
            outputs, pair = self.rnn(x, state)
            return outputs, pair
        outputs, hidden = self.rnn(x, state[0] if state else None)
        return outputs, (hidden,)


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Each sentence of [sentences, length, width] backwards, with its padding still at the end."""
    places = (lengths[:, None] - 1 - torch.arange(x.shape[1], device=x.device)) % x.shape[1]
    return x.gather(1, places[:, :, None].expand_as(x))


class EncoderLayer(nn.Module):
    def __init__(self, architecture: Recurrent) -> None:
        super().__init__()
        width, directions = architecture.width, architecture.directions
        self.directions = nn.ModuleDict(
            {name: Cell(architecture, width, width // len(directions)) for name in directions}
        )

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Every position's vector, and the one that each direction ended with."""
        outputs, ends = [], []
        for name, cell in self.directions.items():
            read = cell(reverse(x, lengths) if name == "leftward" else x)[0]
            outputs.append(reverse(read, lengths) if name == "leftward" else read)
            ends.append(read[torch.arange(len(x)), lengths - 1])
        return torch.cat(outputs, 2), torch.cat(ends, 1)


class Attention(nn.Module):
    """Bahdanau's scores come from a small network over each key and the query; Luong's, from their product."""

    def __init__(self, architecture: Recurrent) -> None:
        super().__init__()
        width, self.additive = architecture.width, architecture.attention == "bahdanau"
        self.key = nn.Linear(width, width)
        if self.additive:
            self.query = nn.Linear(width, width)
            self.score = nn.Parameter(torch.randn(width) * width**-0.5)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, padding: Tensor) -> Tensor:
        # [sentences, queries, width] and [sentences, length, width] -> [sentences, queries, length]
        if self.additive:
            scores = torch.tanh(self.query(queries)[:, :, None] + keys[:, None]) @ self.score
        else:
            scores = queries @ keys.mT
        return (scores + padding).softmax(-1) @ values


class RecurrentModel(nn.Module):
    def __init__(self, architecture: Recurrent, vocabulary_size: int, padding_id: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture, self.padding_id, width = architecture, padding_id, architecture.width
        self.embedding = nn.Embedding(vocabulary_size, width)
        self.target_embedding: nn.Embedding | None = None
        self.output_bias: nn.Parameter | None = None
        self.dropout = Dropout(dropout)
        self.encoder = nn.ModuleList(EncoderLayer(architecture) for _ in range(architecture.encoder_layers))
        self.bridge = nn.Linear(width, architecture.decoder_layers * architecture.vectors_a_layer * width)
        # Bahdanau's first layer reads the context beside the token.
        inputs = [width * (1 + (architecture.attention == "bahdanau"))] + [width] * (architecture.decoder_layers - 1)
        self.decoder = nn.ModuleList(Cell(architecture, count, width) for count in inputs)
        self.attention = Attention(architecture) if architecture.attention != "none" else None
        self.combine = nn.Linear(width * (1 + bool(self.attention)), width)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)

    def embed(self, table: nn.Embedding, ids: Tensor) -> Tensor:
        x: Tensor = self.dropout(table(ids.clamp(min=0)) * self.architecture.embedding_scale)
        return x

    def decode(self, x: Tensor, states: list[State]) -> Tensor:
        """Through every layer, whose states move on."""
        for index, cell in enumerate(self.decoder):
            x, states[index] = cell(self.dropout(x) if index else x, states[index])
        return x

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Ids [sentences, length] in; the logits of each next token [sentences, length, vocabulary] out."""
        real, memory = source != self.padding_id, self.embed(self.embedding, source)
        for layer in self.encoder:
            memory, summary = layer(memory, real.sum(1))
            memory = self.dropout(memory)
        # [sentences, layers * vectors * width] -> [layers, vectors, 1, sentences, width]
        first = torch.tanh(self.bridge(summary)).view(len(source), len(self.decoder), -1, 1, self.architecture.width)
        states = [tuple(vectors) for vectors in first.permute(1, 2, 3, 0, 4).contiguous()]
        x = self.embed(table := self.target_embedding or self.embedding, target)
        if self.attention is None:
            x = self.decode(x, states)
        else:
            read = self.attention.key(memory), memory, torch.where(real, 0.0, -torch.inf)[:, None]
            if self.attention.additive:
                steps = []
                for token in torch.split(x, 1, 1):  # it looks before each step, with the state that the last one left
                    context = self.attention(states[-1][0].transpose(0, 1), *read)
                    steps.append(torch.cat([self.decode(torch.cat([token, context], 2), states), context], 2))
                x = torch.cat(steps, 1)
            else:
                x = self.decode(x, states)
                x = torch.cat([x, self.attention(x, *read)], 2)
        return functional.linear(self.dropout(torch.tanh(self.combine(x))), table.weight, self.output_bias)
