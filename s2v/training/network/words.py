"""The words part of a blend in PyTorch, so that it can learn from the networks' own lessons."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from s2v.models.vectors import Floats
from s2v.text.tokens import Sentence
from s2v.training.network.trainer import Learner
from s2v.training.word_vectors import WordTable

_WORD_WEIGHTS_RATE_FACTOR = 2


class TrainableWords(Learner):
    """Encodes a sentence as the weighted mean of its stems' vectors."""

    def __init__(self, table: WordTable) -> None:
        super().__init__()
        self.rows = table.rows
        vectors = torch.tensor(table.vectors, dtype=torch.float32)
        self.directions = nn.Parameter(functional.normalize(vectors))
        self.log_weights = nn.Parameter(vectors.norm(dim=1).clamp(min=1e-3).log())

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return a unit row for each sentence, or zeros if it has no known stem."""
        rows: list[int] = []
        stem_weights: list[float] = []
        starts = []
        for sentence in sentences:
            starts.append(len(rows))
            known = [stem for stem in sentence.stems if stem in self.rows]
            rows += [self.rows[stem] for stem in known]
            stem_weights += [sentence.stems[stem] for stem in known]
        row_numbers = torch.tensor(rows, dtype=torch.int64)
        sums = functional.embedding_bag(
            row_numbers,
            self.directions,
            offsets=torch.tensor(starts),
            mode="sum",
            per_sample_weights=torch.tensor(stem_weights) * self.log_weights[row_numbers].exp(),
        )
        return functional.normalize(sums)

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        return [
            {"params": [self.directions], "lr": learning_rate},
            {"params": [self.log_weights], "lr": learning_rate * _WORD_WEIGHTS_RATE_FACTOR},
        ]

    def weighted_vectors(self) -> Floats:
        """Return each word's vector, as long as the word is important."""
        with torch.no_grad():
            return (self.directions * self.log_weights.exp()[:, None]).numpy()
