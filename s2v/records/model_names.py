"""Tell a built-in model, one on the hub and a path apart, without loading any."""

import re
from pathlib import Path

BUILT_IN = ("default", "light")

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate(name: str, folder: Path) -> str:
    """Return a built-in name or OWNER/NAME on the hub as it is, and a path in full.

    A name that starts with a folder that exists is a path, so a slip in one downloads nothing.
    """
    if name in BUILT_IN:
        return name
    if _HUB_NAME.fullmatch(name) and not (folder / name).parent.exists():
        return name
    return str((folder / Path(name).expanduser()).resolve())
