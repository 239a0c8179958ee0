"""Run `s2v` with a stand-in for Discord on 127.0.0.1, and with no way to reach anything else.

    python -m benchmarks.commands.on_loopback URL ARGUMENT ...

It first prints the CPU seconds that the stand-in's imports took, which are no part of the command.
"""

import importlib
import os
import sys
import time

# The command needs discord.py too, so that import does count.
import discord  # noqa: F401
from yarl import URL


def main():
    url, *arguments = sys.argv[1:]
    began = time.process_time()
    loopback = importlib.import_module("tests.loopback")
    print(f"Left out: {time.process_time() - began:.4f} s", flush=True)
    os.environ["DISCORD_TOKEN"] = loopback.TOKEN
    with loopback.redirected_to(URL(url)):
        importlib.import_module("s2v_bot.cli").main(arguments)


if __name__ == "__main__":
    main()
