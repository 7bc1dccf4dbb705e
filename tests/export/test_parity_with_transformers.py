"""Imported checkpoints must behave as they do in transformers."""

import copy
import functools

import numpy as np
import pytest
import torch

import toy_language
from sokuyaku import Translator
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.quantization.calibration import Observations
from sokuyaku_export.quantization.equalising import equalise
from stepping import SHAPES, forced_scores, largest_gap
from tiny_checkpoints import LAYOUTS

SENTENCES = [english for english, _ in toy_language.pairs(24, seed=2)]
pytestmark = pytest.mark.parametrize("layout", LAYOUTS)


@pytest.fixture(scope="module")
def imported(tiny, tmp_path_factory):
    @functools.cache
    def run(layout, precision="fp32"):
        folder = tmp_path_factory.mktemp("bundle")
        export_bundle(import_checkpoint(str(tiny(layout).folder)), folder, precision)
        return folder

    return run


def reference_scores(model, source, target):
    logits = model(input_ids=source, decoder_input_ids=target, use_cache=False).logits[:, -1]
    scores = logits.log_softmax(-1)
    for (banned,) in model.generation_config.bad_words_ids or []:
        scores[:, banned] = -torch.inf
    return scores.log_softmax(-1) if model.generation_config.renormalize_logits else scores


def gap(model, folder, shape, device="cpu"):
    size = model.lm_head.out_features
    source_size = model.get_encoder().embed_tokens.num_embeddings
    source_ids, target_ids = ([n for n in range(end) if n != model.config.pad_token_id] for end in (source_size, size))
    reference = functools.partial(reference_scores, model)
    return largest_gap(folder, reference, *shape, source_ids, target_ids, size, device)


def test_token_ids_are_the_same(layout, tiny, imported):
    pipeline = Translator(imported(layout), source="en", target="ja").pipeline
    for text in [*SENTENCES, "ｶﾞ か\u3099 ﾊﾟﾝ", "one  two", "unknown 猫猫 words ～", "a < b"]:
        assert pipeline.direction.wrap(pipeline.tokenizer.encode(text)) == tiny(layout).encode(text)


def test_a_typed_control_token_is_plain_text(layout, tiny, imported):
    pipeline = Translator(imported(layout), source="en", target="ja").pipeline
    ids = pipeline.tokenizer.encode("one </s> two<pad> >>fra<< __ja__ jpn_Jpan")
    reference = tiny(layout).tokenizer
    assert set(ids) & set(reference.all_special_ids) <= {reference.unk_token_id}


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_cached_scores_match_at_every_step(layout, shape, tiny, imported):
    assert gap(tiny(layout).model, imported(layout), shape) < 1e-3


def test_attention_to_the_source_matches(layout, tiny, imported):
    pipeline, model = Translator(imported(layout), source="en", target="ja").pipeline, tiny(layout).model
    pairs = toy_language.pairs(6, seed=3)
    sources = [pipeline.direction.wrap(pipeline.tokenizer.encode(english)) for english, _ in pairs]
    targets = [[*pipeline.direction.start, *pipeline.tokenizer.locate(japanese, True)[0]] for _, japanese in pairs]
    model.set_attn_implementation("eager")
    for stack in model.get_encoder(), model.get_decoder():
        stack.set_attn_implementation("eager")
    for source, target, found in zip(
        sources, targets, pipeline.engine.workers(1).attend(sources, targets, np.copy), strict=True
    ):
        with torch.no_grad():
            outputs = model(
                torch.tensor([source]),
                decoder_input_ids=torch.tensor([target]),
                output_attentions=True,
                use_cache=False,
            )
        np.testing.assert_allclose(found, torch.cat(outputs.cross_attentions), atol=1e-4)


def test_tokens_are_located_in_their_text(layout, imported):
    tokenizer = Translator(imported(layout), source="en", target="ja").pipeline.tokenizer
    for text, as_target in zip(toy_language.pairs(1, seed=3)[0], (False, True), strict=True):
        ids, spans = tokenizer.locate(text, as_target)
        assert "".join(text[start:end] for start, end in spans) == text.replace(" ", "")
        assert tokenizer.decode(ids) == text if as_target else ids == tokenizer.encode(text)


def test_int8_scores_forced_tokens_as_transformers_does(layout, tiny, imported):
    translator = Translator(imported(layout), source="en", target="ja")
    direction, tokenizer = translator.pipeline.direction, translator.pipeline.tokenizer
    sources = [tiny(layout).encode(text) for text in SENTENCES]
    written = [tokenizer.locate(result.text, True)[0] for result in translator.translate_batch(SENTENCES, raw=True)]
    targets = [[*direction.start, *ids[:12]] for ids in written]
    with torch.no_grad():
        expected = [
            reference_scores(tiny(layout).model, torch.tensor([source]), torch.tensor([target[:place]]))[
                0, target[place]
            ]
            for source, target in zip(sources, targets, strict=True)
            for place in range(1, len(target))
        ]
    size = tiny(layout).model.lm_head.out_features
    gaps = np.abs(forced_scores(imported(layout, "int8"), sources, targets, candidates=size) - expected)
    # Rounding gives means of 0.003 to 0.02, and up to 0.3 on one token. Saturation gave 0.6 or more on one.
    assert 0 < gaps.mean() < 0.04
    assert gaps.max() < 0.5


def test_equalised_weights_compute_the_same(layout, tiny, tmp_path):
    checkpoint, random = import_checkpoint(str(tiny(layout).folder)), np.random.default_rng(0)
    seen = observe_everything(checkpoint, random)
    export_bundle(equalise(checkpoint, seen), tmp_path / "out", "fp32")
    assert gap(tiny(layout).model, tmp_path / "out", ([4, 7], 2, 8)) < 1e-3


def observe_everything(checkpoint, random):
    """Uneven made-up activations at the input of every product."""
    seen = Observations()
    for name, tensor in checkpoint.weights.items():
        if name.endswith(".output.weight"):
            outputs, inputs = tensor.shape
            for kind, width in ("entering", outputs), ("mixed", inputs), ("hidden", inputs):
                seen.note(name.replace("output.weight", kind), random.lognormal(size=(1, width)).astype(np.float32))
    seen.note("encoder.output", random.lognormal(size=(1, outputs)).astype(np.float32))
    return seen


@pytest.mark.parametrize(("beam", "length_penalty"), [(1, 1.0), (4, 1.0), (3, 0.0), (5, 1.3)])
def test_translations_and_scores_are_the_same(layout, beam, length_penalty, tiny, imported):
    reference = tiny(layout)
    batch = reference.tokenizer([reference.prefix + text for text in SENTENCES], padding=True, return_tensors="pt")
    search = {"num_beams": beam, "length_penalty": length_penalty, "num_return_sequences": beam} if beam > 1 else {}
    generated = reference.model.generate(
        **batch,
        **reference.generation,
        **search,
        max_new_tokens=60,
        use_cache=False,
        return_dict_in_generate=True,
        output_scores=True,
    )
    decoded = reference.tokenizer.batch_decode(generated.sequences, skip_special_tokens=True)
    expected = [text.replace("__ja__", "").strip() for text in decoded]  # M2M100's tokenizer does not skip it
    with Translator(imported(layout), source="en", target="ja") as translator:
        results = translator.translate_batch(
            SENTENCES, beam=beam, length_penalty=length_penalty, alternatives=beam - 1, raw=True
        )
    # The two give up on a loop at different lengths, so the few sentences that loop are left out.
    groups = {index: expected[index * beam : (index + 1) * beam] for index in range(len(SENTENCES))}
    groups = {index: texts for index, texts in groups.items() if max(len(text.split()) for text in texts) < 15}
    assert len({texts[0] for texts in groups.values()}) >= 12, "the model must say varied things"
    for index, texts in groups.items():
        result, ranked = results[index], list(dict.fromkeys(texts))
        assert [result.text, *(other.text for other in result.alternatives)] == ranked
        if beam > 1:
            assert result.score == pytest.approx(generated.sequences_scores[index * beam].item(), abs=1e-3)


@pytest.mark.parametrize("device", ["portable", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_the_portable_graphs_match_at_every_step(layout, device, tiny, imported):
    assert gap(tiny(layout).model, imported(layout), ([8, 1, 30], 3, 22), device) < (0.05 if device == "cuda" else 1e-3)


@pytest.mark.parametrize("device", ["cpu", "portable"])
def test_fp16_stays_close(layout, device, tiny, imported):
    assert gap(tiny(layout).model, imported(layout, "fp16"), ([8, 3], 1, 6), device) < 0.1


def test_explanations_have_the_attention_and_the_scores_of_transformers(layout, tiny, imported):
    found = Translator(imported(layout), source="en", target="ja").explain("one two three", "さん に ご")
    model = copy.deepcopy(tiny(layout).model)
    model.set_attn_implementation("eager")
    start = Translator(imported(layout), source="en", target="ja").pipeline.direction.start
    source, target = torch.tensor([found.source_ids]), torch.tensor([[start[0], *found.target_ids[:-1]]])
    with torch.no_grad():
        expected = model(input_ids=source, decoder_input_ids=target, output_attentions=True)
        last = reference_scores(model, source, target)[0, found.target_ids[-1]]
    for kind in "encoder", "decoder", "cross":
        weights = torch.cat(getattr(expected, f"{kind}_attentions"))
        np.testing.assert_allclose(getattr(found, f"{kind}_attention"), weights, atol=1e-4)
    assert found.log_probabilities[-1] == pytest.approx(float(last), abs=1e-3)
