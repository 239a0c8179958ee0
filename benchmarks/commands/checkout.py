"""Run processes on one checkout's code, whichever s2v is installed."""

import ctypes
import io
import os
import pickle
import re
import resource
import subprocess
import sys
import termios
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.commands.job import Timing

THIS_FOLDER = Path(__file__).resolve().parents[2]
_TERMINAL_ROWS_AND_COLUMNS = (24, 80)
_POLL_SECONDS = 0.005
_PATIENCE_SECONDS = 600
_FOLDERS_BY_INSTALLED_NAME = {"s2v": "s2v", "s2v_bot": "bot", "s2v_cogs": "cogs"}


class Checkout:
    """A folder of links that give a checkout's packages their installed names.

    Its processes start in that folder, where `python -m` looks before anywhere else.
    """

    def __init__(self, folder, links):
        self._links = links
        # The key and the config of whoever runs the benchmark must stay out of it.
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("S2V_")
        }
        links.mkdir()
        for name in ("benchmarks", "tests"):
            (links / name).symlink_to(THIS_FOLDER / name)
        for installed_name, name in _FOLDERS_BY_INSTALLED_NAME.items():
            if not (folder / name).is_dir():
                raise SystemExit(f"{folder} is no checkout of s2v: it has no folder {name}.")
            (links / installed_name).symlink_to(folder / name)
        # An installed package comes compiled, so compiling is no part of any command's time.
        self._python("compileall", "-q", *_FOLDERS_BY_INSTALLED_NAME, check=True)

    def run_scenes(self, module, job):
        """Run a module's scenes in a process of their own, and return their timings."""
        ended = self._python(module.__name__, input=pickle.dumps(job), stdout=subprocess.PIPE)
        if ended.returncode:
            raise SystemExit(f"{module.__name__} failed.")
        return pickle.loads(ended.stdout)

    def run_s2v(self, *arguments):
        """Run the command line from start to finish. Return its timing and what it printed."""
        began = _cpu_seconds_of_children()
        with _terminal() as (terminal, shown):
            ended = self._python(
                "s2v_bot",
                *arguments,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=terminal,
                encoding="utf-8",
            )
        if ended.returncode:
            complaint = shown.decode(errors="replace")
            raise SystemExit(f"s2v {arguments[0]} failed:\n{ended.stdout}{complaint}")
        timing = Timing(_cpu_seconds_of_children() - began, is_silent=not shown)
        return timing, ended.stdout

    @contextmanager
    def started(self, module, *arguments):
        """Give a process that runs until it is stopped, and stop it afterwards."""
        with (
            _terminal() as (terminal, shown),
            self._python(
                module, *arguments, launch=subprocess.Popen, stdout=terminal, stderr=terminal
            ) as process,
        ):
            try:
                yield Service(process, shown)
            finally:
                process.terminate()

    def _python(self, module, *arguments, launch=subprocess.run, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return launch(command, cwd=self._links, env=self._environment, **options)


class Service:
    """A running process, and what its terminal has shown."""

    def __init__(self, process, shown):
        self._process = process
        self._shown = shown

    def wait_for(self, pattern):
        """Return the match, as soon as the terminal shows something like a pattern."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (match := re.search(pattern, text := self._shown.decode(errors="replace"))):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"A command showed nothing like {pattern!r}:\n{text}")
            time.sleep(_POLL_SECONDS)
        return match

    def cpu_seconds(self):
        """Return its CPU seconds so far. Python has no call for another process's clock."""
        clock_id = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(
            self._process.pid, ctypes.byref(clock_id)
        ):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime(clock_id.value)


@contextmanager
def _terminal():
    """Give a terminal, since progress is shown only on one, and the bytes that it has shown."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, _TERMINAL_ROWS_AND_COLUMNS)
    shown = bytearray()

    def read_screen():
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(screen, io.DEFAULT_BUFFER_SIZE):
                shown.extend(chunk)

    reader = threading.Thread(target=read_screen)
    reader.start()
    try:
        yield terminal, shown
    finally:
        os.close(terminal)
        reader.join()
        os.close(screen)


def _cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
