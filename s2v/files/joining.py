"""Read several files or sheets as one, reporting and skipping those that can't be read."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from s2v.errors import InputError
from s2v.files.rows import Listing, NoText, Row, as_json_lines

log = logging.getLogger(__name__)

_MAX_REPORTED_FILES = 10
_T = TypeVar("_T")

Part = Callable[[], Listing]
"""Opens a file or a sheet. It is called for each reading, so that one is in memory at a time."""


def join(name: str, parts: Sequence[Part]) -> Listing:
    """Return one listing of what a folder, an archive or a workbook holds."""
    readable = []
    faults = []
    from_discord = False
    for part in parts:
        try:
            listing = part()
            from_discord |= listing.from_discord
            next(listing.rows())
        except InputError as error:
            faults.append(type(error)(str(error)))  # without the traceback, which holds the file
        else:
            readable.append(part)
    if not readable:
        return _without_texts(name, faults, from_discord=from_discord)
    _report(faults)
    if len(readable) == 1:
        only = readable[0]()
        return Listing(only.rows, only.rewrite, from_discord)

    reported: set[Part] = set()

    def rows() -> Iterator[Row]:
        for part in readable:
            try:
                yield from part().rows()
            except InputError as error:
                if part not in reported:
                    reported.add(part)
                    log.warning("Skipped the rest of %s", error)

    return Listing(rows, as_json_lines, from_discord)


def chain_skipping_empty(files: Iterable[Iterable[_T]]) -> Iterator[_T]:
    """Yield the texts of files that were named one by one. Only an empty one is skipped."""
    empty = []
    has_text = False
    for texts in files:
        try:
            yield from texts
        except NoText as error:
            empty.append(error)
        else:
            has_text = True
    if len(empty) == 1 and not has_text:
        raise empty[0]
    _report(empty)
    if not has_text:
        raise NoText("None of the files holds any text.")


def _without_texts(name: str, faults: Sequence[InputError], *, from_discord: bool) -> Listing:
    """Raise the first fault that isn't mere emptiness, or else return an empty listing."""
    for fault in faults:
        if not isinstance(fault, NoText):
            raise fault

    def rows() -> Iterator[Row]:
        raise NoText(f"{name}: it holds no text of a kind that s2v reads.")

    return Listing(rows, from_discord=from_discord)


def _report(faults: Sequence[InputError]) -> None:
    """Name the first few. An export can have hundreds of empty files, so those come last."""
    in_order = sorted(faults, key=lambda fault: isinstance(fault, NoText))
    for fault in in_order[:_MAX_REPORTED_FILES]:
        log.warning("Skipped %s", fault)
    if len(faults) > _MAX_REPORTED_FILES:
        log.warning("Skipped %s more.", f"{len(faults) - _MAX_REPORTED_FILES:,}")
