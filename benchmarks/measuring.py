"""Timing, memory and reporting, shared by the benchmarks."""

import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np


def megabytes(field="VmRSS"):
    """Return this process's memory, by default what is resident now. Linux only."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return round(int(status[field].split()[0]) * 1024 / 1e6)


def peak_megabytes():
    """Return this process's peak memory. getrusage would count the parent's peak too."""
    return megabytes("VmHWM")


def milliseconds(seconds, percentile=50):
    """Return a percentile of some durations, in milliseconds."""
    return round(1000 * float(np.percentile(seconds, percentile)), 2)


def timed(function, *arguments, **options):
    """Call a function, and return the seconds that it took with its result."""
    began = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - began, result


async def timed_async(awaitable):
    began = time.perf_counter()
    result = await awaitable
    return time.perf_counter() - began, result


def in_new_process(function, *arguments):
    """Call a function in a fresh process, whose memory and caches owe nothing to this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def show(report, as_json):
    if as_json:
        print(json.dumps(report, indent=2))
        return
    for key, value in report.items():
        print(f"{key:44}{value}")
