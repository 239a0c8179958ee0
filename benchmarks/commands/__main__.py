"""Time every command in Discord, on the command line and through the library, at two sizes.

    python -m benchmarks.commands --data DIR [--model light] [--against FOLDER]
                                  [--only NAME ...] [--without NAME ...]
                                  [--scale 1] [--no-large] [--json]

The usual size is 6,000 stored messages and 2,000 rows in a file, and the large one ten times that.
Times are CPU seconds, of all threads. Those in Discord leave out the simulator's answers, and
that of `s2v copy-store` leaves out PostgreSQL's own.

FOLDER is another checkout, such as `git archive` writes. It runs the same commands on the same
inputs, but for those that it lacks. Its dependencies must be installed, or be on PYTHONPATH.

A command that fails, or doesn't give the expected reply, ends the benchmark. Needs Linux.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import in_discord, in_library, in_services, in_terminal, report
from benchmarks.commands.checkout import THIS_FOLDER, Checkout
from benchmarks.commands.inputs import write_inputs
from benchmarks.commands.job import Job

USUAL_MESSAGES = 6000
USUAL_ROWS = 2000
FEWEST_ROWS = 600
"""`s2v train` refuses a file with under 500 different texts."""
SIZES = {"usual": 1, "large": 10}
NAMES = sorted({*in_discord.SCENES, *in_terminal.SCENES, *in_services.SCENES, *in_library.SCENES})


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="light")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME", help=", ".join(NAMES)
    )
    parser.add_argument("--without", nargs="+", choices=NAMES, default=[], metavar="NAME")
    parser.add_argument("--no-large", action="store_true", help="run only the usual size")
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes, for a trial")
    parser.add_argument("--json", action="store_true")
    return parser.parse_args()


def time_checkout(checkout, job):
    """Return the timing of each chosen command, by its name."""
    timings = {}
    if job.chosen(in_discord.SCENES):
        timings |= checkout.run_scenes(in_discord, job)
    timings |= in_terminal.run(checkout, job)
    timings |= in_services.run(checkout, job)
    if job.chosen(in_library.SCENES):
        timings |= checkout.run_scenes(in_library, job)
    return timings


def main():
    options = parse_options()
    folders = {"this": THIS_FOLDER}
    if options.against:
        folders["other"] = options.against.resolve()
    sizes = {"usual": SIZES["usual"]} if options.no_large else SIZES
    timings = {version: {} for version in folders}
    with tempfile.TemporaryDirectory() as temporary:
        checkouts = {
            version: Checkout(folder, Path(temporary, version))
            for version, folder in folders.items()
        }
        for size, factor in sizes.items():
            inputs = Path(temporary, f"inputs-{size}")
            scale = factor * options.scale
            write_inputs(
                options.data,
                inputs,
                message_count=round(USUAL_MESSAGES * scale),
                row_count=max(round(USUAL_ROWS * scale), FEWEST_ROWS),
            )
            for version, checkout in checkouts.items():
                print(f"Checkout: {version}. Size: {size}", file=sys.stderr)
                job = Job(
                    inputs=inputs,
                    outputs=Path(temporary, f"outputs-{size}-{version}"),
                    model=options.model,
                    names=[name for name in options.only if name not in options.without],
                    may_lack_commands=version == "other",
                )
                job.outputs.mkdir()
                timings[version][size] = time_checkout(checkout, job)
    rows = report.rows(timings["this"], timings.get("other"))
    print(json.dumps(rows, indent=2) if options.json else report.as_table(rows))


if __name__ == "__main__":
    main()
