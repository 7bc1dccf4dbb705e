"""The API as OpenAPI describes it."""

from typing import Any

import msgspec

from sokuyaku.server.parameters import Sample, Text, Upload


def specification() -> dict[str, Any]:
    def operation(summary: str, body: type | None = None, media: str = "application/json") -> dict[str, Any]:
        described: dict[str, Any] = {"summary": summary, "responses": {"200": {"description": summary}}}
        if body:
            schema = msgspec.json.schema(body)["$defs"][body.__name__]
            described["requestBody"] = {"content": {media: {"schema": schema}}}
        return {"post" if body else "get": described}

    return {
        "openapi": "3.1.0",
        # Clients such as Dialect know the protocol by this title.
        "info": {
            "title": "LibreTranslate",
            "description": "LibreTranslate's API, served by sokuyaku.",
            "version": "1.9.6",
        },
        "paths": {
            "/translate": operation("The translation of a text, or of a list of texts", Text),
            "/translate_file": operation("The address of a translated file", Upload, "multipart/form-data"),
            "/detect": operation("The language of a text", Sample),
            "/languages": operation("The languages, each with its targets"),
            "/frontend/settings": operation("Limits and defaults"),
            "/health": operation("Whether the server is running"),
        },
    }
