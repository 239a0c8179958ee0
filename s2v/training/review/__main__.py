"""Train the classifier that tells what a post wants of its readers.

python -m s2v.training.review --data DIR
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from s2v.models.text_classifier import TextClassifier
from s2v.review.intents import INTENTS_FILE, Intent, sample_of
from s2v.review.links import links_in
from s2v.text.disguises import LINK
from s2v.text.folding import fold
from s2v.text.questions import is_question
from s2v.training.data_sets import DataSet, Kind
from s2v.training.options import read_options
from s2v.training.small_models import fit_text_classifier

DECLARATIONS = Path(__file__).with_name("data.toml")

_PENALTY = 0.06
_INTENT_OF_LABEL = {
    "advert": Intent.ADVERT,
    "ordinary": Intent.ROUTINE,
    "warning": Intent.WARNING,
    "hostile": Intent.OTHER,
}
_WEIGHT_OF_INTENT = {Intent.ADVERT: 1.5, Intent.ROUTINE: 1, Intent.WARNING: 4, Intent.OTHER: 2}
"""The rarer labels count for more."""
_MOVED_LINK_WEIGHT = 0.5
_TALK_TEXTS = 20_000
"""How many are taken from each set of ordinary talk."""
_TALK_WEIGHT = 0.1
_LINKING_TEXTS = 1500


class Example(NamedTuple):
    """A text with its intent."""

    text: str
    intent: Intent
    weight: float


def main(arguments: Sequence[str] | None = None) -> None:
    data_sets, out = read_options(arguments, __doc__, DECLARATIONS, INTENTS_FILE)
    examples = [example for each in data_sets.values() for example in examples_in(each)]
    fit_intents(examples).save(out)
    print(f"Wrote {out}")


def examples_in(data_set: DataSet) -> list[Example]:
    """Return a set's labelled posts, or some of its talk, in which questions are routine."""
    if data_set.declared.kind == Kind.POSTS:
        labelled = [(row["text"], _INTENT_OF_LABEL[row["label"]]) for row in data_set.records]
        posts = [Example(text, intent, _WEIGHT_OF_INTENT[intent]) for text, intent in labelled]
        return posts + [_on_everyday_site(post) for post in posts if links_in(post.text)]
    texts = data_set.texts()
    chosen = random.Random(0).sample(texts, min(len(texts), _TALK_TEXTS))
    # Without these, any link at all would make an advert.
    linking = [text for text in texts if links_in(text)][:_LINKING_TEXTS]
    return [Example(text, _intent_of_talk(text), _TALK_WEIGHT) for text in chosen + linking]


def fit_intents(examples: Sequence[Example]) -> TextClassifier:
    return fit_text_classifier(
        [sample_of(example.text, links_in(example.text)) for example in examples],
        allowed=np.array([[each == example.intent for each in Intent] for example in examples]),
        weights=np.array([example.weight for example in examples], np.float32),
        penalty=_PENALTY,
    )


def _on_everyday_site(post: Example) -> Example:
    """Move a post's links to a well-known site. In the written data, no advert links to one."""
    text = LINK.sub("https://youtube.com/watch", post.text)
    return Example(text, post.intent, post.weight * _MOVED_LINK_WEIGHT)


def _intent_of_talk(text: str) -> Intent:
    return Intent.ROUTINE if is_question(fold(text)) else Intent.OTHER


if __name__ == "__main__":
    main()
