"""Build the weights that ship with s2v: python -m s2v.training --data DIR --out s2v/weights"""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from s2v.errors import S2VError
from s2v.models.blend.weights import Weights
from s2v.models.transformer.conversion import converted_model
from s2v.models.transformer.int8 import Int8Transformer
from s2v.training.corpus import read_sources
from s2v.training.fitting import fit_calibration, fit_spelling, fit_token_weights
from s2v.training.nicknames import possible_nicknames
from s2v.training.paraphrase_groups import read_groups
from s2v.training.tuning import tune
from s2v.training.word_vectors import WordTable, enrich, fit_words, train_word2vec, with_sif_weights


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m s2v.training", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--light", action="store_true", help="leave the transformer out")
    options = parser.parse_args(arguments)
    try:
        weights = _fit_weights(options.data, options.epochs, with_transformer=not options.light)
        weights.save(options.out)
    except S2VError as error:
        sys.exit(str(error))


def _fit_weights(data: Path, epochs: int, *, with_transformer: bool) -> Weights:
    sources = read_sources(data)
    nicknames = possible_nicknames(sources)
    table = train_word2vec(sources, nicknames, epochs)
    token_weights = None
    calibration = None
    if with_transformer:
        token_weights = fit_token_weights(sources, Int8Transformer(converted_model()))
        transformer = Int8Transformer(converted_model(), token_weights)
        calibration = fit_calibration(sources, transformer)
        table = enrich(table, sources, nicknames, transformer)
    spelling = fit_spelling(sources)
    untuned_words = fit_words(with_sif_weights(table, sources), sources)
    tuned_vectors = tune(untuned_words, spelling, read_groups(data))
    words = fit_words(WordTable(table.rows, tuned_vectors), sources)
    return Weights(words, spelling, calibration, token_weights)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    main()
