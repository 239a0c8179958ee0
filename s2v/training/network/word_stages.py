"""Train the words part: Word2Vec, enriched by the networks, then tuned on their lessons."""

import json
from collections.abc import Mapping

import numpy as np
import torch
from scipy.linalg import polar

from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.transformer.published import ENGLISH
from s2v.models.vectors import Floats, unit
from s2v.text.tokens import Sentence
from s2v.training.network.pretrained import published_file
from s2v.training.network.stages import Stages
from s2v.training.network.tasks import Imitating, Translating
from s2v.training.network.trainer import Course, Lesson
from s2v.training.network.words import TrainableWords
from s2v.training.nicknames import possible_nicknames
from s2v.training.samples import analyzed, sample
from s2v.training.word_vectors import WordTable, enrich, train_word2vec, usual_forms

_WORDS_SHARE = 0.45
_WHITENING_DAMPING = 2
"""Tuning has spread the vectors already, so little whitening is left to do."""
_WHITENING_SENTENCES_A_SET = 3000
_ROTATION_TEXTS = 20_000
_ROUNDED_LIMIT = 15
"""Values this coarse compress to half the size, and move a cosine by about 0.001."""


def train_words(stages: Stages) -> WordsEncoder:
    """Return the words part of a blend."""
    table = stages.work.word_table("enriched-words", lambda: _enriched_words(stages))
    words = TrainableWords(table)
    stages.work.train("words", words, lambda: _course(stages, words))
    sentences = sample(stages.data_sets, _WHITENING_SENTENCES_A_SET)
    rounded = WordVectors.quantize(table.rows, words.weighted_vectors(), _ROUNDED_LIMIT)
    return WordsEncoder.fit(rounded, sentences, _WHITENING_DAMPING)


def _enriched_words(stages: Stages) -> WordTable:
    chat: list[Sentence] = []
    others = [analyzed(dict.fromkeys(each.english for each in stages.translations))]
    for data_set in stages.data_sets.values():
        if data_set.declared.has_nicknames:
            chat += analyzed(data_set.texts())
        else:
            others.append(analyzed(data_set.texts()))
    nicknames = possible_nicknames(chat, others)
    sources = [chat, *others]

    def word2vec() -> WordTable:
        return train_word2vec(sources, nicknames, stages.recipe.word2vec_epochs, stages.recipe.seed)

    trained = stages.work.word_table("word2vec", word2vec)
    forms = usual_forms(sources, _english_dictionary())
    return enrich(trained, forms, nicknames, sample(stages.data_sets), stages.word_vectors)


def _english_dictionary() -> list[str]:
    """Return the English network's vocabulary, commonest first."""
    tokenizer = json.loads(published_file(ENGLISH, ENGLISH.tokenizer_file).read_bytes())
    return list(tokenizer["model"]["vocab"])


def _course(stages: Stages, words: TrainableWords) -> Course:
    targets = _in_space_of(words, stages.targets)
    return Course(
        lessons=[
            Lesson(stages.korean_labelled, texts=256),
            Lesson(stages.english_labelled, texts=128, weight=0.5),
            Lesson(Imitating(list(stages.teacher_vectors)), texts=256),
            Lesson(Imitating(list(stages.english_vectors)), texts=256),
            Lesson(Translating(stages.translations, targets), texts=128),
        ],
        steps=stages.recipe.words_steps,
        learning_rate=5e-3,
        seed=stages.recipe.seed,
        spelling=stages.spelling,
        share=_WORDS_SHARE,
        targets=targets,
        imitation_weight=10,
    )


def _in_space_of(words: TrainableWords, targets: Mapping[str, Floats]) -> dict[str, Floats]:
    """Project the networks' vectors onto the axes that best agree with the word vectors' means."""
    texts = list(targets)
    vectors = np.array(list(targets.values()))
    vectors -= vectors.mean(axis=0)
    some = slice(None, None, max(len(texts) // _ROTATION_TEXTS, 1))
    with torch.no_grad():
        means = words(analyzed(texts[some])).numpy()
    axes, _ = polar(vectors[some].T @ means)
    return dict(zip(texts, unit(vectors @ axes), strict=True))
