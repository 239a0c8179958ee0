import random
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

from s2v.models.blend.whitened import EVERYDAY
from s2v.models.vectors import unit
from s2v.records.search import Scope
from s2v.search.quantize import BinaryQuantizer
from s2v.search.server_index import ServerIndex
from s2v.search.stored_vectors import pack, unpack


class Entry(NamedTuple):
    seq: int
    message_id: int
    channel_id: int
    access_channel_id: int
    author_id: int
    text_id: int
    code: bytes | None
    terms: bytes = b""
    asks: int = 0


@pytest.fixture
def helper():
    with ThreadPoolExecutor(1) as pool:
        yield pool


@pytest.mark.parametrize("sample", [16_000, 40])
@pytest.mark.parametrize("seed", range(10))
def test_the_shortlist_is_the_nearest_distinct_texts_in_scope_after_any_changes(
    seed, sample, monkeypatch, helper
):
    monkeypatch.setattr("s2v.search.quantize._BLOCK_CODES", sample)
    monkeypatch.setattr("s2v.search.vector_index._SAMPLE_ROWS", sample)
    rng, quantizer = random.Random(seed), BinaryQuantizer(128)
    index, codes, entries = ServerIndex(quantizer.size, helper), {}, {}
    for seq in range(1, 900):
        in_use = [entry.text_id for entry in entries.values()]
        if entries and rng.random() < 0.25:
            index.remove([entries.pop(rng.choice(list(entries))).seq])
            continue
        if in_use and rng.random() < 0.5:
            text_id = rng.choice(in_use)
        else:
            text_id, codes[seq] = seq, rng.randbytes(16) if rng.random() < 0.9 else None
        place = rng.randrange(6)
        where = (seq, rng.randrange(1, 10**9), place, place // 2, rng.randrange(3))
        if entries and rng.random() < 0.2:
            where = rng.choice(list(entries.values()))[:5]
        entries[where[0]] = Entry(*where, text_id, codes[text_id])
        index.put([entries[where[0]]])
    assert index.stale == sum(entry.code is None for entry in entries.values())

    for _ in range(30):
        scope = Scope(
            frozenset(rng.sample(range(3), rng.randrange(4))),
            rng.choice([None, None, 1, 4]),
            rng.choice([None, 0, 1]),
            rng.choice([0, 10**8]),
            frozenset(entry.message_id for entry in rng.sample(list(entries.values()), 5)),
        )
        copies = {}
        for entry in sorted(entries.values(), key=lambda entry: entry.message_id):
            if (
                entry.code
                and entry.access_channel_id in scope.access_channel_ids
                and scope.thread_id in (None, entry.channel_id)
                and scope.author_id in (None, entry.author_id)
                and entry.message_id > scope.after_id
                and entry.message_id not in scope.without_ids
            ):
                copies.setdefault(entry.text_id, []).append(entry.seq)
        query = quantizer.query(unit(np.array([rng.gauss() for _ in range(128)])))
        code = int.from_bytes(query.code.tobytes())
        distance = {id: (code ^ int.from_bytes(codes[id])).bit_count() for id in copies}
        found = index.shortlist(query, scope, 8)
        assert len(found.text_ids) == min(8, len(copies))
        nearest = sorted(distance.values())[: len(found.text_ids)]
        assert sorted(distance[id] for id in found.text_ids) == nearest
        assert list(found.keys) == [copies[id][0] for id in found.text_ids]
        assert list(found.copies) == [len(copies[id]) for id in found.text_ids]
        assert list(found.upper_bounds) == sorted(found.upper_bounds, reverse=True)


def test_an_estimate_is_as_near_to_the_score_as_its_stated_error():
    quantizer, rng = BinaryQuantizer(300), np.random.default_rng(0)
    vector = unit(rng.normal(size=300))
    stored = unit(rng.normal(size=(2000, 300)) + vector * rng.uniform(0, 15, (2000, 1)))
    codes = np.frombuffer(b"".join(quantizer.encode(stored)), np.uint8).reshape(2000, -1)
    query = quantizer.query(vector)
    errors = query.estimates(codes) - stored @ vector
    assert abs(errors.mean()) < query.error / 4
    assert query.error / 2 < errors.std() < query.error * 1.05


def test_codes_keep_near_vectors_near_and_are_the_same_in_every_release():
    quantizer, rng = BinaryQuantizer(100), np.random.default_rng(0)
    vector, other = unit(rng.normal(size=(2, 100)))
    base, near, far = map(
        int.from_bytes, quantizer.encode(np.array([vector, vector + other / 4, other]))
    )
    assert (base ^ near).bit_count() < 20 < (base ^ far).bit_count()
    # Stored codes are useless if the rotation changes. If it must, raise the model's recipe.
    assert (
        quantizer.encode(np.ones((1, 100), np.float32))[0].hex()
        == "24f21ffc2231dc831213721b00000000"
    )


def test_storing_a_vector_barely_moves_its_scores(model):
    texts = EVERYDAY.read_text("utf-8").splitlines()[:100]
    vectors = model.encode(texts)
    stored = unpack(pack(vectors, texts), model.dimensions)
    assert np.abs((stored - vectors) @ vectors.T).max() < 0.0003
