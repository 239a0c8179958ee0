"""Write results and logs to the terminal, without letting a file's text control it."""

import json
import logging
import re
import sys

_MAX_LINE_CHARACTERS = 200
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def write(text: str) -> None:
    """Write UTF-8, whatever the system's code page: Korean must survive a pipe on Windows."""
    sys.stdout.buffer.write(text.encode(errors="replace"))


def show(line: str) -> None:
    """Write a line, and flush it."""
    write(line + "\n")
    sys.stdout.buffer.flush()


def show_json(value: object) -> None:
    show(json.dumps(value, ensure_ascii=False, indent=2))


def printable(text: str) -> str:
    """Return a text without control characters, keeping its line breaks."""
    return "\n".join(_SPACE_OR_CONTROL.sub(" ", line) for line in text.split("\n"))


def one_line(text: str) -> str:
    """Return a text as one short line, without control characters."""
    line = _SPACE_OR_CONTROL.sub(" ", text).strip()
    if len(line) > _MAX_LINE_CHARACTERS:
        return line[: _MAX_LINE_CHARACTERS - 1] + "…"
    return line


def log_to_terminal(format: str) -> None:
    """Show s2v's and discord.py's logs from INFO up, and only warnings from other libraries."""
    logging.basicConfig(format=format)
    for name in ("s2v", "s2v_bot", "s2v_cogs", "discord"):
        logging.getLogger(name).setLevel(logging.INFO)
