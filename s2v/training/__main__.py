"""Build the weights that ship with s2v: python -m s2v.training --data DIR --out s2v/weights"""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from s2v.errors import S2VError
from s2v.models.blend.weights import Weights
from s2v.models.transformer.conversion import converted_model
from s2v.models.transformer.int8 import Transformer
from s2v.training.corpus import possible_nicknames, read_sources
from s2v.training.fitting import fit_calibration, fit_spelling, fit_token_weights
from s2v.training.tuning import read_groups, tune
from s2v.training.word_vectors import Table, enrich, fit_words, train_word2vec, with_sif_weights


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m s2v.training", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--light", action="store_true", help="leave the transformer out")
    options = parser.parse_args(arguments)
    try:
        sources = read_sources(options.data)
        nicknames = possible_nicknames(sources)
        vectors = train_word2vec(sources, nicknames, options.epochs)
        token_weights = calibration = None
        if not options.light:
            token_weights = fit_token_weights(sources, Transformer(converted_model()))
            transformer = Transformer(converted_model(), token_weights)
            calibration = fit_calibration(sources, transformer)
            vectors = enrich(vectors, sources, nicknames, transformer)
        spelling = fit_spelling(sources)
        words = fit_words(with_sif_weights(vectors, sources), sources)
        tuned = tune(words, spelling, read_groups(options.data))
        words = fit_words(Table(vectors.rows, tuned), sources)
        Weights(words, spelling, calibration, token_weights).save(options.out)
    except S2VError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    main()
