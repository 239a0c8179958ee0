"""Score `s2v filter` on DATA/dev/topics-news.jsonl, beside gensim's plain n_similarity.

    python -m benchmarks.topics --data DIR [--json]

For each topic, the rows are ranked by its ten examples. No method sees a row's label, except the
classifier that shows how far those labels let any method go.
"""

import argparse
import random
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from gensim.models import Word2Vec

from benchmarks.measuring import show
from s2v import Sentence2Vec
from s2v.analysis.evaluation import read_records
from s2v.analysis.topics import MIN_TOPIC_SCORE, TopicEncoder, sample_of
from s2v.models.classic.tokenizers import TOKENIZERS
from s2v.records.model_names import BUILT_IN

TOP_ROWS = 300
RARE_TOPIC_ROWS = 30
EXAMPLES_PER_TOPIC = 10
INTENT_SETS = ("search-banking", "suggest-clinc")


def filtering(model, texts, *, learn):
    """Return a function that scores the texts against examples, as `s2v filter` does."""
    subjects = TopicEncoder(model, sample_of(texts) if learn else [])
    vectors = subjects.encode(texts)
    return lambda like, unlike=(): vectors @ subjects.topic(like, unlike)


def n_similarity(tokens, texts):
    """Return such a function for Word2Vec with the textbook's settings, trained on the texts."""
    lines = [TOKENIZERS[tokens](text) for text in texts]
    words = Word2Vec(lines, sg=1, window=5, min_count=5, epochs=100, workers=1).wv

    def scores(like):
        asked = [token for text in like for token in TOKENIZERS[tokens](text)]
        return np.array([words.n_similarity(asked, line) if line else 0 for line in lines])

    return scores


def precision(scores, right, count=TOP_ROWS):
    """Return the percentage of the best-scoring rows that are right."""
    return 100 * right[np.argsort(-scores, kind="stable")[:count]].mean()


def rare_topics(build, rows, examples):
    """Leave a topic only 30 rows, about 1% of the file, and look at the top 30."""
    found = []
    for label, like in examples.items():
        own = [row for row in rows if row["label"] == label]
        kept = [row for row in rows if row["label"] != label] + own[:RARE_TOPIC_ROWS]
        random.Random(0).shuffle(kept)
        scores = build([row["text"] for row in kept])(like)
        right = np.array([row["label"] == label for row in kept])
        found.append(precision(scores, right, RARE_TOPIC_ROWS))
    return mean(found)


def rare_topics_when_taught(model, rows):
    """Return the same figure for a classifier that learns from four fifths of the rows' labels."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    texts = [row["text"] for row in rows]
    labels = np.array([row["label"] for row in rows])
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    features = sparse.hstack([model.encode(texts), ngrams.fit_transform(texts)]).tocsr()
    chances = cross_val_predict(LogisticRegression(C=10), features, labels, method="predict_proba")
    found = []
    for label, scores in zip(np.unique(labels), chances.T, strict=True):
        right = labels == label
        kept = ~right | (right.cumsum() <= RARE_TOPIC_ROWS)
        found.append(precision(scores[kept], right[kept], RARE_TOPIC_ROWS))
    return mean(found)


def rare_intents(build, records):
    """Find each intent, which is about 1% of a file, and look at as many rows as it has."""
    texts_by_label = {}
    for record in records:
        if record["label"] is not None:
            texts_by_label.setdefault(record["label"], []).append(record["text"])
    texts, labels = [], []
    for label, own_texts in texts_by_label.items():
        texts += own_texts[EXAMPLES_PER_TOPIC:]
        labels += [label] * len(own_texts[EXAMPLES_PER_TOPIC:])
    scores = build(texts)
    found = []
    for label, own_texts in texts_by_label.items():
        right = np.array(labels) == label
        found.append(precision(scores(own_texts[:EXAMPLES_PER_TOPIC]), right, right.sum()))
    return mean(found)


def other_examples(examples, label):
    """Return two examples of every other topic."""
    others = []
    for other_label, texts in examples.items():
        if other_label != label:
            others += texts[:2]
    return others


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    records = read_records(options.data / "dev" / "topics-news.jsonl")
    rows = [record for record in records if record["role"] == "row"]
    examples = {}
    for record in records:
        if record["role"] == "example":
            examples.setdefault(record["label"], []).append(record["text"])
    texts = [row["text"] for row in rows]
    right = {label: np.array([row["label"] == label for row in rows]) for label in examples}

    report = {}
    for tokens in ("hangul", "stems"):
        scores = n_similarity(tokens, texts)
        report[f"n_similarity, {tokens}"] = mean(
            precision(scores(examples[label]), right[label]) for label in right
        )
    for name in BUILT_IN:
        model = Sentence2Vec(name)
        for title, learn in [(name, True), (f"{name} --no-learn", False)]:
            scores = filtering(model, texts, learn=learn)
            ranked = {label: scores(like) for label, like in examples.items()}
            report[title] = mean(precision(ranked[label], right[label]) for label in right)
            others = {label: other_examples(examples, label) for label in right}
            report[f"{title}, with --unlike"] = mean(
                precision(scores(examples[label], others[label]), right[label]) for label in right
            )
            is_kept = np.concatenate(list(ranked.values())) >= MIN_TOPIC_SCORE
            is_right = np.concatenate(list(right.values()))
            report[f"{title}, threshold's precision"] = 100 * is_right[is_kept].mean()
            report[f"{title}, threshold's recall"] = 100 * is_kept[is_right].mean()
            build = partial(filtering, model, learn=learn)
            for intent_set in INTENT_SETS:
                intents = read_records(options.data / "dev" / f"{intent_set}.jsonl")
                report[f"{title}, {intent_set}"] = rare_intents(build, intents)
            report[f"{title}, rare topics"] = rare_topics(build, rows, examples)
    report["classifier, rare topics"] = rare_topics_when_taught(Sentence2Vec("light"), rows)
    show({key: round(float(value), 1) for key, value in report.items()}, options.json)


if __name__ == "__main__":
    main()
