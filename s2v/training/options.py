"""Read the command line that each trainer of a small model takes."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from s2v.training.data_sets import DataSets, read_data_sets


class Options(NamedTuple):
    """What to learn from, and where to write the result."""

    data_sets: DataSets
    out: Path


def read_options(
    arguments: Sequence[str] | None, description: str | None, declarations: Path, default_out: Path
) -> Options:
    """Parse the arguments, and read the declared sets that they don't leave out."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--out", type=Path, default=default_out, help="where to write")
    parser.add_argument("--without", nargs="+", default=[], help="sets to leave out, by name")
    parsed = parser.parse_args(arguments)
    return Options(read_data_sets(parsed.data, declarations, parsed.without), parsed.out)
