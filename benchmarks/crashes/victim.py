"""Start a process, and kill it with no chance to tidy up."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from itertools import count

from tqdm import tqdm

_PATIENCE_SECONDS = 120
_FILE_EVENTS = {"os.link", "os.remove", "os.rename", "shutil.copyfile"}

# Forking from a server that has imported s2v spares each process a second of imports.
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["s2v_bot.cli", "s2v_cogs", "benchmarks.crashes.__main__"])


class Victim:
    """A process that awaits `work(report, *arguments)`, and calls `report()` as it gets on."""

    def __init__(self, work, *arguments):
        self._reports, sender = _context.Pipe(duplex=False)
        self._process = _context.Process(target=_run, args=(sender, work, arguments), daemon=True)
        self._process.start()
        sender.close()

    def wait_for_report(self):
        assert self._reports.poll(_PATIENCE_SECONDS), "the process hangs"
        self._reports.recv()

    def seconds_to_finish(self):
        """Let the process end, and return the time between its two reports."""
        self.wait_for_report()
        began = time.perf_counter()
        self.wait_for_report()
        seconds = time.perf_counter() - began
        assert not self.was_killed()
        return seconds

    def kill_after(self, seconds):
        """Kill the process that long after its first report. Return how many it made."""
        self.wait_for_report()
        time.sleep(seconds)
        self.kill()
        report_count = 1
        with suppress(EOFError):
            while True:
                self._reports.recv()
                report_count += 1
        return report_count

    def kill(self):
        self._process.kill()
        self.was_killed()

    def was_killed(self):
        """Wait for the end of the process, and return whether a kill brought it."""
        self._process.join(_PATIENCE_SECONDS)
        assert self._process.exitcode in (0, -signal.SIGKILL), "the process failed"
        return self._process.exitcode != 0


def _run(sender, work, arguments):
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a kill would leak
    asyncio.run(work(lambda: sender.send(None), *arguments))


def die_before_file_step(number, folder):
    """Have this process killed just before its nth change to the names in a folder, from 0.

    The moment between two renames is too short for a random kill to find.
    """
    steps = count()

    def on_event(event, arguments):
        if event == "open":
            is_step = bool(arguments[2] & os.O_CREAT)
        else:
            is_step = event in _FILE_EVENTS and os.path.lexists(arguments[0])
        if is_step and str(arguments[0]).startswith(str(folder)) and next(steps) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(on_event)
