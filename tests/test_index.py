import random

import numpy as np
import pytest

from s2v.index import Coder, Entry, Index
from s2v.records import Scope
from s2v.vectors import unit


@pytest.mark.parametrize("seed", range(10))
def test_the_shortlist_is_the_nearest_distinct_texts_in_scope_after_any_changes(seed):
    rng = random.Random(seed)
    index, codes, entries = Index(code_size=16), {}, {}
    for seq in range(1, 400):
        in_use = [entry.text_id for entry in entries.values()]
        if entries and rng.random() < 0.25:
            index.remove([entries.pop(rng.choice(list(entries))).seq])
            continue
        if in_use and rng.random() < 0.5:
            text_id = rng.choice(in_use)
        else:
            text_id, codes[seq] = seq, rng.randbytes(16)
            index.add_codes([(seq, codes[seq])])
        place = rng.randrange(6)
        entry = Entry(seq, rng.randrange(1, 10**9), place, place // 2, rng.randrange(3), text_id)
        if entries and rng.random() < 0.2:
            entry = rng.choice(list(entries.values()))._replace(text_id=text_id)
        entries[entry.seq] = entry
        index.put([entry])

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
                entry.gate_id in scope.gate_ids
                and scope.thread_id in (None, entry.channel_id)
                and scope.author_id in (None, entry.author_id)
                and entry.message_id > scope.after_id
                and entry.message_id not in scope.without_ids
            ):
                copies.setdefault(entry.text_id, []).append(entry.seq)
        code = rng.randbytes(16)
        distance = {
            id: (int.from_bytes(code) ^ int.from_bytes(codes[id])).bit_count() for id in copies
        }
        found = index.shortlist(code, scope, 8)
        assert sorted(distance[c.text_id] for c in found) == sorted(distance.values())[:8]
        assert all(
            (c.seq, c.copies) == (copies[c.text_id][0], len(copies[c.text_id])) for c in found
        )


def test_codes_keep_near_vectors_near_and_are_the_same_in_every_release():
    coder, rng = Coder(100), np.random.default_rng(0)
    vector, other = unit(rng.normal(size=(2, 100)))
    base, near, far = map(
        int.from_bytes, coder.encode(np.array([vector, vector + other / 4, other]))
    )
    assert (base ^ near).bit_count() < 20 < (base ^ far).bit_count()
    # Stored codes are useless if the rotation changes. If it must, raise the model's recipe.
    assert (
        coder.encode(np.ones((1, 100), np.float32))[0].hex() == "24f21ffc2231dc831213721b00000000"
    )
