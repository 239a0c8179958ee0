"""What one checkout is asked to do at one size, and the timings that come of it."""

import json
import pickle
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Timing(NamedTuple):
    """What one command cost."""

    cpu_seconds: float
    is_silent: bool
    """It gave the person who waited no sign that it was working."""


@dataclass(frozen=True)
class Job:
    """One checkout's run at one size."""

    inputs: Path
    outputs: Path
    model: str
    names: list[str]
    """The scenes to run. A scene is a few commands that belong together."""
    may_lack_commands: bool

    def chosen(self, scenes):
        """Return the functions of those scenes that were asked for, in their order."""
        return [scene for name, scene in scenes.items() if name in self.names]

    def read(self, name):
        """Return the content of one of the JSON inputs."""
        return json.loads((self.inputs / f"{name}.json").read_bytes())

    def can_run(self, name, is_present):
        """Return whether to run a command. Only an older checkout is excused for lacking it."""
        if not is_present and not self.may_lack_commands:
            raise SystemExit(f"{name} is missing.")
        return is_present

    @property
    def config_file(self):
        """The bot's config, in a folder that also holds its key and its store."""
        return self.outputs / "bot" / "config.toml"

    @property
    def stored_config(self):
        """The config of a copy of the bot's store, made before anything was erased."""
        return self.outputs / "stored" / "config.toml"


class Stopwatch:
    """Collects timings by name. Of a command that is timed several times, it keeps the median."""

    def __init__(self, clock=time.process_time):
        self._clock = clock
        self._timings = {}

    def add(self, name, timing):
        print(f"{timing.cpu_seconds:9.3f}  {name}", file=sys.stderr)
        self._timings.setdefault(name, []).append(timing)

    @contextmanager
    def timing(self, name, is_silent=lambda: False, clock=None):
        """Time a block. `clock` is for work that another process does meanwhile."""
        clock = clock or self._clock
        began = clock()
        yield
        self.add(name, Timing(clock() - began, is_silent()))

    def results(self):
        return {
            name: Timing(
                cpu_seconds=median(each.cpu_seconds for each in timings),
                is_silent=any(each.is_silent for each in timings),
            )
            for name, timings in self._timings.items()
        }


def serve(run):
    """Do the job that `Checkout.run_scenes` sent to this process, and send the timings back."""
    job = pickle.load(sys.stdin.buffer)
    pickle.dump(run(job), sys.stdout.buffer)
