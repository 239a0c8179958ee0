"""The `s2v` command: parse the arguments, and run one of `s2v_bot.commands`."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

_COMMAND_MODULES = (
    "run",
    "doctor",
    "operate",
    "search",
    "suggest",
    "compare",
    "filter",
    "groups",
    "train",
    "evaluate",
    "serve",
)
"""In the order of `s2v --help`."""
_OUT_OF_MEMORY = (
    "s2v: There is not enough memory. Give it fewer or smaller files, or use --model light."
)
_SHORTEST_BLAS_SPIN = "4"
"""Left alone, OpenBLAS's idle threads spin for longer than a small search takes."""
_INTERRUPTED_STATUS = 130
_BROKEN_PIPE_STATUS = 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An error that s2v raises on purpose is shown without a traceback."""
    # OpenBLAS reads this once, so nothing may import numpy before it is set.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _SHORTEST_BLAS_SPIN)
    from s2v import S2VError
    from s2v.progress import showing_progress

    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parser_for(arguments).parse_args(arguments)
    try:
        with showing_progress() if options.shows_progress else nullcontext():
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


def _parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """Return the parser of every command, or of only the one given if a module has its name.

    Importing all of the commands takes longer than a small search.
    """
    parser = argparse.ArgumentParser(
        prog="s2v", description="Find messages that say the same thing."
    )
    parser.set_defaults(shows_progress=True)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    name = arguments[0] if arguments else None
    if name in _COMMAND_MODULES and name != "operate":  # which is no command's name
        import_module(f"s2v_bot.commands.{name}").add_to(commands)
        return parser

    from importlib.metadata import version

    parser.add_argument("--version", action="version", version=version("s2v"))
    for module in _COMMAND_MODULES:
        import_module(f"s2v_bot.commands.{module}").add_to(commands)
    return parser
