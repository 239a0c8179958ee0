"""Train the weights that ship with s2v. Run the same command again to resume it."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from s2v.errors import ModelError, S2VError
from s2v.training.data_sets import DECLARATIONS, read_data_sets
from s2v.training.recipe import Recipe

_NUMBERS = [field for field in fields(Recipe) if field.type is int]


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        _train(options)
    except S2VError as error:
        sys.exit(str(error))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m s2v.training", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--work", type=Path, required=True, help="a folder for checkpoints")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--sets", type=Path, default=DECLARATIONS, help="declares the data")
    parser.add_argument(
        "--without", metavar="SET", action="append", default=[], help="leave a declared set out"
    )
    for field in _NUMBERS:
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            metavar="N",
            type=int,
            default=field.default,
            help=f"default: {field.default}",
        )
    return parser


def _train(options: argparse.Namespace) -> None:
    recipe = Recipe(**{field.name: getattr(options, field.name) for field in _NUMBERS})
    data_sets = read_data_sets(options.data, options.sets, options.without)
    try:
        from s2v.training.network.build import build
    except ImportError as error:
        raise ModelError(
            f'Training needs {error.name}. In a clone of s2v, run: pip install ".[train]"'
        ) from error
    build(data_sets, recipe, options.work, options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("s2v").setLevel(logging.INFO)
    main()
