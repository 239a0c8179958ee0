"""The bot's sentences in Korean and English, and which of the two a reply uses."""

import tomllib
from pathlib import Path
from typing import Any

import discord

from s2v.text.folding import fold
from s2v.text.tokens import korean_share

LANGUAGES = ("en", "ko")

_FOLDER = Path(__file__).parents[1] / "locales"
_LEAST_KOREAN_SHARE = 0.3


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


CATALOGS: dict[str, dict[str, Any]] = {
    language: tomllib.loads(_read(f"{language}.toml")) for language in LANGUAGES
}
POLICIES = {language: _read(f"privacy.{language}.md") for language in LANGUAGES}
KOREAN_NAMES: dict[str, str] = CATALOGS["ko"]["commands"]
"""The names and descriptions of commands and options, by their English text."""


def say(language: str, key: str, /, **values: object) -> str:
    """Fill in the sentence under `key`. One with a plural form goes by `count`."""
    sentence: str | dict[str, str] = CATALOGS[language][key]
    if isinstance(sentence, dict):
        sentence = sentence["one" if values["count"] == 1 else "other"]
    return sentence.format(**values)


def permission_names(language: str, permissions: discord.Permissions) -> str:
    """List permissions as Discord's settings name them."""
    names = CATALOGS[language]["permissions"]
    return ", ".join(names[permission] for permission, is_set in permissions if is_set)


def choose(locale: discord.Locale | None, server_language: str | None, answered: str) -> str:
    """Go by the member's locale (private replies only), the server's setting, then the script."""
    if locale:
        language = locale.value.partition("-")[0]
        if language in LANGUAGES:
            return language
    if server_language:
        return server_language
    return "ko" if korean_share(fold(answered)) >= _LEAST_KOREAN_SHARE else "en"
