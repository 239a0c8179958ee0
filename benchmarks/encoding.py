"""Time encoding beside sentence-transformers with the same transformer, and weigh each process.

    python -m benchmarks.encoding --data DIR [--json]

Each encoder runs in a new process, on lines that it has not seen. Linux only.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.lines import mixed_lines
from benchmarks.measuring import in_new_process, milliseconds, peak_megabytes, show, timed
from s2v import Sentence2Vec
from s2v.models.loading import load_model
from s2v.models.transformer.conversion import converted_model
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.vectors import unit
from s2v.records.model_names import BUILT_IN

ROUNDS = 3
BATCH_LINES = 2000
SINGLE_LINES = 200
WARM_UP_LINES = 50
PEER = "sentence_transformers"
PEER_BATCH_SIZES = (8, 16, 32)
"""One for each round. In batches, the peer's fastest round counts, and s2v's middle one."""


def published():
    """Load the peer. It is imported here, so that its libraries don't count in s2v's memory."""
    from benchmarks.peers import published_transformer

    return published_transformer()


def run_encoder(name, round_number, lines):
    """Return lines a second in a batch, milliseconds for one line, and peak megabytes."""
    if name == PEER:
        encode = partial(published().encode, batch_size=PEER_BATCH_SIZES[round_number])
    else:
        encode = Sentence2Vec(name).encode
    encode(lines[:WARM_UP_LINES])
    singles = [timed(encode, [line])[0] for line in lines[WARM_UP_LINES:-BATCH_LINES]]
    seconds, _ = timed(encode, lines[-BATCH_LINES:])
    return BATCH_LINES / seconds, milliseconds(singles), peak_megabytes()


def convert(cache):
    """Convert the transformer into an empty cache, and return the peak megabytes."""
    os.environ["S2V_CACHE"] = cache
    converted_model()
    return peak_megabytes()


def agreement(lines):
    """Return the lowest cosines between ways of encoding one line."""

    def lowest(a, b):
        matchable = np.any(a, axis=1)
        return round(float((unit(a) * unit(b)).sum(axis=1)[matchable].min()), 4)

    model = Sentence2Vec()
    peer = published()
    batched = model.encode(lines)
    alone = np.array([model.get_vector(line) for line in lines])
    return {
        "cosine_alone_to_batched": lowest(batched, alone),
        "cosine_to_float32": lowest(batched, in_float32(peer).encode(lines)),
        "transformer_cosine_to_float32": lowest(
            Int8Transformer(converted_model()).encode(lines), peer.encode(lines)
        ),
    }


def in_float32(peer):
    """Return the default blend, with the published network's token states in place of int8's."""
    blend = load_model("default").encoder
    network = blend.meaning.network

    def encode(texts):
        states = peer.encode(texts, output_value="token_embeddings")
        rows = zip(map(network.token_ids, texts), states, strict=True)
        return np.array([network.pool(ids, each.numpy()) for ids, each in rows])

    network.encode = encode
    return blend


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    lines = mixed_lines(options.data, WARM_UP_LINES + SINGLE_LINES + BATCH_LINES)
    converted_model()
    runs = {name: [] for name in (PEER, *BUILT_IN)}
    for number in range(ROUNDS):
        for name, rounds in runs.items():
            rounds.append(in_new_process(run_encoder, name, number, lines))
    report = {}
    for name, rounds in runs.items():
        rates, singles, peaks = zip(*rounds, strict=True)
        rate = max(rates) if name == PEER else np.median(rates)
        single = np.median(singles)
        report[f"{name}_per_s"] = round(rate)
        report[f"{name}_one_ms"] = float(single)
        report[f"{name}_peak_mb"] = min(peaks) if name == PEER else max(peaks)
        if name != PEER:
            report[f"{name}_batch_speedup"] = round(rate / report[f"{PEER}_per_s"], 1)
            report[f"{name}_one_speedup"] = round(report[f"{PEER}_one_ms"] / single, 1)
    with tempfile.TemporaryDirectory() as cache:
        report["conversion_peak_mb"] = in_new_process(convert, cache)
    show(report | agreement(lines[:1000]), options.json)


if __name__ == "__main__":
    main()
