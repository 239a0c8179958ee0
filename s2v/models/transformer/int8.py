"""Run a converted transformer, in int8 on the CPU."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from s2v.errors import ModelError
from s2v.models.model_files import check_files
from s2v.models.transformer.published import Download
from s2v.models.transformer.tokenizers import TOKENIZERS
from s2v.models.vectors import Floats

DIMENSIONS = 384
_BATCH_TOKENS = 96
"""256 are a tenth faster, and take 30 MB more."""
_MAX_WORKERS = 4
_CALLERS_A_WORKER = 4
"""A caller may wait longer for Python's lock than a batch takes, so several keep a worker busy."""

TokenWeights = NDArray[np.uint8] | NDArray[np.float16]
"""By token id, how much each counts in a text's mean."""


class Int8Transformer:
    """Encodes a text as the mean of its tokens' states, with CTranslate2."""

    dimensions = DIMENSIONS

    def __init__(
        self, folder: Path, tokenizer_file: str, token_weights: TokenWeights | None, remedy: str
    ) -> None:
        """Load a converted model. Without token weights, all tokens count the same.

        `remedy` tells the user what to do if the folder is damaged.
        """
        # Not at the top, since `light` would wait for these.
        import ctranslate2

        from s2v.models.transformer.conversion import USE_LIGHT

        self._token_weights = None if token_weights is None else token_weights.astype(np.float32)
        self._workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        try:
            self.digest = check_files(folder)
            self.token_ids = TOKENIZERS[tokenizer_file](folder / tokenizer_file)
            self._encoder = ctranslate2.Encoder(
                str(folder), compute_type="int8", inter_threads=self._workers, intra_threads=1
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise ModelError(
                f"The transformer in {folder} can't be loaded: {error}\n{remedy} {USE_LIGHT}"
            ) from error

    @classmethod
    def published(cls, published: Download, token_weights: TokenWeights | None = None) -> Self:
        """Load a transformer from the cache, downloading it on first use."""
        from s2v.models.transformer.conversion import converted_model

        return cls(
            converted_model(published),
            published.tokenizer_file,
            token_weights,
            remedy="Delete that folder to download it again.",
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a raw vector for each text."""
        tokens = [self.token_ids(text) for text in texts]
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)

        def states_of(batch: list[int]) -> Floats:
            output = self._encoder.forward_batch([tokens[row] for row in batch])
            return np.asarray(output.last_hidden_state)

        batches = list(_batches([len(ids) for ids in tokens]))
        with ThreadPoolExecutor(_CALLERS_A_WORKER * self._workers) as executor:
            run = executor.map if len(batches) > 1 else map
            for batch, batch_states in zip(batches, run(states_of, batches), strict=True):
                for row, states in zip(batch, batch_states, strict=True):
                    vectors[row] = self.pool(tokens[row], states)
        return vectors

    def pool(self, ids: list[int], states: Floats) -> Floats:
        """Return the weighted mean of one text's token states, without the batch's padding."""
        own_states = states[: len(ids)]
        if self._token_weights is None:
            return np.asarray(own_states.mean(axis=0))
        weights = self._token_weights[ids]
        return np.asarray(np.einsum("i,ij->j", weights, own_states) / weights.sum())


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
