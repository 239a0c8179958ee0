"""Open compressed files and the members of zip archives as streams of their unpacked bytes."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import IO, Any

DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
"""By extension. Each takes a path or an open file."""
DAMAGE_ERRORS = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error)

_ENCRYPTED_FLAG = 1
_SYSTEM_NAME_STARTS = (".", "__MACOSX", "~$")
"""Hidden files, what macOS adds to an archive, and Excel's lock files."""


def is_system_name(name: str) -> bool:
    """Say whether a file or folder of this name is a program's, which its owner doesn't see."""
    return name.startswith(_SYSTEM_NAME_STARTS)


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return the members that are files of the archive's maker, in the order of their names."""
    members = []
    for member in archive.infolist():
        parts = PurePath(member.filename).parts
        if not member.is_dir() and not any(map(is_system_name, parts)):
            members.append(member)
    return sorted(members, key=lambda member: member.filename)


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Open a member, or raise BadZipFile with the reason."""
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise zipfile.BadZipFile("it has a password")
    try:
        return archive.open(member)
    except NotImplementedError as error:  # as for Deflate64, which Windows uses for large files
        raise zipfile.BadZipFile(error) from error
