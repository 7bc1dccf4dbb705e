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
    """The keyword arguments that every translating method takes.

    Args:
        beam: From 1 (greedy search) to 64. By default, the model's own.
        length_penalty: A translation scores its log probability / length ** length_penalty, so more favours longer
            output. By default, the model's own.
        glossary: Terms and their translations. A term with None is kept as it is.
        memory: Known translations of whole sentences or strings, or a file of them.
        keep: Regular expressions for text that must come out unchanged.
        formality: "polite" (the default, where the model has it), "plain", or "auto" for the model's own choice.
            Asking a model for one that it lacks is an error.
        cancel: Once this event is set, the call raises `CancelledError` within a decoding step.
    """

    beam: int | None
    length_penalty: float | None
    glossary: Glossary | Mapping[str, str | None] | None
    memory: Memory | Mapping[str, str] | str | os.PathLike[str] | None
    keep: Iterable[str | re.Pattern[str]] | None
    formality: str | None
    cancel: threading.Event | None


class TextOptions(DocumentOptions, total=False):
    """Further keyword arguments, for the methods that translate texts.

    Args:
        alternatives: Give up to this many other translations. It widens the beam if need be and turns pruning off, so
            the best one can change.
        split: If false, each line is taken as one sentence.
        raw: Give the model's own output for the whole text, with no splitting, protection or retry. Its formality is
            "auto" unless one is given.
    """

    alternatives: int
    split: bool
    raw: bool


class _Loaded(NamedTuple):
    router: Router
    merger: Merger


class Translator:
    """Translates into one language, offline. Threads may share it, and their calls are merged into batches.

    Args:
        model: A bundle's folder, an installed name or "builtin", to use that model alone. With a pair such as "ja-en",
            or with none, it uses the model that `sokuyaku get` installed for the pair, then the other installed ones,
            then the built-in one, and goes through English if need be. A damaged one is passed over, unless it is
            named or is installed for the pair.
        source: A language code such as "ja" or "en-US", or "auto" to detect each text's language. It may be left out
            where there is one choice.
        target: A language code, which may be left out likewise.
        threads: By default, the cores that affinity and a container's quota leave to the process.
        device: "cpu", "cuda", "auto" (CUDA if it works), or "portable" (CUDA's graphs on the CPU, to check them).

    Raises:
        LanguageError: No model translates those languages.
        BundleError: The model is missing or damaged.
        DeviceError: CUDA was asked for, and cannot be used.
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
        """Translate a text of any number of sentences and lines.

        Its layout, placeholders, addresses and tags are kept. What may be wrong with the result is in its `warnings`.

        Raises:
            InputError: The text has over 10,000,000 characters, or over 1,024 tokens with `raw`.
        """
        return self._open().merger.call([checked_text(text)], self._options(options))[0]

    def translate_batch(
        self, texts: Iterable[str], *, progress: Progress | None = None, **options: Unpack[TextOptions]
    ) -> list[Translation]:
        """Translate many texts, several times faster than one by one and with the same results.

        Equal sentences are decoded once. `progress` is called with counts that add up to the number of texts.
        """
        check_types(Callable, "a function", progress=progress)
        (router, merger), checked, chosen = self._open(), _all_checked(texts), self._options(options)
        return router.translate(checked, chosen, Call(progress)) if progress else merger.call(checked, chosen)

    async def translate_async(self, text: str, **options: Unpack[TextOptions]) -> Translation:
        """`translate` for asyncio. The event loop goes on meanwhile, and cancelling the task stops the work."""
        return (await self.translate_batch_async([text], **options))[0]

    async def translate_batch_async(self, texts: Iterable[str], **options: Unpack[TextOptions]) -> list[Translation]:
        """`translate_batch` for asyncio, likewise."""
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
        """Yield a translation for each sentence as it is ready. Their texts join up to the whole.

        A text with tags or ICU branches comes in one piece. `on_draft` is called with the sentence at hand after each
        token. A draft is unchecked, so show the sentence's result in its place when that comes.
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
        """Translate a document in memory.

        Args:
            content: The file's bytes.
            name: A name such as "page.html", whose suffix gives the format.
            encoding: By default, it is detected.
            progress: It is called with the passages done, and those found so far.

        Raises:
            InputError: The document is malformed, over a limit, or in an unknown format.
        """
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

        An output that is already there is brought up to date. Only what is new or changed is translated, and people's
        work in it is kept. For a folder, a file's error goes into its report and the other files go on.

        Args:
            source: A file or a folder.
            output: Likewise. Each file takes its name only when it is whole.
            encoding: By default, each file's is detected.
            force: Translate everything afresh, and replace corrections too.
            check: Write nothing, and report as "outdated" what a run would write.
            progress: It is called with the passages done and those found so far, for the file at hand.
            on_report: It is called with each report as its file ends.

        Raises:
            InputError: A single document cannot be translated.
            ConflictError: Its output holds someone's work that could not be kept.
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
        """The model's description. Its `profile` has the `name`, `licence`, `credit` and `origin`."""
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
