"""Train an encoder on a mixture of tasks, with Hugging Face's Trainer."""

import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.vectors import Floats
from s2v.training.network.losses import imitation_loss
from s2v.training.network.tasks import Task, Vectors
from s2v.training.network.typing_noise import retype
from s2v.training.samples import analyzed

_STEPS_BETWEEN_CHECKPOINTS = 250
_STEPS_BETWEEN_LOGS = 50
_WARM_UP_SHARE = 0.05
_ADAM_BETAS = (0.9, 0.98)


class Learner(nn.Module, ABC):
    """What can be trained here. Called with sentences, it returns a unit row for each."""

    @abstractmethod
    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """Return its parameters for an optimizer, each group with its own learning rate."""


class Lesson(NamedTuple):
    """A task that is in every step."""

    task: Task
    texts: int
    weight: float = 1


@dataclass(frozen=True)
class Course:
    """All that one run of training does. A step depends only on the seed and its own number."""

    lessons: Sequence[Lesson]
    steps: int
    learning_rate: float
    seed: int
    spelling: SpellingEncoder
    share: float
    """The learner's share of a score. Spelling gets the rest."""
    targets: Mapping[str, Floats]
    """The vectors to imitate, by text."""
    imitation_weight: float


class _Objective(nn.Module):
    """Gives the Trainer the loss of each step of a course."""

    def __init__(self, encoder: Learner, course: Course) -> None:
        super().__init__()
        self.encoder = encoder
        self.course = course

    def forward(self, step: Tensor) -> dict[str, Tensor]:
        course = self.course
        rng = random.Random(f"{course.seed} {step.item()}")
        batches = [lesson.task.draw(lesson.texts, rng) for lesson in course.lessons]
        texts = [text for batch in batches for text in batch.texts]
        vectors = self._encode([retype(text, rng) for text in texts])

        loss = course.imitation_weight * self._imitation_loss(texts, vectors.network)
        start = 0
        for lesson, batch in zip(course.lessons, batches, strict=True):
            rows = slice(start, start + len(batch.texts))
            start = rows.stop
            if batch.loss:
                own_vectors = Vectors(vectors.network[rows], vectors.blended[rows])
                loss = loss + lesson.weight * batch.loss(own_vectors)
        return {"loss": loss}

    def _encode(self, texts: Sequence[str]) -> Vectors:
        sentences = analyzed(texts)
        network = self.encoder(sentences)
        spelling = torch.from_numpy(self.course.spelling.encode(sentences))
        share = self.course.share
        blended = torch.hstack([network * share**0.5, spelling * (1 - share) ** 0.5])
        return Vectors(network, blended)

    def _imitation_loss(self, texts: Sequence[str], vectors: Tensor) -> Tensor:
        targets = self.course.targets
        rows = [row for row, text in enumerate(texts) if text in targets]
        if not rows:
            return torch.zeros(())
        wanted = np.array([targets[texts[row]] for row in rows])
        return imitation_loss(vectors[rows], torch.from_numpy(wanted))


def train(encoder: Learner, course: Course, checkpoints: Path) -> None:
    """Train the encoder, from the last checkpoint in the folder if it holds one."""
    checkpoints.mkdir(parents=True, exist_ok=True)
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        max_steps=course.steps,
        warmup_steps=int(course.steps * _WARM_UP_SHARE),
        per_device_train_batch_size=1,  # an item is only a step's number
        train_sampling_strategy="sequential",
        seed=course.seed,
        use_cpu=True,
        save_steps=_STEPS_BETWEEN_CHECKPOINTS,
        save_total_limit=2,
        logging_steps=_STEPS_BETWEEN_LOGS,
        report_to="none",
    )
    groups = encoder.parameter_groups(course.learning_rate)
    trainer = Trainer(
        model=_Objective(encoder, course),
        args=arguments,
        train_dataset=[{"step": number} for number in range(course.steps)],
        optimizers=(torch.optim.AdamW(groups, betas=_ADAM_BETAS, fused=True), None),
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(checkpoints)))
