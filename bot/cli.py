"""The `s2v` command: parse the arguments, and run one of `s2v_bot.commands`."""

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

_COMMAND_MODULES = (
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
)
"""In the order of `s2v --help`."""
_OUT_OF_MEMORY = (
    "s2v: There is not enough memory. Give it fewer or smaller files, or use --model light."
)
_INTERRUPTED_STATUS = 130
_BROKEN_PIPE_STATUS = 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An error that s2v raises on purpose is shown without a traceback."""
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except S2VError as error:
        sys.exit(f"s2v: {error}")
    except MemoryError:
        sys.exit(_OUT_OF_MEMORY)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_STATUS)
    except BrokenPipeError:  # as in `s2v filter … | head`
        sys.stdout = sys.stderr  # or Python would flush the broken pipe again as it exits
        sys.exit(_BROKEN_PIPE_STATUS)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="s2v", description="Find messages that say the same thing."
    )
    parser.add_argument("--version", action="version", version=version("s2v"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMAND_MODULES:
        module.add_to(commands)
    return parser
