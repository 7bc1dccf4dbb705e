"""The server's languages, and a translator for each direction that has been asked for."""

import asyncio
from pathlib import Path
from typing import Any

from babel import Locale
from starlette.exceptions import HTTPException

from sokuyaku import Translator
from sokuyaku.bundle import Profile
from sokuyaku.catalog import AUTO, Catalog, find_profiles
from sokuyaku.detecting import detect
from sokuyaku.languages import find_language, language_tag, match_code
from sokuyaku.results import Detection
from sokuyaku.server.settings import Settings

_ALIASES = {"pb": "pt-BR", "zt": "zh-Hant"}  # LibreTranslate's own


class Languages:
    def __init__(self, settings: Settings) -> None:
        self._settings, (profiles, _) = settings, find_profiles(settings.model)
        codes = sorted({code for profile in profiles.values() for code in (*profile.sources, *profile.targets)})
        sources = {target: Catalog(profiles, AUTO, target).sources() for target in codes}
        self.targets = {code: [target for target in codes if code in sources[target]] for code in codes}
        self.formal = [target for target in codes if _has_formalities(profiles, sources[target], target)]
        self.first_pair = next((code, targets[0]) for code, targets in self.targets.items() if targets)
        self._translators: dict[tuple[str, str], Translator] = {}
        self._loading = asyncio.Lock()
        # So that a wrong setting stops the server as it starts.
        self._load(*self.first_pair)

    def describe(self, code: str) -> dict[str, Any]:
        language = find_language(code)
        names, tag = Locale("en").languages, language_tag(language)
        name = names.get(tag.replace("-", "_")) or (names.get(language.code) if tag == language.code else None)
        return {"code": code, "name": name or code}

    def detect(self, text: str) -> Detection:
        return detect(text, self.targets)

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


def _has_formalities(profiles: dict[Path, Profile], sources: list[str], target: str) -> bool:
    last_hops = [Catalog(profiles, source, target).route(source)[-1] for source in sources]
    return bool(last_hops) and all(profiles[hop.folder].targets[target].formalities for hop in last_hops)
