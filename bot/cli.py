"""The `s2v` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from s2v import S2VError
from s2v_bot.commands import (
    compare,
    doctor,
    evaluate,
    filter,
    groups,
    operate,
    run,
    search,
    serve,
    suggest,
    train,
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="s2v", description="Find messages that say the same thing."
    )
    parser.add_argument("--version", action="version", version=version("s2v"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (
        run,
        doctor,
        operate,
        search,
        suggest,
        compare,
        filter,
        groups,
        train,
        evaluate,
        serve,
    ):
        module.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        options.command(options)
    except S2VError as error:
        sys.exit(f"s2v: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `s2v filter … | head`
        sys.stdout = sys.stderr
        sys.exit(141)
