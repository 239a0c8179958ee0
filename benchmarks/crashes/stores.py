"""Fill a store with made-up messages, and check that one is whole."""

import random
import shutil

import numpy as np

from s2v.config import load_config
from s2v.models.blend.whitened import EVERYDAY
from s2v.records.message import Message, Place
from s2v.records.search import Scope
from s2v.search import stored_vectors

APPLICATION_ID = 1
GUILD_ID = 1
PLACE = Place(GUILD_ID, 10, 10)
FILLED = 1500
"""The first messages of every store have the ids from 1 to this."""

_AUTHORS = 40
_MESSAGES_SEARCHED = 20
_LINES = EVERYDAY.read_text("utf-8").splitlines()


def text_of(id, version=0):
    first = _LINES[id % len(_LINES)]
    second = _LINES[(id // len(_LINES) + version) % len(_LINES)]
    return f"{first} {second}"


def author_of(id):
    return 1 + id % _AUTHORS


def first_texts():
    return {id: text_of(id) for id in range(1, FILLED + 1)}


def new_config(folder):
    """Make a folder with a config, which will also hold the key and the data."""
    folder.mkdir()
    (folder / "config.toml").write_text('model = "light"\n')
    return load_config(folder / "config.toml")


def fresh_copy(folder):
    """Return the config of a new copy of such a folder, in place of the last copy."""
    copy = folder.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder, copy)
    return load_config(copy / "config.toml")


async def store(app, texts, progress=()):
    """Store texts, which are given by their messages' ids."""
    read_at = app.freshness.now()
    messages = [Message(id, PLACE, author_of(id), "", text, read_at) for id, text in texts.items()]
    await app.writer.store(GUILD_ID, messages, progress)


async def checked_texts(database):
    """Return the stored texts by id, after checking that the database is sound."""
    assert await database.problems() == []
    unused = await database.read(
        "SELECT 1 FROM texts WHERE id NOT IN (SELECT text_id FROM messages)"
    )
    assert not unused, "a vector has outlived its message"
    bare = await database.read("SELECT 1 FROM texts WHERE id NOT IN (SELECT text_id FROM vectors)")
    assert not bare, "a text has no vector"
    return dict(await database.read("SELECT id, text FROM messages"))


async def check_search(app, texts):
    """Check that the index lists each message, and that a sample is found by its own vector."""
    entries = [entry async for page in app.tables.messages.entries(GUILD_ID) for entry in page]
    # A burst of one author's messages has a negative key.
    text_ids = {id: text_id for key, id, _, _, _, text_id, *_ in entries if key > 0}
    assert text_ids.keys() == texts.keys()
    for id in random.Random(0).sample(sorted(texts), min(_MESSAGES_SEARCHED, len(texts))):
        vector = await app.encode_queue.query(texts[id])
        packed = await app.tables.messages.vectors([text_ids[id]])
        (kept,) = stored_vectors.unpack([packed[text_ids[id]]], len(vector))
        assert np.allclose(kept, vector, atol=1e-3), "a message has another text's vector"
        results = await app.search.nearest(GUILD_ID, vector, Scope(frozenset([PLACE.id])), 1)
        assert results.matches[0].score > 0.999
        assert not results.partial
