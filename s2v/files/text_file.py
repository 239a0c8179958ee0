"""A text file in whatever encoding, which can be read many times without being held."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from s2v.errors import InputError

# In order of trust. Left to its own scores, the library takes short Korean for Latin letters.
_ENCODINGS = ["utf_16", "utf_8", "cp949", "cp1252"]
_HEAD_BYTES, _SAMPLE_BYTES = 500_000, 2_000_000
_EXPORT = re.compile(
    r"""
      ^\W*authorid\W+author\W+date\W | \A\s*=+\s+guild:\s  # DiscordChatExporter's CSV and text
    | "server_id":\s*"\d+",\s*"channel_id"                # /mydata export
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


class TextFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        # A pipe can be read only once, so it is kept.
        self._piped = None if path.is_file() else path.read_bytes()
        readings = charset_normalizer.from_bytes(
            self._sample(), cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
        )
        best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
        if best is None or str(best).count("\0") > 1 + len(str(best)) / 20:
            raise InputError(
                "it is not text in UTF-8, UTF-16 or CP949. Save it as UTF-8 text or CSV."
            )
        self._encoding = best.encoding.replace("utf_8", "utf_8_sig")
        with self._open() as file:
            self.head = file.read(_HEAD_BYTES)
        self.is_export = bool(_EXPORT.search(self.head[:1000]))

    def lines(self) -> Iterator[str]:
        """Yield each line with its ending as it was saved."""
        with self._open() as file:
            yield from file

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._bytes(), self._encoding, newline="")

    def _bytes(self) -> io.BufferedReader | io.BytesIO:
        return self._path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def _sample(self) -> bytes:
        """Return the start, and later lines that are not plain ASCII: only those tell anything."""
        sample = bytearray()
        with self._bytes() as file:
            for line in file:
                if len(sample) < _HEAD_BYTES or not line.isascii() or 0 in line:
                    sample += line
                if len(sample) > _SAMPLE_BYTES:
                    return bytes(sample + bytes(len(sample) % 2))  # not half a UTF-16 newline
        return bytes(sample)
