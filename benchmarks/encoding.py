"""Time encoding beside sentence-transformers with the multilingual MiniLM, and weigh each process.

    python -m benchmarks.encoding --data DIR [--json]

Each encoder runs in a new process, on lines that it has not seen. Linux only.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.lines import mixed_lines, short_sentences
from benchmarks.measuring import in_new_process, milliseconds, peak_megabytes, show, timed
from s2v import Sentence2Vec
from s2v.models.transformer.conversion import converted_model
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.transformer.published import ENGLISH
from s2v.models.transformer.tokenizers import MAX_TOKENS
from s2v.models.vectors import unit
from s2v.records.model_names import BUILT_IN

ROUNDS = 3
BATCH_LINES = 2000
SINGLE_LINES = 200
WARM_UP_LINES = 50
PEER = "sentence_transformers"
PEER_BATCH_SIZES = (8, 16, 32)
"""One for each round. In batches, the peer's fastest round counts, and s2v's middle one."""


def published(*model):
    """Load a peer. It is imported here, so that its libraries don't count in s2v's memory."""
    from benchmarks.peers import published_transformer

    return published_transformer(*model)


class Speed(NamedTuple):
    per_s: float
    """Lines a second, in a batch."""
    one_ms: float


def run_encoder(name, round_number, workloads):
    """Return the speed on each kind of line, and the peak megabytes."""
    if name == PEER:
        encode = partial(published().encode, batch_size=PEER_BATCH_SIZES[round_number])
    else:
        encode = Sentence2Vec(name).encode
    speeds = {}
    for workload, lines in workloads.items():
        encode(lines[:WARM_UP_LINES])
        singles = [timed(encode, [line])[0] for line in lines[WARM_UP_LINES:-BATCH_LINES]]
        seconds, _ = timed(encode, lines[-BATCH_LINES:])
        speeds[workload] = Speed(per_s=BATCH_LINES / seconds, one_ms=milliseconds(singles))
    return speeds, peak_megabytes()


def first_start(cache):
    """Download and convert into an empty cache, and return the megabytes fetched and at peak."""
    os.environ["S2V_CACHE"] = cache
    os.environ["HF_HUB_CACHE"] = cache
    import huggingface_hub  # it reads that variable as it is imported

    download = huggingface_hub.hf_hub_download
    sizes = []

    def counted(*arguments, **options):
        path = download(*arguments, **options)
        sizes.append(Path(path).stat().st_size)
        return path

    huggingface_hub.hf_hub_download = counted
    Sentence2Vec().encode(["확인", "check"])
    return {"first_download_mb": round(sum(sizes) / 1e6), "first_start_peak_mb": peak_megabytes()}


def agreement(lines):
    """Return the lowest cosines between ways of encoding one line."""

    def lowest(a, b):
        matchable = np.any(a, axis=1)
        return round(float((unit(a) * unit(b)).sum(axis=1)[matchable].min()), 4)

    model = Sentence2Vec()
    alone = np.array([model.get_vector(line) for line in lines])
    english = [line for line in lines if line.isascii()]
    in_float32 = published(ENGLISH)
    in_float32.max_seq_length = MAX_TOKENS
    return {
        "cosine_alone_to_batched": lowest(model.encode(lines), alone),
        "english_cosine_to_float32": lowest(
            Int8Transformer.published(ENGLISH).encode(english), in_float32.encode(english)
        ),
    }


def summary(runs, workloads):
    """Return each encoder's figures, and s2v's as ratios to the peer's. `runs` has it first."""
    report = {}
    for name, rounds in runs.items():
        peaks = [peak for _, peak in rounds]
        report[f"{name}_peak_mb"] = min(peaks) if name == PEER else max(peaks)
        for workload in workloads:
            rates, singles = zip(*(speeds[workload] for speeds, _ in rounds), strict=True)
            rate = max(rates) if name == PEER else np.median(rates)
            single = float(np.median(singles))
            report[f"{name}_{workload}_per_s"] = round(rate)
            report[f"{name}_{workload}_one_ms"] = single
            if name != PEER:
                peer_rate = report[f"{PEER}_{workload}_per_s"]
                peer_single = report[f"{PEER}_{workload}_one_ms"]
                report[f"{name}_{workload}_batch_speedup"] = round(rate / peer_rate, 1)
                report[f"{name}_{workload}_one_speedup"] = round(peer_single / single, 1)
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    count = WARM_UP_LINES + SINGLE_LINES + BATCH_LINES
    workloads = {
        "chat": mixed_lines(options.data, count),
        "short": short_sentences(options.data, count),
    }
    converted_model(ENGLISH)
    runs = {name: [] for name in (PEER, *BUILT_IN)}
    for number in range(ROUNDS):
        for name, rounds in runs.items():
            rounds.append(in_new_process(run_encoder, name, number, workloads))
    report = summary(runs, workloads)
    with tempfile.TemporaryDirectory() as cache:
        report |= in_new_process(first_start, cache)
    show(report | agreement(workloads["chat"][:1000]), options.json)


if __name__ == "__main__":
    main()
