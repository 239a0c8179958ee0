"""Run the default transformer, in int8 on the CPU."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
import sentencepiece
from numpy.typing import NDArray

from s2v.errors import ModelError
from s2v.models.transformer.conversion import (
    TOKENIZER_FILE,
    USE_LIGHT,
    check_files,
    without_saturation,
)
from s2v.models.vectors import Floats

DIMENSIONS = 384
_MAX_TOKENS = 128  # the length that the model was published with
_BATCH_TOKENS = 256
_MAX_WORKERS = 4

_START_ID = 0
_END_ID = 2
_UNKNOWN_ID = 3
# The model's ids are sentencepiece's shifted by one, except for the unknown piece.
_ID_OFFSET = 1
_UNKNOWN_PIECE = 0


class Int8Transformer:
    """Encodes a text as the mean of its tokens' states, with CTranslate2."""

    dimensions = DIMENSIONS

    def __init__(self, folder: Path, token_weights: NDArray[np.uint8] | None = None) -> None:
        """Load a converted model.

        `token_weights` says by token id how much each counts in the mean. Without it, all count
        the same, as in the published model.
        """
        self._token_weights = token_weights
        self._workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        try:
            check_files(folder)
            self._tokenizer = sentencepiece.SentencePieceProcessor(
                model_proto=(folder / TOKENIZER_FILE).read_bytes()
            )
            with without_saturation(folder) as loadable:
                self._encoder = ctranslate2.Encoder(
                    str(loadable), compute_type="int8", inter_threads=self._workers, intra_threads=1
                )
        except (OSError, RuntimeError, ValueError) as error:
            raise ModelError(
                f"The transformer in {folder} can't be loaded: {error}\n"
                f"Delete that folder to download it again. {USE_LIGHT}"
            ) from error

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return raw vectors. Casual Korean collapses to one point here: whiten before use."""
        tokens = [self.token_ids(text) for text in texts]
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)

        def encode_batch(batch: list[int]) -> None:
            output = self._encoder.forward_batch([tokens[row] for row in batch])
            batch_states = np.asarray(output.last_hidden_state)
            for row, states in zip(batch, batch_states, strict=True):
                vectors[row] = self.pool(tokens[row], states)

        batches = list(_batches([len(ids) for ids in tokens]))
        if len(batches) == 1:
            encode_batch(batches[0])
        else:
            with ThreadPoolExecutor(self._workers) as executor:
                list(executor.map(encode_batch, batches))  # reading the results raises any error
        return vectors

    def pool(self, ids: list[int], states: Floats) -> Floats:
        """Return the weighted mean of one text's token states, without the batch's padding."""
        weights = None if self._token_weights is None else self._token_weights[ids]
        return np.asarray(np.average(states[: len(ids)], axis=0, weights=weights))

    @property
    def vocabulary_size(self) -> int:
        return int(self._tokenizer.get_piece_size()) + _ID_OFFSET

    def token_ids(self, text: str) -> list[int]:
        """Return the model's input for a text, cut to leave room for the start and end marks."""
        pieces = self._tokenizer.encode(text)[: _MAX_TOKENS - 2]
        ids = [_UNKNOWN_ID if piece == _UNKNOWN_PIECE else piece + _ID_OFFSET for piece in pieces]
        return [_START_ID, *ids, _END_ID]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Group rows of like length, so that little time goes on padding."""
    batch: list[int] = []
    shortest_first = sorted(range(len(lengths)), key=lambda row: lengths[row])
    for row in shortest_first:
        padded_tokens = (len(batch) + 1) * lengths[row]
        if batch and padded_tokens > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
