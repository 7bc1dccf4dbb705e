"""Our Transformer against torch's own layers, and its exported graphs against it."""

import math

import pytest
import torch

from sokuyaku.catalog import BUILTIN
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import load_checkpoint
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.writing import write_bundle
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.recipe import Model
from stepping import SHAPES, largest_gap

WIDTH, SIZE = 32, 8192
pytestmark = pytest.mark.parametrize("norm_first", [True, False])


def random_model(norm_first):
    torch.manual_seed(0)
    shape = Model(width=WIDTH, encoder_layers=2, decoder_layers=2, norm_first=norm_first)
    model = Transformer(shape.describe(), SIZE, 48, padding_id=0)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model.eval()


def torch_layer(ours, norm_first):
    kind = torch.nn.TransformerDecoderLayer if ours.cross_attention else torch.nn.TransformerEncoderLayer
    layer = kind(WIDTH, 4, 48, dropout=0.0, batch_first=True, norm_first=norm_first)
    joined = ours.self_attention.query_key_value
    layer.self_attn.in_proj_weight, layer.self_attn.in_proj_bias = joined.weight, joined.bias
    layer.self_attn.out_proj, layer.norm1 = ours.self_attention.output, ours.self_attention.norm
    layer.linear1, layer.linear2 = ours.feed_forward.input, ours.feed_forward.output
    layer.norm2 = layer.norm3 = ours.feed_forward.norm
    if cross := ours.cross_attention:
        layer.multihead_attn.in_proj_weight.data = torch.cat([cross.query.weight, cross.key.weight, cross.value.weight])
        layer.multihead_attn.in_proj_bias.data = torch.cat([cross.query.bias, cross.key.bias, cross.value.bias])
        layer.multihead_attn.out_proj, layer.norm2 = cross.output, cross.norm
    return layer


def test_it_is_the_papers_transformer(norm_first):
    model = random_model(norm_first)
    source, target = torch.tensor([[5, 6, 7, 1], [8, 1, 0, 0]]), torch.tensor([[2, 9, 4], [2, 3, 3]])

    def embed(ids):
        waves = [
            [(math.cos if i % 2 else math.sin)(position / 10000 ** (2 * (i // 2) / WIDTH)) for i in range(WIDTH)]
            for position in range(ids.shape[1])
        ]
        return model.embedding(ids) * math.sqrt(WIDTH) + torch.tensor(waves)

    memory, x = embed(source), embed(target)
    future = torch.nn.Transformer.generate_square_subsequent_mask(3)
    for layer in model.encoder.layers:
        memory = torch_layer(layer, norm_first)(memory, src_key_padding_mask=source == 0)
    for layer in model.decoder.layers:
        x = torch_layer(layer, norm_first)(x, model.encoder.norm(memory), future, memory_key_padding_mask=source == 0)
    expected = model.decoder.norm(x) @ model.embedding.weight.T
    torch.testing.assert_close(model(source, target), expected, atol=1e-4, rtol=1e-4)


def test_cached_graphs_match_torch_at_every_step(norm_first, tmp_path):
    model, builtin = random_model(norm_first), load_checkpoint(BUILTIN)
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    (tmp_path / "out").mkdir()
    write_bundle(
        Checkpoint(model.architecture, builtin.profile, weights, builtin.vocabulary), tmp_path / "out", "fp32", Scales()
    )

    def reference(source, target):
        return model(source, target)[:, -1].log_softmax(-1)

    for shape in SHAPES:
        assert largest_gap(tmp_path / "out", reference, *shape, range(1, SIZE), range(1, SIZE), SIZE) < 1e-3
