"""The endpoints."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sokuyaku import Document, SokuyakuError, Translator
from sokuyaku.arguments import MAX_CHARACTERS
from sokuyaku.catalog import AUTO
from sokuyaku.documents.archives import unpacked_size
from sokuyaku.documents.formats import FORMATS, output_name
from sokuyaku.errors import BundleError, DeviceError
from sokuyaku.server.downloads import Downloads
from sokuyaku.server.gate import Gate, while_connected
from sokuyaku.server.jobs import Room, cancellable
from sokuyaku.server.languages import Languages
from sokuyaku.server.parameters import Sample, Text, Upload, read_parameters
from sokuyaku.server.replies import described, reply, translate_html, translate_text
from sokuyaku.server.settings import Settings
from sokuyaku.server.specification import specification

T = TypeVar("T")
_PAGE = Path(__file__).parent / "page"


def create_app(settings: Settings | None = None) -> Starlette:
    """The server as an ASGI application, to run in a server of your own."""
    settings = settings or Settings()
    api = _Api(settings)
    routes = [
        Route("/translate", api.translate, methods=["POST"]),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.list_languages, methods=["GET", "POST"]),
        Route("/translate_file", api.translate_file, methods=["POST"]),
        Route("/download_file/{key}", api.download_file),
        Route("/frontend/settings", api.frontend_settings),
        Route("/progress/{job}", api.progress),
        Route("/spec", api.specification),
        Route("/health", api.health),
        Route("/", api.page),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    cors = Middleware(
        CORSMiddleware,
        allow_origin_regex=settings.origin_pattern,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "Content-Type"],
        allow_private_network=True,
    )
    return Starlette(
        routes=routes,
        middleware=[*([cors] if settings.origins else []), Middleware(Gate, settings)],
        exception_handlers=dict.fromkeys([HTTPException, SokuyakuError, ClientDisconnect], _error),
    )


class _Api:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._languages = settings, Languages(settings)
        self._downloads, self._room = Downloads(settings.file_seconds), Room(settings.max_bytes)
        self._progress: dict[str, dict[str, int]] = {}

    async def translate(self, request: Request) -> Response:
        asked = await read_parameters(request, Text, self._settings)
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        if (translator := await self._translator(asked.source, asked.target)) is None:
            replies = [reply(asked, text) for text in texts]
        else:
            work = partial(translate_html if asked.format == "html" else translate_text, translator, texts, asked)
            replies = await while_connected(request, self._in_turn(sum(map(len, texts)), work))
        return _json(replies[0] if isinstance(asked.q, str) else {k: [one[k] for one in replies] for k in replies[0]})

    async def translate_file(self, request: Request) -> Response:
        asked = await read_parameters(request, Upload, self._settings)
        if not isinstance(asked.file, tuple) or not asked.file[1]:
            raise HTTPException(400, "Invalid request: file must be an upload that is not empty")
        name, content = PureWindowsPath(asked.file[0]), asked.file[1]
        if (translator := await self._translator(asked.source, asked.target)) is None:
            raise HTTPException(400, "Invalid request: the source and the target are the same")

        def note(done: int, found: int) -> None:
            self._progress[asked.job] = {"done": done, "found": found}

        def work(stop: threading.Event) -> Document:
            return translator.translate_document(
                content, name.name, glossary=asked.glossary, formality=asked.formality, progress=note, cancel=stop
            )

        try:
            size = await asyncio.to_thread(unpacked_size, content)
            document = await while_connected(request, self._in_turn(size, partial(cancellable, work)))
        finally:
            self._progress.pop(asked.job, None)
        detected = {"detectedLanguage": described(document.detected)} if document.detected else {}
        if document.detected and document.detected.language == translator.target:
            language = self._languages.describe(translator.target)["name"]
            return _json({"error": f"The file is already in {language}.", **detected}, 400)
        key = self._downloads.keep(f"{name.stem}.{translator.target}{Path(output_name(name)).suffix}", document.content)
        address = str(request.url_for("download_file", key=key))
        return _json({"translatedFileUrl": address, "warnings": document.doubts, **detected})

    async def progress(self, request: Request) -> Response:
        return _json(self._progress.get(request.path_params["job"], {"done": 0, "found": 0}))

    async def download_file(self, request: Request) -> Response:
        name, content = self._downloads.fetch(request.path_params["key"])
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
            "Cache-Control": "no-store",
        }
        return Response(content, headers=headers, media_type="application/octet-stream")

    async def detect(self, request: Request) -> Response:
        asked = await read_parameters(request, Sample, self._settings)
        text = asked.q if isinstance(asked.q, str) else "\n".join(asked.q)
        return _json([described(await asyncio.to_thread(self._languages.detect, text))])

    async def specification(self, request: Request) -> Response:
        return _json(specification())

    async def list_languages(self, request: Request) -> Response:
        languages = self._languages
        return _json([languages.describe(code) | {"targets": targets} for code, targets in languages.targets.items()])

    async def frontend_settings(self, request: Request) -> Response:
        source, target = map(self._languages.describe, self._languages.first_pair)
        keyed = bool(self._settings.api_key)
        return _json(
            {
                "charLimit": MAX_CHARACTERS,
                "frontendTimeout": 150,
                "apiKeys": keyed,
                "keyRequired": keyed,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": list(FORMATS),
                "formalTargets": self._languages.formal,
                "maxBytes": self._settings.max_bytes,
                "language": {"source": source, "target": target},
            }
        )

    async def health(self, request: Request) -> Response:
        return _json({"status": "ok"})

    async def page(self, request: Request) -> Response:
        policy = "default-src 'self'; img-src data:; frame-ancestors 'none'"
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    async def _in_turn(self, size: int, work: Callable[[], Awaitable[T]]) -> T:
        async with self._room.taken(size):
            return await work()

    async def _translator(self, source: str, target: str) -> Translator | None:
        source, target = (
            AUTO if source.lower() == AUTO else self._languages.known(source, any_script=True),
            self._languages.known(target),
        )
        return None if source == target else await self._languages.translator(source, target)


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


async def _error(request: Request, error: Exception) -> Response:
    if (
        isinstance(error, HTTPException)
        and request.method == "GET"
        and "text/html" in request.headers.get("accept", "")
    ):
        return PlainTextResponse(error.detail, error.status_code, {"X-Content-Type-Options": "nosniff"})
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    return _json({"error": str(error)}, 500 if isinstance(error, BundleError | DeviceError) else 400)
