"""The bot's sentences in Korean and English, and which of the two a reply uses."""

import tomllib
from pathlib import Path
from typing import Any

import discord

from s2v.text.folding import fold
from s2v.text.tokens import korean_share

LANGUAGES = ("en", "ko")

_FOLDER = Path(__file__).parents[1] / "locales"
_KOREAN_ENOUGH = 0.3


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


CATALOGS: dict[str, dict[str, Any]] = {x: tomllib.loads(_read(f"{x}.toml")) for x in LANGUAGES}
POLICIES = {language: _read(f"privacy.{language}.md") for language in LANGUAGES}


def say(language: str, key: str, /, **values: object) -> str:
    sentence: str | dict[str, str] = CATALOGS[language][key]
    if isinstance(sentence, dict):
        sentence = sentence["one" if values["count"] == 1 else "other"]
    return sentence.format(**values)


def permission_names(language: str, permissions: discord.Permissions) -> str:
    return ", ".join(CATALOGS[language]["permissions"][name] for name, on in permissions if on)


def choose(locale: discord.Locale | None, server_language: str | None, answered: str) -> str:
    """Go by the member's locale (private replies only), the server's setting, then the script."""
    if locale and (language := locale.value.partition("-")[0]) in LANGUAGES:
        return language
    return server_language or ("ko" if korean_share(fold(answered)) >= _KOREAN_ENOUGH else "en")
