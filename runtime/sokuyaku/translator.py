"""The public entry point."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

from sokuyaku.arguments import check_count, check_types, checked_path, checked_patterns, checked_text
from sokuyaku.bundle import Manifest, is_bundle
from sokuyaku.catalog import Catalog
from sokuyaku.engine.batching import Progress
from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import InputError, OptionError, SokuyakuError
from sokuyaku.io.atomic import names_folder
from sokuyaku.merging import Merger
from sokuyaku.options import DEVICES, MAX_THREADS, Options
from sokuyaku.pipeline import Pipeline
from sokuyaku.pipeline.values import Call, unreported
from sokuyaku.references import Glossary, Memory, as_memory
from sokuyaku.results import Document, FileReport, Translation
from sokuyaku.routing import Router

if TYPE_CHECKING:
    from sokuyaku.explain import Explanation


class DocumentOptions(TypedDict, total=False):
    beam: int | None  # 1 is greedy; by default, the model's own
    length_penalty: float | None  # likewise
    glossary: Glossary | Mapping[str, str | None] | None  # terms and their translations, or None to keep them
    memory: Memory | Mapping[str, str] | str | os.PathLike[str] | None  # whole segments, or a file of them
    keep: Iterable[str | re.Pattern[str]] | None  # regular expressions for text that must come out unchanged
    formality: str | None  # "polite" (the default, where the model has it), "plain", or "auto" for the model's choice
    cancel: threading.Event | None  # once it is set, the call raises CancelledError within a decoding step


class TextOptions(DocumentOptions, total=False):
    alternatives: int  # up to this many other translations
    split: bool  # if false, each line is one sentence
    raw: bool  # the model's own output, with no splitting, protection or retry


class _Loaded(NamedTuple):
    router: Router
    merger: Merger


class Translator:
    """Translates into one language, offline. Threads may share it, and their calls are merged into batches.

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
        check_types((str, os.PathLike), "a name or a path", model=model)
        check_types(str, "a language code", source=source, target=target)
        if device not in DEVICES:
            raise OptionError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
        self.threads = usable_cores() if threads is None else threads
        check_count("threads", self.threads, 1, MAX_THREADS)
        catalog = Catalog.open(model, source, target)
        self.source, self.target = catalog.source, catalog.target
        if model and model != "builtin" and is_bundle(Path(model)):
            model = Path(model).resolve()  # for a process with another working folder
        self._reference = partial(
            Translator,
            model,
            source=source or self.source,
            target=target or self.target,
            threads=threads,
            device=device,
        )
        self._load: Callable[[], Router] | None = partial(Router, catalog, self.threads, device)
        self._lanes = self.threads if device == "cpu" else 1  # a GPU is best with one large batch
        self._loaded: _Loaded | None = None
        self._open()
        _LIVING.add(self)

    def translate(self, text: str, **options: Unpack[TextOptions]) -> Translation:
        """Translate a text of any number of sentences and lines."""
        return self._open().merger.call([checked_text(text)], self._options(options))[0]

    def translate_batch(
        self, texts: Iterable[str], *, progress: Progress | None = None, **options: Unpack[TextOptions]
    ) -> list[Translation]:
        """Translate many texts, several times faster than one by one and with the same results.

        `progress` gets counts that add up to the number of texts.
        """
        check_types(Callable, "a function", progress=progress)
        (router, merger), checked, chosen = self._open(), _all_checked(texts), self._options(options)
        return router.translate(checked, chosen, Call(progress)) if progress else merger.call(checked, chosen)

    async def translate_async(self, text: str, **options: Unpack[TextOptions]) -> Translation:
        return (await self.translate_batch_async([text], **options))[0]

    async def translate_batch_async(self, texts: Iterable[str], **options: Unpack[TextOptions]) -> list[Translation]:
        """The event loop goes on meanwhile. Cancelling the task stops the work."""
        import asyncio  # slow to import, and already there if this runs

        chosen, abandoned = self._options(options), threading.Event()
        watched = replace(chosen, cancelled=lambda: abandoned.is_set() or chosen.is_cancelled())
        try:
            return await asyncio.wrap_future(self._open().merger.submit(_all_checked(texts), watched))
        finally:
            abandoned.set()

    def stream(
        self, text: str, *, on_draft: Callable[[str], object] | None = None, **options: Unpack[TextOptions]
    ) -> Iterator[Translation]:
        """A translation for each sentence as it is ready. Their texts join up to the whole.

        `on_draft` gets the sentence at hand after each token. A draft is unchecked, so its result can differ.
        """
        check_types(Callable, "a function", on_draft=on_draft)
        return self._open().router.stream(checked_text(text), self._options(options), Call(on_draft=on_draft))

    def translate_document(
        self,
        content: bytes,
        name: str,
        *,
        encoding: str | None = None,
        progress: Callable[[int, int], object] | None = None,
        **options: Unpack[DocumentOptions],
    ) -> Document:
        """Translate a document in memory. `name`, such as "page.html", gives its format."""
        from sokuyaku.documents.filling import Task  # with the parsers, which plain text does not need

        check_types(Callable, "a function", progress=progress)
        task = Task(self._open().router, self._options(options), encoding, progress or unreported)
        return task.translate(content, checked_path("name", name))[0]

    def translate_file(
        self,
        source: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        encoding: str | None = None,
        force: bool = False,
        check: bool = False,
        progress: Callable[[int, int], object] | None = None,
        on_report: Callable[[FileReport], object] | None = None,
        **options: Unpack[DocumentOptions],
    ) -> list[FileReport]:
        """Translate a document, or every document in a folder, and report on each.

        A single document that cannot be translated raises an error; in a folder, its report says why and the
        others go on. An output that is there is brought up to date: only what is new or changed is translated, and
        people's work in it is kept, or else it is left alone. `force` translates everything afresh. `check` writes
        nothing, and reports as "outdated" what a run would write. `progress` gets the passages done and those found
        so far, for the file at hand. `on_report` gets each report as its file ends.
        """
        from sokuyaku.documents.batch import Batch
        from sokuyaku.documents.filling import Task

        check_types(Callable, "a function", progress=progress, on_report=on_report)
        task = Task(self._open().router, self._options(options), encoding, progress or unreported, check)
        batch, reports = Batch(task, force), []
        for report in batch.run(checked_path("source", source), checked_path("output", output), names_folder(output)):
            (on_report or unreported)(report)
            reports.append(report)
        return reports

    def explain(self, text: str, translation: str | None = None) -> "Explanation":
        """The model's activations as it reads one sentence and writes its own translation, or the given one."""
        from sokuyaku.explain import explain

        if not (language := self.detect(text)) or language == self.target:
            raise InputError("The text's language is unknown, or is the target; name it with --from.")
        pipeline = self._open().router.pipeline(language)
        return explain(pipeline, text, None if translation is None else checked_text(translation))

    def detect(self, text: str) -> str | None:
        """The language that `text` would be translated from, or None if it is unknown."""
        return self._open().router.detect(checked_text(text)).language

    @property
    def languages(self) -> list[str]:
        """Those that a text may be in: the source or, with "auto", each that `detect` can give."""
        return list(self._open().router.languages)

    @property
    def pipeline(self) -> Pipeline:
        """The machinery, for this package's own tools. It may change in any release."""
        return self._open().router.pipeline(self.source)

    @property
    def manifest(self) -> Manifest:
        return self.pipeline.manifest

    def close(self) -> None:
        """Free the models and their threads, once any calls in progress have ended."""
        self._load = self._loaded = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[], "Translator"], tuple[()]]:
        return self._reference, ()

    def _options(self, given: Mapping[str, Any]) -> Options:
        if not given:
            return _DEFAULTS
        if unknown := given.keys() - TextOptions.__optional_keys__:
            raise OptionError(
                f"There is no option {min(unknown)!r}; there are {', '.join(TextOptions.__annotations__)}."
            )
        options = dict(given)
        terms, cancel = options.pop("glossary", None), options.pop("cancel", None)
        if cancel is not None and not callable(getattr(cancel, "is_set", None)):
            raise OptionError(f"cancel must be a threading.Event, not {type(cancel).__name__}.")
        glossary = terms if terms is None or isinstance(terms, Glossary) else Glossary(terms)
        memory = as_memory(options.pop("memory", None), self.source, self.target)
        keep = checked_patterns(options.pop("keep", None))
        return Options(**options, keep=keep, memory=memory, glossary=glossary, cancelled=cancel and cancel.is_set)

    def _open(self) -> _Loaded:
        if (loaded := self._loaded) is None:
            if (load := self._load) is None:
                raise SokuyakuError("This Translator is closed; make a new one.")
            router = load()
            merger = Merger(router.translate, self._lanes)
            loaded = self._loaded = _Loaded(router, merger)
        return loaded


def _start_afresh() -> None:
    """A fork leaves the sessions' threads behind, so that even freeing a session can hang. The child loads its own."""
    for translator in _LIVING:
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object(translator._loaded))
        translator._loaded = None


_LIVING = weakref.WeakSet[Translator]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


_DEFAULTS = Options()


def _all_checked(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise OptionError("translate_batch takes a list of texts; for one text, call translate.")
    try:
        remaining = iter(texts)
    except TypeError as cause:
        raise OptionError(f"translate_batch takes a list of texts, not {type(texts).__name__}.") from cause
    return list(map(checked_text, remaining))
