"""Keep the simulator's own work, which grows with the server, out of the bot's times."""

import gc
import time

from simcord.http import router


class BotClock:
    """This process's CPU seconds, less those in which simcord answers the bot's requests.

    For each page of history, simcord sorts the whole channel.
    """

    def __init__(self):
        self._answering_seconds = 0.0
        self._dispatch = router.dispatch
        router.dispatch = self._timed_dispatch

    def __call__(self):
        return time.process_time() - self._answering_seconds

    def _timed_dispatch(self, *arguments, **options):
        began = time.thread_time()
        try:
            return self._dispatch(*arguments, **options)
        finally:
            self._answering_seconds += time.thread_time() - began


def exempt_from_collection():
    """Keep what exists now, above all the simulated history, out of later garbage collections."""
    gc.collect()
    gc.freeze()


def ignore_polls(backend):
    """Stop simcord from looking through every message for a poll whenever its clock moves."""
    backend.expire_due_polls = lambda: None
    backend.next_poll_deadline = lambda: None
