"""The public entry point."""

import os
from collections.abc import Iterable
from typing import Self

from sokuyaku.catalog import find_model
from sokuyaku.engine.batching import Progress
from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import InputError, OptionError, SokuyakuError
from sokuyaku.options import MAX_THREADS, Options, check_count
from sokuyaku.pipeline import Pipeline
from sokuyaku.results import Translation
from sokuyaku.text.files import MAX_CHARACTERS


class Translator:
    """Translates in one direction, offline.

    `model` is a pair such as "ja-en", "builtin", or a bundle's folder. `source` or `target` may be
    left out where the model offers one choice. `threads` defaults to the cores the process may use.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "builtin",
        *,
        source: str | None = None,
        target: str | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        if device not in ("cpu", "auto"):
            raise OptionError(f"This version decodes on the CPU only; device must be 'cpu' or 'auto', not {device!r}.")
        self.threads = usable_cores() if threads is None else threads
        check_count("threads", self.threads, 1, MAX_THREADS)
        bundle, self.source, self.target = find_model(model, source, target)
        self.manifest = bundle.manifest
        self._pipeline: Pipeline | None = Pipeline(bundle, self.source, self.target, self.threads)

    def translate(
        self,
        text: str,
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        alternatives: int = 0,
        split: bool = True,
        raw: bool = False,
    ) -> Translation:
        """Translate a text of any number of sentences and lines. The options are `translate_batch`'s."""
        return self.translate_batch(
            [text], beam=beam, length_penalty=length_penalty, alternatives=alternatives, split=split, raw=raw
        )[0]

    def translate_batch(
        self,
        texts: Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        alternatives: int = 0,
        split: bool = True,
        raw: bool = False,
        progress: Progress | None = None,
    ) -> list[Translation]:
        """Translate many texts, several times faster than one by one and with the same results.

        `beam` (1 is greedy) and `length_penalty` default to the model's own. `alternatives` asks for
        up to that many other translations. With `split=False` each line is one sentence. `raw=True`
        gives the model's own output, with no splitting or retry. `progress` is called as the work
        goes on, with counts that add up to the number of texts.
        """
        profile = self.manifest.profile
        if isinstance(texts, str):
            raise OptionError("translate_batch takes a list of texts; for one text, call translate.")
        options = Options(
            profile.beam if beam is None else beam,
            profile.length_penalty if length_penalty is None else length_penalty,
            alternatives,
            split,
            raw,
        )
        return self.pipeline.run([_checked(text) for text in texts], options, progress or (lambda _: None))

    @property
    def pipeline(self) -> Pipeline:
        """The machinery, for this package's own tools. It may change in any release."""
        if (pipeline := self._pipeline) is None:
            raise SokuyakuError("This Translator is closed; make a new one.")
        return pipeline

    def close(self) -> None:
        """Free the model and its threads, once any calls in progress have ended."""
        self._pipeline = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text to translate must be a str, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A text may have {MAX_CHARACTERS:,} characters, not {len(text):,}; pass it in parts.")
    try:
        text.encode()
    except UnicodeEncodeError as cause:
        raise InputError(
            f"Character {cause.start + 1} of the text is a lone surrogate; it was read in the wrong encoding."
        ) from cause
    return text
