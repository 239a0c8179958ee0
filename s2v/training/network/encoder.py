"""A transformer with learned pooling, in PyTorch: what the bot later runs in int8."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from s2v.models.blend.networks import as_read
from s2v.models.transformer.int8 import DIMENSIONS
from s2v.models.vectors import Floats
from s2v.text.tokens import Sentence
from s2v.training.network.ridge import ridge
from s2v.training.network.trainer import Learner
from s2v.training.samples import analyzed

_ROW_TOKENS = 96
"""Texts are packed into rows of this length, and a longer one is cut."""
_TEXTS_AT_ONCE = 128
_PADDING = -1

_POOLING_LEARNING_RATE = 0.004
_EMBEDDINGS_SPEED_UP = 3
"""Most embeddings are in few batches, so they learn this many times faster than the layers."""
_PROJECTION_TEXTS = 6000
_PROJECTION_DAMPING = 0.03

# A processor without bfloat16 instructions would emulate them, more slowly than float32 runs.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Packed(NamedTuple):
    """Several texts to a row, so that no time goes on padding. Each has an entry for each token."""

    ids: Tensor
    positions: Tensor
    owners: Tensor
    """The number of the text that a token belongs to."""


class TrainableEncoder(Learner):
    """Encodes a sentence as the weighted mean of its tokens' states, projected."""

    def __init__(
        self, backbone: Any, token_ids: Callable[[str], list[int]], *, is_projected: bool
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.token_ids = token_ids
        vocabulary_size = backbone.get_input_embeddings().num_embeddings
        self.log_token_weights = nn.Parameter(torch.zeros(vocabulary_size))
        width = backbone.config.hidden_size
        self.projection = nn.Linear(width, DIMENSIONS) if is_projected else nn.Identity()

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return a unit row for each sentence."""
        return functional.normalize(self.projection(self.pool(sentences)))

    def pool(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return each sentence's weighted mean of states, before the projection."""
        packed = _pack([self.token_ids(as_read(sentence)) for sentence in sentences])
        is_token = packed.owners != _PADDING
        states = self._states(packed)[is_token].float()
        owners = packed.owners[is_token]
        weights = self.log_token_weights[packed.ids[is_token]].exp()[:, None]
        sums = torch.zeros(len(sentences), states.shape[1]).index_add(0, owners, states * weights)
        totals = torch.zeros(len(sentences), 1).index_add(0, owners, weights)
        return sums / totals

    def encode(self, sentences: Sequence[Sentence], *, is_projected: bool = True) -> Floats:
        """Return the vectors of any number of sentences, without training."""
        run = self.forward if is_projected else self.pool
        blocks = []
        # One autocast around the loop converts the weights once.
        with torch.no_grad(), _autocast():
            for start in range(0, len(sentences), _TEXTS_AT_ONCE):
                blocks.append(run(sentences[start : start + _TEXTS_AT_ONCE]).float().numpy())
        return np.vstack(blocks)

    def fit_projection(self, targets: Mapping[str, Floats]) -> None:
        """Start the projection as a ridge regression, so that the first steps wreck no layer."""
        texts = list(targets)[:: max(len(targets) // _PROJECTION_TEXTS, 1)]
        states = self.encode(analyzed(texts), is_projected=False)
        wanted = np.array([targets[text] for text in texts])
        matrix = ridge(states - states.mean(axis=0), wanted, _PROJECTION_DAMPING)
        bias = wanted.mean(axis=0) - states.mean(axis=0) @ matrix
        # Only a vector's direction counts. With weights as large as the last layer's, the
        # projection learns as fast as the layers do.
        last_weights = self.backbone.encoder.layer[-1].output.dense.weight.detach()
        scale = float(last_weights.std()) / matrix.std()
        self.projection.load_state_dict(
            {"weight": torch.tensor(matrix.T * scale), "bias": torch.tensor(bias * scale)}
        )

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        layers = [*self.backbone.encoder.parameters(), *self.projection.parameters()]
        embeddings = list(self.backbone.embeddings.parameters())
        return [
            {"params": layers, "lr": learning_rate},
            {"params": embeddings, "lr": learning_rate * _EMBEDDINGS_SPEED_UP},
            {"params": [self.log_token_weights], "lr": _POOLING_LEARNING_RATE},
        ]

    def _states(self, packed: _Packed) -> Tensor:
        # RoBERTa numbers its positions from just after its padding id, and BERT from 0.
        first_position = getattr(self.backbone.embeddings, "padding_idx", -1) + 1
        is_other_text = packed.owners[:, None, :, None] != packed.owners[:, None, None, :]
        mask = torch.zeros(is_other_text.shape, dtype=torch.bfloat16)
        mask = mask.masked_fill(is_other_text, -torch.inf)
        with _autocast():
            embedded = self.backbone.embeddings(
                input_ids=packed.ids,
                token_type_ids=torch.zeros_like(packed.ids),
                position_ids=packed.positions + first_position,
            )
            states: Tensor = self.backbone.encoder(embedded, attention_mask=mask).last_hidden_state
        return states


def _autocast() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)


def _pack(id_lists: list[list[int]]) -> _Packed:
    """Put each text, longest first, into the first row that has room for it."""
    shape = (len(id_lists), _ROW_TOKENS)
    ids = np.zeros(shape, np.int64)
    positions = np.zeros(shape, np.int64)
    owners = np.full(shape, _PADDING)
    filled = np.zeros(len(id_lists), np.int64)
    for owner in sorted(range(len(id_lists)), key=lambda number: -len(id_lists[number])):
        *body, end_mark = id_lists[owner]
        tokens = [*body[: _ROW_TOKENS - 1], end_mark]
        row = np.argmax(filled + len(tokens) <= _ROW_TOKENS)
        place = slice(filled[row], filled[row] + len(tokens))
        ids[row, place] = tokens
        positions[row, place] = range(len(tokens))
        owners[row, place] = owner
        filled[row] += len(tokens)
    is_used = filled > 0
    return _Packed(
        ids=torch.from_numpy(ids[is_used]),
        positions=torch.from_numpy(positions[is_used]),
        owners=torch.from_numpy(owners[is_used]),
    )
