"""Show what word vectors from `s2v train` gain on their own corpus: the news headlines.

    python -m benchmarks.own_words --data DIR [--json]

The vectors are trained on the headlines' texts alone. The figure is the share of each headline's
ten nearest others that have its topic.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import show
from s2v import Sentence2Vec
from s2v.analysis.evaluation import read_records
from s2v.records.model_names import BUILT_IN
from s2v.training.train_word2vec import train


def neighbours_on_topic(model, texts, labels):
    """Return the percentage of each text's ten nearest others that share its label."""
    vectors = model.encode(texts)
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -1)
    nearest = np.argpartition(-scores, 10)[:, :10]
    return round(100 * float(np.mean(labels[nearest] == labels[:, None])), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    records = read_records(options.data / "dev" / "topics-news.jsonl")
    texts = [record["text"] for record in records]
    labels = np.array([record["label"] for record in records])
    with tempfile.TemporaryDirectory() as scratch:
        models = {}
        for kind in ("word2vec", "doc2vec"):
            for recipe in ("default", "plain"):
                folder = Path(scratch) / f"{kind}-{recipe}"
                train(texts, folder, kind, recipe, {"workers": 1})
                models[f"{kind}, {recipe} recipe"] = Sentence2Vec(folder)
        own = Path(scratch) / "word2vec-default"
        for name in BUILT_IN:
            models[name] = Sentence2Vec(name)
            models[f"{name}, own words"] = Sentence2Vec(name, words=own)
    report = {name: neighbours_on_topic(model, texts, labels) for name, model in models.items()}
    show(report, options.json)


if __name__ == "__main__":
    main()
