"""Guess a message's role from its own words, before its context is looked at."""

from collections.abc import Sequence
from functools import cache

from s2v.answers.asking import own_words
from s2v.archive.bursts import PAUSE_IDS, is_unfinished
from s2v.isolation import isolated
from s2v.models.blend.weights import BUNDLED
from s2v.models.text_classifier import Sample, TextClassifier
from s2v.models.vectors import Floats
from s2v.records.conversation import Act, Turn

ANSWER_MODELS = BUNDLED / "answers"
CUES_FILE = "cues.npz"
_LONGEST_LEAD_IN = 80


def cues_of(texts: Sequence[str], acts: Sequence[int]) -> Floats:
    """Return a row for each text, with the probability of each `Role`."""
    return _classifier().probabilities(samples_of(texts, acts))


def spoken_texts(turns: Sequence[Turn]) -> list[str]:
    """Return each message's text, after those of its author's that it completes."""
    texts = []
    latest: dict[int, tuple[Turn, str]] = {}
    for turn in turns:
        text = turn.text
        if turn.author_id in latest and not turn.reply_to:
            earlier, earlier_text = latest[turn.author_id]
            is_open = earlier.act in (Act.SAYS, Act.INSTRUCTS) and turn.id - earlier.id <= PAUSE_IDS
            if is_open and isolated(is_unfinished, False)(earlier.text):
                text = f"{earlier_text[-_LONGEST_LEAD_IN:]} {text}"
        latest[turn.author_id] = turn, text
        texts.append(text)
    return texts


def samples_of(texts: Sequence[str], acts: Sequence[int]) -> list[Sample]:
    """Describe texts to the classifier, which also weighs what the patterns made of them."""
    words_in = isolated(own_words, "")
    samples = []
    for text, act in zip(texts, acts, strict=True):
        tags = [f"act {act:d}"]
        if "://" in text:
            tags.append("link")
        samples.append(Sample(words_in(text), tuple(tags)))
    return samples


@cache
def _classifier() -> TextClassifier:
    return TextClassifier.load(ANSWER_MODELS / CUES_FILE)
