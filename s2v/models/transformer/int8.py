"""The default transformer's pooled vectors, in int8 on the CPU."""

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
_START, _END, _UNKNOWN = 0, 2, 3


class Transformer:
    dimensions = DIMENSIONS

    def __init__(self, folder: Path, token_weights: NDArray[np.uint8] | None = None) -> None:
        """Without weights, by token id, a vector is the plain mean that the model published."""
        self._token_weights = token_weights
        self._workers = min(os.cpu_count() or 1, 4)
        try:
            check_files(folder)
            self._pieces = sentencepiece.SentencePieceProcessor(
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

        def run(batch: list[int]) -> None:
            output = self._encoder.forward_batch([tokens[row] for row in batch])
            for row, states in zip(batch, np.asarray(output.last_hidden_state), strict=True):
                vectors[row] = self.pool(tokens[row], states)

        batches = list(_batches([len(ids) for ids in tokens]))
        if len(batches) == 1:
            run(batches[0])
        else:
            with ThreadPoolExecutor(self._workers) as pool:
                list(pool.map(run, batches))
        return vectors

    def pool(self, ids: list[int], states: Floats) -> Floats:
        weights = None if self._token_weights is None else self._token_weights[ids]
        return np.asarray(np.average(states[: len(ids)], axis=0, weights=weights))

    @property
    def vocabulary_size(self) -> int:
        return int(self._pieces.get_piece_size()) + 1

    def token_ids(self, text: str) -> list[int]:
        # The model's ids are sentencepiece's shifted by one, except for the unknown piece.
        pieces = self._pieces.encode(text)[: _MAX_TOKENS - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Group rows of like length, so that little time goes on padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[row] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
