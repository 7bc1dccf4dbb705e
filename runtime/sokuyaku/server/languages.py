"""The server's languages, and a translator for each direction that has been asked for."""

import asyncio
from typing import Any

from babel import Locale
from starlette.exceptions import HTTPException

from sokuyaku import Translator
from sokuyaku.catalog import AUTO, Catalog, find_profiles
from sokuyaku.detecting import detect_with_confidence
from sokuyaku.languages import match_code
from sokuyaku.server.settings import Settings

_ALIASES = {"pb": "pt-BR", "zt": "zh-Hant"}  # LibreTranslate's own


class Languages:
    def __init__(self, settings: Settings) -> None:
        self._settings, (profiles, _) = settings, find_profiles(settings.model)
        codes = sorted({code for profile in profiles.values() for code in (*profile.sources, *profile.targets)})
        sources = {target: Catalog(profiles, AUTO, target).sources() for target in codes}
        self.targets = {code: [target for target in codes if code in sources[target]] for code in codes}
        self.first_pair = next((code, targets[0]) for code, targets in self.targets.items() if targets)
        self._translators: dict[tuple[str, str], Translator] = {}
        self._loading = asyncio.Lock()
        # So that a wrong setting stops the server as it starts.
        self._load(*self.first_pair)

    def describe(self, code: str) -> dict[str, Any]:
        return {"code": code, "name": Locale("en").languages.get(code, code)}

    def detect(self, text: str) -> dict[str, Any]:
        """LibreTranslate's answer for an unknown language is English, with no confidence."""
        language, confidence = detect_with_confidence(text, self.targets)
        return {"confidence": round(100 * confidence, 1), "language": language or "en"}

    def known(self, code: str, any_script: bool = False) -> str:
        if not (plain := match_code(_ALIASES.get(code.lower(), code[:40]), self.targets, any_script)):
            raise HTTPException(400, f"{code[:40]} is not supported")
        return plain

    async def translator(self, source: str, target: str) -> Translator:
        if (source, target) not in self._translators:
            async with self._loading:
                if (source, target) not in self._translators:
                    await asyncio.to_thread(self._load, source, target)
        return self._translators[source, target]

    def _load(self, source: str, target: str) -> None:
        settings = self._settings
        self._translators[source, target] = Translator(
            settings.model, source=source, target=target, threads=settings.threads, device=settings.device
        )
