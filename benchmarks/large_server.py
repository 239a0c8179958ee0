"""A server of real lines in an encrypted store, for the benchmarks of search."""

import asyncio
import random
from contextlib import asynccontextmanager

from tqdm import tqdm

from benchmarks.lines import SHARES, read_source
from s2v.app import App
from s2v.records.ids import IDS_A_MILLISECOND
from s2v.records.message import Message, Place
from s2v.search.keywords.words import parts_of
from s2v.search.ranking import repeat_key
from s2v.text.folding import fold

GUILD = 1
QUERIES = 300
CHANNELS = range(1, 41)
"""Channel n holds 1/n as many messages as the first, which has 23% of them."""
_MEMBERS = 5000
_PAGE = 2000
_IDS_A_MESSAGE = 1000 * IDS_A_MILLISECOND


def read_texts(data, count):
    """Return texts that are no repeats of each other, more as queries, and how many are real."""
    rng = random.Random(0)
    lines = [line for name in SHARES for line in read_source(data, name)]
    rng.shuffle(lines)
    distinct = {}
    for line in lines:
        if len(distinct) < count + QUERIES and fold(line):
            distinct.setdefault(repeat_key(line), line)
    real = list(distinct.values())[QUERIES:]
    while len(distinct) < count + QUERIES:
        joined = " ".join(rng.sample(real, 2))
        distinct.setdefault(repeat_key(joined), joined)
    texts = list(distinct.values())
    return texts[QUERIES:], texts[:QUERIES], len(real)


def keyword_queries(texts):
    """Return queries of one to three words, common or rare, each from one of the texts."""
    rng = random.Random(0)
    queries = []
    while len(queries) < QUERIES:
        words = [part.core for part in parts_of(rng.choice(texts)) if part.core.isalnum()]
        words = [word for word in words if len(word.encode()) > 3]
        count = 1 + len(queries) % 3
        if len(words) >= count:
            queries.append(" ".join(rng.sample(words, count)))
    return queries


@asynccontextmanager
async def opened(config):
    async with await App.open(config) as app:
        await app.database.claim(1)
        yield app


def message(app, number, channel, text):
    """Return the message with a number from 0. They come a second apart, so none is in a burst."""
    place = Place(GUILD, channel, channel)
    id = (number + 1) * _IDS_A_MESSAGE
    return Message(id, place, 1 + number % _MEMBERS, "member", text, app.freshness.now())


async def fill(config, texts):
    """Store the texts, unless that was done before."""
    channels = random.Random(0).choices(CHANNELS, [1 / n for n in CHANNELS], k=len(texts))
    starts = iter(tqdm(range(0, len(texts), _PAGE), "Storing", disable=None))
    async with opened(config) as app:

        async def add_pages():
            for start in starts:
                rows = range(start, min(start + _PAGE, len(texts)))
                page = [message(app, row, channels[row], texts[row]) for row in rows]
                await app.writer.store(GUILD, page)

        if not await app.tables.messages.get(len(texts) * _IDS_A_MESSAGE):
            await asyncio.gather(add_pages(), add_pages())
