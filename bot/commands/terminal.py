"""Write to the terminal."""

import json
import logging
import re
import sys

_SHOWN_CHARACTERS = 200
_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def write(text: str) -> None:
    """Write UTF-8, whatever the system's code page: Korean must survive a pipe on Windows."""
    sys.stdout.buffer.write(text.encode(errors="replace"))


def show(line: str) -> None:
    write(line + "\n")
    sys.stdout.buffer.flush()


def show_json(value: object) -> None:
    show(json.dumps(value, ensure_ascii=False, indent=2))


def printable(text: str) -> str:
    return "\n".join(_CONTROL.sub(" ", line) for line in text.split("\n"))


def one_line(text: str) -> str:
    """A file must not steer the terminal."""
    line = _CONTROL.sub(" ", text).strip()
    return line if len(line) <= _SHOWN_CHARACTERS else line[: _SHOWN_CHARACTERS - 1] + "…"


def log_to_terminal(format: str) -> None:
    logging.basicConfig(format=format)
    for name in ("s2v", "s2v_bot", "s2v_cogs", "discord"):
        logging.getLogger(name).setLevel(logging.INFO)
