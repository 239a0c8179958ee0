"""Train the networks: the English pooling, a large Korean teacher, then the small Korean one."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from s2v.models.blend.networks import as_read
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.transformer.published import ENGLISH, MULTILINGUAL
from s2v.models.transformer.tokenizers import (
    KOREAN_PIECES_FILE,
    english_tokenizer,
    sentencepiece_tokenizer,
)
from s2v.models.vectors import Floats
from s2v.text.tokens import korean_share
from s2v.training.data_sets import DataSet, DataSets, Language
from s2v.training.examples import Translation, translations_in
from s2v.training.network.encoder import TrainableEncoder
from s2v.training.network.pieces import cut_embeddings, cut_vocabulary
from s2v.training.network.pretrained import load_backbone, published_file
from s2v.training.network.tasks import Imitating, Task, Translating, labelled_task
from s2v.training.network.trainer import Course, Lesson
from s2v.training.network.whole_words import add_whole_words, added_words, with_word_embeddings
from s2v.training.network.work_folder import WorkFolder
from s2v.training.recipe import Recipe
from s2v.training.samples import analyzed

# A network's share of the vector that the loss is on. Spelling has the rest.
_ENGLISH_SHARE_IN_LOSS = 0.85
_KOREAN_SHARE_IN_LOSS = 0.65
_TEACHER_PIECES = 16_000
_TEACHER_FROZEN_LAYERS = 6
"""Freezing its lower half saves a third of the time."""


@dataclass(frozen=True)
class Stages:
    """Runs each stage when its result is first needed, or resumes it from the work folder."""

    data_sets: DataSets
    spelling: SpellingEncoder
    recipe: Recipe
    work: WorkFolder

    @cached_property
    def english(self) -> TrainableEncoder:
        """The published English network, frozen, with a learned weight for each token."""
        backbone = load_backbone(ENGLISH).requires_grad_(False)
        token_ids = english_tokenizer(published_file(ENGLISH, ENGLISH.tokenizer_file))
        encoder = TrainableEncoder(backbone, token_ids, is_projected=False)

        def prepare() -> Course:
            return Course(
                lessons=[Lesson(self.english_labelled, texts=128)] * 2,
                steps=self.recipe.english_steps,
                learning_rate=0,
                seed=self.recipe.seed,
                spelling=self.spelling,
                share=_ENGLISH_SHARE_IN_LOSS,
                targets={},
                imitation_weight=0,
            )

        self.work.train("english", encoder, prepare)
        return encoder

    @cached_property
    def teacher(self) -> TrainableEncoder:
        """A large multilingual network, tuned on the Korean labels and into the English space."""
        backbone = load_backbone(self.recipe.teacher)
        pieces_file = self._cut_pieces(_TEACHER_PIECES)
        _set_embeddings(backbone, _cut_embeddings(backbone, pieces_file.read_bytes()))
        backbone.embeddings.requires_grad_(False)
        backbone.encoder.layer[:_TEACHER_FROZEN_LAYERS].requires_grad_(False)
        token_ids = sentencepiece_tokenizer(pieces_file)
        # The published model reads casual Korean far better with a full stop after it.
        encoder = TrainableEncoder(backbone, lambda text: token_ids(f"{text}."), is_projected=True)

        def prepare() -> Course:
            english_vectors = self.english_vectors
            translated = {each.korean: english_vectors[each.english] for each in self.translations}
            encoder.fit_projection(english_vectors | translated)
            labelled = self.korean_labelled
            return Course(
                lessons=[
                    Lesson(labelled, texts=48),
                    Lesson(labelled, texts=48),
                    Lesson(Translating(self.translations, english_vectors), texts=24, weight=2),
                    Lesson(Imitating(list(english_vectors)), texts=12),
                ],
                steps=self.recipe.teacher_steps,
                learning_rate=6e-5,
                seed=self.recipe.seed,
                spelling=self.spelling,
                share=_KOREAN_SHARE_IN_LOSS,
                targets=english_vectors,
                imitation_weight=1,
            )

        self.work.train("teacher", encoder, prepare)
        return encoder

    @cached_property
    def korean(self) -> TrainableEncoder:
        """The multilingual MiniLM's first layers, taught by the teacher and by the labels."""
        backbone = load_backbone(MULTILINGUAL, num_hidden_layers=self.recipe.layers)
        cut = self._cut_pieces(self.recipe.pieces).read_bytes()
        words = added_words(cut, self.pieces_file.read_bytes())
        embeddings = _cut_embeddings(backbone, cut)
        _set_embeddings(backbone, with_word_embeddings(embeddings, cut, words, self.word_vectors))
        encoder = TrainableEncoder(
            backbone, sentencepiece_tokenizer(self.pieces_file), is_projected=True
        )

        def prepare() -> Course:
            encoder.fit_projection(self.targets)
            word_targets = dict(zip(words, self.word_vectors(words), strict=True))
            return Course(
                lessons=[
                    Lesson(self.korean_labelled, texts=72),
                    Lesson(Imitating(list(self.teacher_vectors)), texts=112),
                    Lesson(Imitating(words), texts=16),
                    Lesson(Translating(self.translations, self.english_vectors), texts=20),
                    Lesson(Imitating(list(self.english_vectors)), texts=10),
                ],
                steps=self.recipe.korean_steps,
                learning_rate=5e-4,
                seed=self.recipe.seed,
                spelling=self.spelling,
                share=_KOREAN_SHARE_IN_LOSS,
                targets=word_targets | self.targets,
                imitation_weight=12,
            )

        self.work.train("korean", encoder, prepare)
        return encoder

    @cached_property
    def pieces_file(self) -> Path:
        """The Korean network's SentencePiece model."""

        def make() -> bytes:
            text_sets = [
                [sentence.text for sentence in analyzed(data_set.imitated_texts())]
                for data_set in self._sets_in(Language.KOREAN)
            ]
            cut = self._cut_pieces(self.recipe.pieces).read_bytes()
            return add_whole_words(cut, text_sets, self.recipe.whole_words)

        return self.work.file(KOREAN_PIECES_FILE, make)

    @cached_property
    def translations(self) -> list[Translation]:
        return translations_in(self.data_sets)

    @cached_property
    def english_vectors(self) -> dict[str, Floats]:
        texts = self._imitated_texts(Language.ENGLISH)
        texts += [each.english for each in self.translations]
        return self.work.vectors("english", texts, lambda: self.english)

    @cached_property
    def teacher_vectors(self) -> dict[str, Floats]:
        texts = self._imitated_texts(Language.KOREAN)
        return self.work.vectors("teacher", texts, lambda: self.teacher)

    @cached_property
    def targets(self) -> dict[str, Floats]:
        """The vector to imitate, for texts in both languages."""
        return self.teacher_vectors | self.english_vectors

    def word_vectors(self, words: list[str]) -> Floats:
        """Return each word's vector: the teacher's if it is Korean, or the English network's."""
        korean = [word for word in words if korean_share(word)]
        english = [word for word in words if not korean_share(word)]
        vectors = self.work.vectors("teacher", korean, lambda: self.teacher)
        vectors |= self.work.vectors("english", english, lambda: self.english)
        return np.array([vectors[word] for word in words])

    @cached_property
    def english_labelled(self) -> Task:
        return labelled_task(self._sets_in(Language.ENGLISH), self.spelling)

    @cached_property
    def korean_labelled(self) -> Task:
        return labelled_task(self._sets_in(Language.KOREAN), self.spelling)

    def _sets_in(self, language: Language) -> list[DataSet]:
        return [each for each in self.data_sets.values() if each.declared.language == language]

    def _imitated_texts(self, language: Language) -> list[str]:
        return [text for each in self._sets_in(language) for text in each.imitated_texts()]

    def _cut_pieces(self, size: int) -> Path:
        """Return the file of the multilingual SentencePiece model, cut down to this size."""

        def make() -> bytes:
            texts = [text for each in self.data_sets.values() for text in each.imitated_texts()]
            texts += [each.english for each in self.translations]
            read = [as_read(sentence) for sentence in analyzed(texts)]
            return cut_vocabulary(_multilingual_pieces(), read, size)

        return self.work.file(f"{size}-pieces.model", make)


def _cut_embeddings(backbone: Any, cut: bytes) -> Tensor:
    embeddings = backbone.get_input_embeddings().weight.detach()
    return cut_embeddings(embeddings, _multilingual_pieces(), cut)


def _set_embeddings(backbone: Any, embeddings: Tensor) -> None:
    table = nn.Embedding.from_pretrained(embeddings, freeze=False)  # type: ignore[no-untyped-call]
    backbone.set_input_embeddings(table)
    backbone.config.vocab_size = len(embeddings)


def _multilingual_pieces() -> bytes:
    return published_file(MULTILINGUAL, MULTILINGUAL.tokenizer_file).read_bytes()
