"""Firefox Translations models, with random weights, against fxtranslate. It is given bytes, so it fetches nothing."""

import gzip
import struct

import fxtranslate
import numpy as np
import pytest
import torch

import firefox_models
from sokuyaku import Translator
from sokuyaku.bundle import Bundle
from sokuyaku.engine.batching import Engine
from sokuyaku.engine.stepper import allocate, load_inspector, load_stepper
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import firefox, import_checkpoint
from sokuyaku_train.models import model_from
from sokuyaku_train.recipe import Model
from stepping import SHAPES, largest_gap

SENTENCES = firefox_models.sentences(12)


def imported(folder, precision):
    export_bundle(import_checkpoint(str(folder / "files")), folder / "bundle", precision)
    return folder / "bundle"


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    firefox_models.write(folder / "files", split=True)
    return imported(folder, "fp32")


@pytest.mark.parametrize("shape", ["tiny", "base-memory", "base"])
def test_float32_files_give_the_peers_tokens(shape, tmp_path):
    peer = fxtranslate.Translator(*firefox_models.write(tmp_path / "files", shape, int8=False))
    expected = [peer.translate(sentence).split() for sentence in SENTENCES]
    assert len({word for words in expected for word in words}) > 15
    with Translator(imported(tmp_path, "fp32")) as translator:
        found = translator.translate_batch(SENTENCES, raw=True)
    # Neither ends by itself, and the peer gives up sooner.
    assert [result.text.split()[: len(words)] for result, words in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_int8_files_differ_from_the_peer_only_in_close_calls(split, precision, tmp_path):
    peer = fxtranslate.Translator(*firefox_models.write(tmp_path / "files", split=split))
    bundle, gaps = imported(tmp_path, precision), []
    tokenizer, model = Translator(bundle).pipeline.tokenizer, Engine(Bundle.open(bundle), 1, "cpu").model(1)
    spelt = {piece: index for index, piece in enumerate(tokenizer.pieces(range(560), as_target=True))}
    for sentence in SENTENCES:
        decoding, read = model.start([[*tokenizer.encode(sentence), 0]], 1, 32), 0
        for word in peer.translate(sentence).split():
            ((scores, ids),) = decoding.step([read])
            gaps.append(scores[0] - scores[ids.index(read := spelt[f"▁{word}"])])
    assert np.mean(np.array(gaps) == 0) > 0.9
    assert max(gaps) < 0.25


@pytest.mark.parametrize("device", ["cpu", "portable"])
def test_the_trainers_network_matches_the_graphs_at_every_step(toy, device):
    checkpoint = import_checkpoint(str(toy.parent / "files"))
    model = model_from(checkpoint.architecture, checkpoint.weights, Model()).eval()
    size = len(checkpoint.weights["output.bias"])

    def reference(source, target):
        return model(source, target)[:, -1].index_fill(1, torch.tensor(1), -torch.inf).log_softmax(-1)

    for shape in SHAPES:
        assert largest_gap(toy, reference, *shape, range(size), range(size), size, device) < 1e-3


def test_the_inspector_sees_the_attention_that_the_steps_have(toy, tmp_path):
    explanation = Translator(toy).explain(SENTENCES[0], translation=SENTENCES[1])
    bundle, source = Bundle.open(toy), explanation.source_ids
    stepper = load_stepper(bundle, 1)
    lengths = stepper.encode([source], memory := allocate(stepper.memory, 1, len(source)))
    inputs = {"tokens": np.array([[0, *explanation.target_ids[:-1]]]), "source_lengths": lengths}
    (attention,) = load_inspector(bundle).run(
        ["attention"], inputs | dict(zip(stepper.memory.inputs, memory, strict=True))
    )
    np.testing.assert_allclose(attention[0], explanation.cross_attention, atol=1e-4)
    assert explanation.decoder_attention is None
    explanation.save(tmp_path / "page.html")


def test_it_can_be_fine_tuned(toy, tmp_path, cli):
    pairs = [f"{sentence}\t{sentence}\n" for sentence in firefox_models.sentences(60)]
    (tmp_path / "pairs.tsv").write_text("".join(pairs).replace("\t", "\tbak "))
    recipe = f'[data]\nsource = "en"\ntarget = "de"\ntrain = "pairs.tsv"\n[model]\nstart = "{toy.as_posix()}"\n'
    (tmp_path / "recipe.toml").write_text(recipe + "[training]\nepochs = 20\nwarmup_steps = 1\nlearning_rate = 0.01\n")
    assert cli("train", tmp_path / "recipe.toml", "-o", tmp_path / "run").exit_code == 0
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    results = Translator(tmp_path / "bundle").translate_batch(firefox_models.sentences(9, seed=2), raw=True)
    assert {result.text.split()[0] for result in results} == {"bak"}


def test_packed_files_and_their_names_are_understood(tmp_path, cli):
    firefox_models.write(tmp_path / "files", split=True, pair="enzh_hant")
    for path in list((tmp_path / "files").iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        if path.suffix == ".bin":
            path.unlink()
    assert "en-zh_hant" in cli("import", tmp_path / "files", "-o", tmp_path / "bundle").stderr
    tokenizer = Translator(tmp_path / "bundle").pipeline.tokenizer
    ids = tokenizer.encode("猫")
    assert tokenizer.pieces(ids[-3:], as_target=False) == ["<0xE7>", "<0x8C>", "<0xAB>"]
    assert tokenizer.unreadable.issuperset(ids[-3:])
    assert tokenizer.decode(tokenizer.locate("bak 猫", as_target=True)[0]) == "bak 猫"


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"transformer_preprocess": "n"}, "transformer-preprocess"),
        ({"dec_cell": "gru"}, "dec-cell"),
        ({"right_left": True}, "right-left"),
        ({"tied_embeddings": False, "tied_embeddings_all": False}, "not tied"),
        ({"dec_depth": 3}, "decoder_l3_rnn_W"),
        ({"enc_depth": 1}, "the weights have 2"),
        ({"pair": "xx"}, "--from"),
    ],
)
def test_another_kind_of_network_is_refused(changed, cause, tmp_path, refusal):
    firefox_models.write(tmp_path / "files", **changed)
    assert cause in refusal("import", tmp_path / "files", "-o", tmp_path / "bundle")


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("*.bin", lambda content: content[: len(content) // 2], "ends too soon"),
        ("*.bin", lambda content: struct.pack("<2Q", 1, 2**60) + content[16:], "ends too soon"),
        ("*.bin", lambda _: b"<html>Not found</html>", "not a Marian model"),
        ("*.bin", lambda content: content + bytes(2_000_000), "holds over 2 MB"),
        ("*.spm", lambda _: firefox_models.vocabulary(500), "another's"),
        ("*.spm", lambda content: content[:99], "damaged"),
    ],
)
def test_a_damaged_file_is_named(name, damage, cause, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(firefox, "MOST_BYTES", 2_000_000)
    firefox_models.write(tmp_path / "files")
    (path,) = (tmp_path / "files").glob(name)
    path.write_bytes(damage(path.read_bytes()))
    line = refusal("import", tmp_path / "files", "-o", tmp_path / "bundle")
    assert path.name in line
    assert cause in line
