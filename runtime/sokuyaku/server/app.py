"""The endpoints."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sokuyaku import Document, Glossary, SokuyakuError, Translator
from sokuyaku.arguments import MAX_CHARACTERS
from sokuyaku.catalog import AUTO
from sokuyaku.documents.formats import FORMATS, output_name
from sokuyaku.errors import BundleError, DeviceError
from sokuyaku.merging import in_thread
from sokuyaku.server.downloads import Downloads
from sokuyaku.server.gate import Gate, while_connected
from sokuyaku.server.languages import Languages
from sokuyaku.server.parameters import Detection, Text, Upload, read_parameters
from sokuyaku.server.settings import Settings

T = TypeVar("T")
_PAGE = Path(__file__).parent / "page"


def create_app(settings: Settings | None = None) -> Starlette:
    settings = settings or Settings()
    api = _Api(settings)
    routes = [
        Route("/translate", api.translate, methods=["POST"]),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.list_languages, methods=["GET", "POST"]),
        Route("/translate_file", api.translate_file, methods=["POST"]),
        Route("/download_file/{key}", api.download_file),
        Route("/frontend/settings", api.frontend_settings),
        Route("/health", api.health),
        Route("/", api.page),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    cors = Middleware(CORSMiddleware, settings.origins, ["GET", "POST"], ["Authorization", "Content-Type"])
    return Starlette(
        routes=routes,
        middleware=[*([cors] if settings.origins else []), Middleware(Gate, settings)],
        exception_handlers=dict.fromkeys([HTTPException, SokuyakuError, ClientDisconnect], _error),
    )


class _Api:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._languages = settings, Languages(settings)
        self._downloads = Downloads(settings.file_seconds)

    async def translate(self, request: Request) -> Response:
        asked = await read_parameters(request, Text, self._settings)
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        translator = await self._translator(asked.source, asked.target)
        if translator is None:
            fields: dict[str, list[Any]] = {"translatedText": texts, "warnings": [[] for _ in texts]}
        else:
            work = _translate_html if asked.format == "html" else _translate_text
            fields = await while_connected(request, work(translator, texts, asked))
        if asked.alternatives:
            fields.setdefault("alternatives", [[] for _ in texts])
        if asked.source.lower() == AUTO:
            fields["detectedLanguage"] = await asyncio.to_thread(lambda: list(map(self._languages.detect, texts)))
        return _json({name: values[0] for name, values in fields.items()} if isinstance(asked.q, str) else fields)

    async def translate_file(self, request: Request) -> Response:
        asked = await read_parameters(request, Upload, self._settings)
        if not isinstance(asked.file, tuple) or not asked.file[1]:
            raise HTTPException(400, "Invalid request: file must be an upload that is not empty")
        name, content = PureWindowsPath(asked.file[0]), asked.file[1]
        if (translator := await self._translator(asked.source, asked.target)) is None:
            raise HTTPException(400, "Invalid request: the source and the target are the same")
        work = _cancellable(
            lambda stop: translator.translate_document(
                content, name.name, glossary=asked.glossary, formality=asked.formality, cancel=stop
            )
        )
        document = await while_connected(request, work)
        key = self._downloads.keep(f"{name.stem}.{translator.target}{Path(output_name(name)).suffix}", document.content)
        return _json({"translatedFileUrl": str(request.url_for("download_file", key=key)), "warnings": document.doubts})

    async def download_file(self, request: Request) -> Response:
        name, content = self._downloads.fetch(request.path_params["key"])
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
            "Cache-Control": "no-store",
        }
        return Response(content, headers=headers, media_type="application/octet-stream")

    async def detect(self, request: Request) -> Response:
        asked = await read_parameters(request, Detection, self._settings)
        return _json([await asyncio.to_thread(self._languages.detect, asked.q)])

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
                "language": {"source": source, "target": target},
            }
        )

    async def health(self, request: Request) -> Response:
        return _json({"status": "ok"})

    async def page(self, request: Request) -> Response:
        policy = "default-src 'self'; img-src data:; frame-ancestors 'none'"
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    async def _translator(self, source: str, target: str) -> Translator | None:
        source, target = (
            AUTO if source.lower() == AUTO else self._languages.known(source, any_script=True),
            self._languages.known(target),
        )
        return None if source == target else await self._languages.translator(source, target)


async def _translate_text(translator: Translator, texts: list[str], asked: Text) -> dict[str, list[Any]]:
    results = await translator.translate_batch_async(
        texts, glossary=asked.glossary, formality=asked.formality, alternatives=asked.alternatives
    )
    fields: dict[str, list[Any]] = {
        "translatedText": [result.text for result in results],
        "warnings": [result.warnings for result in results],
    }
    if asked.alternatives:
        fields["alternatives"] = [[other.text for other in result.alternatives] for result in results]
    return fields


async def _translate_html(translator: Translator, texts: list[str], asked: Text) -> dict[str, list[Any]]:
    def work(stop: threading.Event) -> list[Document]:
        glossary = Glossary(asked.glossary) if asked.glossary else None
        return [
            translator.translate_document(
                text.encode(), "q.html", encoding="utf-8", glossary=glossary, formality=asked.formality, cancel=stop
            )
            for text in texts
        ]

    pages = await _cancellable(work)
    return {"translatedText": [page.content.decode() for page in pages], "warnings": [page.doubts for page in pages]}


async def _cancellable(work: Callable[[threading.Event], T]) -> T:
    stop = threading.Event()
    try:
        return await asyncio.wrap_future(in_thread(lambda: work(stop)))
    finally:
        stop.set()


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    return _json({"error": str(error)}, 500 if isinstance(error, BundleError | DeviceError) else 400)
