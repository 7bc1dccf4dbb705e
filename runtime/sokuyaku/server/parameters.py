"""A request's parameters, from JSON, a form or the query string."""

from secrets import compare_digest
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

from sokuyaku.server.settings import Settings

Filled = Annotated[str, msgspec.Meta(min_length=1)]
_MOST_TEXTS, _MOST_FIELDS = 100_000, 100
Texts = Filled | Annotated[list[str], msgspec.Meta(min_length=1, max_length=_MOST_TEXTS)]


class Keyed(msgspec.Struct, kw_only=True):
    api_key: str | None = None


class Sample(Keyed, kw_only=True):
    q: Texts


class Direction(Keyed, kw_only=True):
    source: Filled
    target: Filled
    glossary: dict[str, str | None] | None = None
    formality: str | None = None


class Text(Direction, kw_only=True):
    q: Texts
    format: Literal["text", "html", "", None] = None
    alternatives: Annotated[int, msgspec.Meta(ge=0, le=10)] = 0
    segments: bool = False


class Upload(Direction, kw_only=True):
    file: Any  # its name and its content
    job: Annotated[str, msgspec.Meta(max_length=100)] = ""  # a secret name, by which to ask for its progress


P = TypeVar("P", bound=Keyed)


async def read_parameters(request: Request, kind: type[P], settings: Settings) -> P:
    try:
        if "json" in request.headers.get("content-type", "").partition(";")[0].lower():
            given = msgspec.json.decode(await request.body(), type=dict[str, Any])
        else:
            given = await _form(request, settings)
        if settings.api_key:
            _check_key(given.get("api_key"), settings.api_key)
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.DecodeError, ValueError, RecursionError) as cause:
        raise HTTPException(400, f"Invalid request: {cause}") from cause


async def _form(request: Request, settings: Settings) -> dict[str, Any]:
    body = await request.body()  # even if it is no form, so that none of it is left to arrive
    given: dict[str, Any] = dict(request.query_params)
    if "urlencoded" in request.headers.get("content-type", "").lower():
        # Starlette would read unescaped bytes as Latin-1, and `curl -d` sends UTF-8 that way.
        given.update(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS))
    else:
        async with request.form(max_files=1, max_fields=_MOST_FIELDS, max_part_size=settings.max_bytes) as form:
            for name, value in form.items():
                given[name] = (value.filename or "", await value.read()) if isinstance(value, UploadFile) else value
    if isinstance(glossary := given.get("glossary"), str):
        given["glossary"] = msgspec.json.decode(glossary or "null")
    return given


def _check_key(given: object, key: str) -> None:
    if not given:
        raise HTTPException(400, "Please contact the server operator to get an API key")  # clients know these words
    if not compare_digest(str(given).encode(errors="replace"), key.encode()):
        raise HTTPException(403, "Invalid API key")
