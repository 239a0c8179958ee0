"""Search one large server through the bot's archive, beside a numpy scan and bm25s.

    python -m benchmarks.search --data DIR --messages 1000000 --json

A search is timed from the typed text to ten rows read from the encrypted store. Like the scan, it
is given the text's vector. No score is too low to count, which is the hardest case. Sentences are
corpus lines that are not stored, and keywords are from lines that are.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.large_server import (
    CHANNELS,
    GUILD,
    QUERIES,
    fill,
    keyword_queries,
    message,
    opened,
    read_texts,
)
from benchmarks.measuring import in_new_process, megabytes, milliseconds, show, timed, timed_async
from benchmarks.searching import search
from s2v import Sentence2Vec
from s2v.config import load_config
from s2v.search import stored_vectors
from s2v.search.encode_queue import EncodeQueue
from s2v.search.fusion import fusion_for
from s2v.search.keywords.words import parts_of
from s2v.search.score_scale import scale_for

TURN = 30
FILTERED = (1, 7, 40)
EVERYWHERE = frozenset(CHANNELS)


class Exhaustive:
    """Every row of the index with its stored vector as float32, in the index's order."""

    async def read(self, app):
        entries = []
        for table in (app.tables.messages, app.tables.segments):
            entries += [entry[:6] async for page in table.entries(GUILD) for entry in page]
        _, self.ids, self.channels, _, _, text_ids = np.array(entries).T
        self.vectors = np.zeros((len(entries), app.encode_queue.model.dimensions), np.float32)
        for start in range(0, len(entries), 2000):
            page = text_ids[start : start + 2000].tolist()
            stored = await app.tables.messages.vectors(page)
            self.vectors[start : start + 2000] = stored_vectors.unpack(
                [stored[id] for id in page], self.vectors.shape[1]
            )
        self.languages = scale_for(app.encode_queue.model).languages_of(self.vectors)
        return self

    def scan(self, vector):
        return np.argpartition(self.vectors @ vector, -10)[-10:]

    def tenth_score(self, index, readings, channels):
        """Return the score that a message needs to be among the true best ten."""
        rows = np.flatnonzero(np.isin(self.channels, list(channels)))
        scores = np.full(len(rows), -1, np.float32)
        with index.lexicon(channels) as lexicon:
            for reading in readings:
                boosts, _ = reading.boosts(lexicon.index, rows)
                cosines = (self.vectors @ reading.query.vector)[rows]
                if self.languages is not None:
                    cosines *= reading.query.gains(self.languages[rows])
                scores = np.maximum(scores, boosts.scores(cosines))
        best = np.argsort(-scores)[:200]
        by_message = dict(zip(self.ids[rows[best[::-1]]], scores[best[::-1]], strict=True))
        return sorted(by_message.values(), reverse=True)[:10][-1]


def by_words_alone(index, fusion, text):
    """Do what bm25s does: return the ten rows that a query's words score highest."""
    with index.lexicon(EVERYWHERE) as lexicon:
        query = lexicon.query(parts_of(text))
        rows = lexicon.with_any(query.leading_terms)
        boosts = fusion.boosts(query.evidence(lexicon.index, rows), is_short=query.is_short)
    return rows[np.argpartition(boosts.lifts, -10)[-10:]] if len(rows) > 10 else rows


async def take_turns(app, exhaustive, bm25, sentences, keywords):
    """Time each method a few queries at a time, so that a busy moment slows them alike.

    Return the times, and for a few of the searches the share of the true ten that was found.
    """
    times = defaultdict(list)
    recalls = defaultdict(list)
    index = await app.indexes.get(GUILD)
    fusion = fusion_for(app.encode_queue.model)
    for start in range(0, len(sentences), TURN):
        turn = slice(start, start + TURN)
        for vector in app.encode_queue.model.encode(sentences[turn]):
            times["scan"].append(timed(exhaustive.scan, vector)[0])
        await asyncio.sleep(0.2)  # until numpy's threads stop spinning
        for text in keywords[turn]:
            times["words alone"].append(timed(by_words_alone, index, fusion, text)[0])
        for name, retrieve in bm25.items():
            times[name] += [timed(retrieve, text)[0] for text in keywords[turn]]

        searches = [("keywords", keywords, EVERYWHERE), ("sentences", sentences, EVERYWHERE)]
        searches += [(channel, sentences, frozenset([channel])) for channel in FILTERED]
        to_check = []
        for name, texts, channels in searches:
            for number, text in enumerate(texts[turn]):
                seconds, (readings, matches) = await timed_async(search(app, GUILD, text, channels))
                times[name].append(seconds)
                if number % 3 == 0:
                    to_check.append((name, channels, readings, matches))
        for name, channels, readings, matches in to_check:
            if not readings[0].wording.phrases:  # the scan reads no texts
                needed = exhaustive.tenth_score(index, readings, channels) - 1e-5
                recalls[name].append(sum(match.score >= needed for match in matches) / 10)
    return times, {name: round(float(np.mean(each)), 3) for name, each in recalls.items()}


async def measure(config, texts, sentences):
    from benchmarks import peers  # not at the top, where `start_up` would count its memory

    keywords = keyword_queries(texts)[: len(sentences)]
    bm25 = peers.bm25_retrievers(texts)
    async with opened(replace(config, min_score=-1)) as app:
        model = app.encode_queue.model
        model.encode = peers.remembering(model.encode)
        model.encode(sentences + keywords)
        exhaustive = await Exhaustive().read(app)
        await search(app, GUILD, "load the index", EVERYWHERE)
        times, recalls = await take_turns(app, exhaustive, bm25, sentences, keywords)
        report = {
            "p50_ms": milliseconds(times["sentences"]),
            "p95_ms": milliseconds(times["sentences"], 95),
            "baseline_p50_ms": milliseconds(times["scan"]),
            "speedup": round(milliseconds(times["scan"]) / milliseconds(times["sentences"]), 1),
            "recall_at_10": recalls["sentences"],
            "keywords_recall_at_10": recalls["keywords"],
        }
        for name in ("keywords", "words alone", *bm25):
            report[f"{name}_p50_ms"] = milliseconds(times[name])
            report[f"{name}_p95_ms"] = milliseconds(times[name], 95)
        for channel in FILTERED:
            name = f"channel_of_{100 * np.mean(exhaustive.channels == channel):.1f}%"
            report[f"{name}_p50_ms"] = milliseconds(times[channel])
            report[f"{name}_recall_at_10"] = recalls[channel]

        del model.encode  # so that adding a message includes encoding it
        new = [message(app, n, 1, text) for n, text in enumerate(sentences, start=len(texts))]
        added = [(await timed_async(app.writer.store(GUILD, [each])))[0] for each in new]
        deleted = [(await timed_async(app.eraser.delete([each.id])))[0] for each in new]
        report |= {"add_p50_ms": milliseconds(added), "delete_p50_ms": milliseconds(deleted)}
        report["add_most_ms"] = milliseconds(added, 100)
    return report | {"baseline_mb": round(exhaustive.vectors.nbytes / 1e6)}


def start_up(config, text):
    """Do as a restarted bot would, and return when the first answer came, and the memory."""
    import s2v_bot.standalone  # noqa: F401  (with discord.py, which a real start waits for too)

    async def first_answer():
        async with opened(config) as app:
            await app.encode_queue.query(text)
            before = megabytes()
            await search(app, GUILD, text, EVERYWHERE)
            return time.time(), megabytes() - before, megabytes()

    return asyncio.run(first_answer())


def run(folder, options):
    (folder / "config.toml").write_text(f"model = {json.dumps(options.model)}")
    config = load_config(folder / "config.toml")
    texts, sentences, real = read_texts(options.data, options.messages)
    asyncio.run(fill(config, texts))
    began = time.time()
    answered, index_mb, process_mb = in_new_process(start_up, config, sentences[0])
    return {
        "messages": options.messages,
        "real_lines": real,
        "model": options.model,
        **asyncio.run(measure(config, texts, sentences[: options.queries])),
        "first_answer_s": round(answered - began, 1),
        "index_mb": index_mb,
        "process_mb": process_mb,
        "store_mb": round(config.database.stat().st_size / 1e6),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument(
        "--queries", type=int, default=QUERIES, help=f"of each kind; at most {QUERIES}"
    )
    parser.add_argument("--model", default="light")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the store here, and reuse it"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fingerprint = EncodeQueue(Sentence2Vec(options.model)).fingerprint
        folder = (options.keep or Path(scratch)) / f"{fingerprint}-{options.messages}"
        folder.mkdir(parents=True, exist_ok=True)
        show(run(folder, options), options.json)


if __name__ == "__main__":
    main()
