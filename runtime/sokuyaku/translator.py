"""The public entry point."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Self

from sokuyaku.bundle import Manifest
from sokuyaku.catalog import Catalog
from sokuyaku.engine.batching import Progress
from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import InputError, OptionError, SokuyakuError
from sokuyaku.options import MAX_THREADS, Options, check_count
from sokuyaku.pipeline import Pipeline
from sokuyaku.results import FileReport, Translation
from sokuyaku.routing import Router
from sokuyaku.text.files import MAX_CHARACTERS
from sokuyaku.text.glossary import Glossary

Terms = Glossary | Mapping[str, str | None] | None


class Translator:
    """Translates into one language, offline.

    `model` is a bundle's folder, an installed name, "builtin", or a pair such as "ja-en". With a pair or no
    model, the installed models and the built-in one are all used, through English if need be. `source` may be
    "auto". A language may be left out where there is one choice. `threads` defaults to the usable cores.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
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
        catalog = Catalog.open(model, source, target)
        self.source, self.target = catalog.source, catalog.target
        self._router: Router | None = Router(catalog, self.threads)

    def translate(
        self,
        text: str,
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        glossary: Terms = None,
        alternatives: int = 0,
        split: bool = True,
        raw: bool = False,
    ) -> Translation:
        """Translate a text of any number of sentences and lines. The options are `translate_batch`'s."""
        options = Options(beam, length_penalty, _glossary(glossary), alternatives, split, raw)
        return self._open().translate([_checked(text)], options, _unreported)[0]

    def translate_batch(
        self,
        texts: Iterable[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        glossary: Terms = None,
        alternatives: int = 0,
        split: bool = True,
        raw: bool = False,
        progress: Progress | None = None,
    ) -> list[Translation]:
        """Translate many texts, several times faster than one by one and with the same results.

        `beam` (1 is greedy) and `length_penalty` default to the model's own. `glossary` maps terms to their
        translations, or to None to keep them. `alternatives` asks for up to that many other translations. With
        `split=False` each line is one sentence. `raw=True` gives the model's own output, with no splitting,
        protection or retry. `progress` gets counts that add up to the number of texts.
        """
        if isinstance(texts, str):
            raise OptionError("translate_batch takes a list of texts; for one text, call translate.")
        options = Options(beam, length_penalty, _glossary(glossary), alternatives, split, raw)
        return self._open().translate([_checked(text) for text in texts], options, progress or _unreported)

    def translate_file(
        self,
        source: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        glossary: Terms = None,
        encoding: str | None = None,
        force: bool = False,
        progress: Callable[[int, int], object] | None = None,
        on_report: Callable[[FileReport], object] | None = None,
    ) -> list[FileReport]:
        """Translate a document, or every document in a folder, and report on each.

        A single document that cannot be translated raises an error; in a folder, its report says why and the
        others go on, and a file whose output is newer is skipped unless `force`. `progress` gets the passages done and
        those found so far, for the file at hand. `on_report` gets each report as its file ends.
        """
        from sokuyaku.documents.batch import Batch  # with the parsers, which plain text does not need

        options = Options(beam, length_penalty, _glossary(glossary))
        batch = Batch(self._open(), self.source, self.target, options, encoding, force, progress or _unreported)
        reports = []
        for report in batch.run(Path(source), Path(output)):
            (on_report or _unreported)(report)
            reports.append(report)
        return reports

    def detect(self, text: str) -> str | None:
        """The language that `text` would be translated from, or None if it is unknown."""
        return self._open().language_of(_checked(text))

    @property
    def pipeline(self) -> Pipeline:
        """The machinery, for this package's own tools. It may change in any release."""
        return self._open().pipeline(self.source)

    @property
    def manifest(self) -> Manifest:
        return self.pipeline.manifest

    def close(self) -> None:
        """Free the models and their threads, once any calls in progress have ended."""
        self._router = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Router:
        if (router := self._router) is None:
            raise SokuyakuError("This Translator is closed; make a new one.")
        return router


def _unreported(*_: object) -> None:
    pass


def _glossary(terms: Terms) -> Glossary | None:
    return terms if terms is None or isinstance(terms, Glossary) else Glossary(terms)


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
