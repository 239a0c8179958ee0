"""Find the nearest of the questions that a server's staff wrote, which are in no message index."""

import asyncio
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import Floats
from s2v.search.quantize import BinaryQuantizer, Codes
from s2v.store.tables.answers import Answers

_SHORTLISTED = 150


class _Loaded(NamedTuple):
    """One server's questions: their ids, and a row of codes for each."""

    ids: NDArray[np.int64]
    codes: Codes


class StaffQuestionIndex:
    """The codes of staff's questions, loaded for each server on first use."""

    def __init__(self, answers: Answers, quantizer: BinaryQuantizer) -> None:
        self._answers = answers
        self._quantizer = quantizer
        self._loaded: dict[int, _Loaded] = {}
        self._drops = 0

    def drop(self, guild_id: int) -> None:
        self._loaded.pop(guild_id, None)
        self._drops += 1

    def drop_all(self) -> None:
        self._loaded.clear()
        self._drops += 1

    async def nearest(self, guild_id: int, vector: Floats) -> dict[int, bytes]:
        """Return the stored vectors of the likeliest questions, by id."""
        loaded = self._loaded.get(guild_id) or await self._load(guild_id)
        if not len(loaded.ids):
            return {}

        def shortlist() -> list[int]:
            distances = self._quantizer.query(vector).distances(loaded.codes)
            return list(loaded.ids[np.argsort(distances)[:_SHORTLISTED]].tolist())

        return await self._answers.staff_vectors(await asyncio.to_thread(shortlist))

    async def _load(self, guild_id: int) -> _Loaded:
        drops = self._drops
        rows = await self._answers.staff_codes(guild_id)
        ids = np.array([id for id, _ in rows], np.int64)
        codes = np.frombuffer(b"".join(code for _, code in rows), np.uint8)
        loaded = _Loaded(ids, codes.reshape(-1, self._quantizer.size))
        if self._drops == drops:  # else staff may have changed something while it was read
            self._loaded[guild_id] = loaded
        return loaded
