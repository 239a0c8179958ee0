"""Backfill real lines in simcord and search by every route while new messages arrive.

    python -m benchmarks.end_to_end --data DIR [--messages 20000] [--model light]

The peer for the backfill is the model alone on the same lines, and the peer for search and
memory is a float32 scan of the same vectors, both in this run.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
import time
from pathlib import Path

import discord
import numpy as np
import simcord

from benchmarks.lines import SHARES, read_source
from benchmarks.measuring import in_new_process, megabytes, milliseconds
from benchmarks.searching import search
from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import load_config
from s2v.records.search import MIN_SCORE
from s2v.search.ranking import repeat_key
from s2v_bot import create_bot

QUERIES = 60
ROUTES = ("slash", "prefix", "menu")


def read_lines(data, count):
    """Return the history of each channel, and lines that are held back as new messages."""
    rng, history, held_back = random.Random(0), {}, []
    for name, share in SHARES.items():
        lines = read_source(data, name)
        lines = rng.sample(lines, min(len(lines), int(count * share) + 1000))
        history[name], held_back = lines[1000:], held_back + lines[:1000]
    held_back = [line for line in held_back if line[0].isalpha() and len(line) < 200]
    rng.shuffle(held_back)
    return history, held_back


def percentiles(seconds):
    return {f"p{p}": milliseconds(seconds, p) for p in (50, 95, 99)}


class Server:
    def __init__(self, env, history):
        self.env, self.guild = env, env.create_guild()
        manage = self.guild.create_role("staff", permissions=discord.Permissions(manage_guild=True))
        self.manager = self.guild.add_member(env.create_user("manager"), roles=[manage])
        self.members = [self.guild.add_member(env.create_user(f"member{n}")) for n in range(200)]
        self.lobby = self.guild.create_text_channel("lobby")
        self.rng, self.texts = random.Random(0), {}
        for name, lines in history.items():
            channel = self.guild.create_text_channel(name)
            for line in lines:
                self.post(channel, line, broadcast=False)

    def post(self, channel, text, **options):
        author = self.rng.choice(self.members)
        message = self.env.backend.create_message(channel.id, author.id, text, **options)
        self.texts[message.id] = text
        return message

    def start_indexing(self):
        self.env.backend.create_message(self.lobby.id, self.manager.id, "!s2v index on")

    def newest_reply(self):
        messages = self.env.backend.messages[self.lobby.id].values()
        return next(m for m in reversed(messages) if m.author_id == self.env.backend.bot_user.id)

    async def ask(self, route, message):
        """Search for a message. Return the seconds until the bot showed results, and them."""
        member, before = self.rng.choice(self.members), len(self.env.http_requests)
        target = next(m for m in self.lobby.history() if m.id == message.id)
        if route == "slash":
            action = member.slash(self.lobby, "similar", text=target.jump_url, count=10)
        elif route == "menu":
            action = member.context_menu(self.lobby, "Find similar", target)
        else:
            action = member.send(self.lobby, "!similar count:10", reply_to=target)
        began = time.perf_counter()
        # An actor waits until the bot is idle, which during a backfill is too long to wait.
        task = asyncio.create_task(action)
        while not (sent := self._answer_since(before)):  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        seconds = time.perf_counter() - began
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        description = sent["embeds"][0]["description"] if sent.get("embeds") else ""
        return seconds, [int(id) for id in re.findall(r"/channels/\d+/\d+/(\d+)\)", description)]

    def _answer_since(self, position):
        for request in self.env.http_requests[position:]:
            is_reply = request.method == "POST" and request.path.endswith("/messages")
            if is_reply or request.path.endswith("@original"):
                return request.json
        return None


async def watch_loop(lags):
    while True:
        began = time.perf_counter()
        await asyncio.sleep(0.01)
        lags.append(time.perf_counter() - began - 0.01)


async def run(config, history, held_back):
    report = {}
    async with simcord.run(create_bot(config), settle_timeout=3600) as env:
        server = Server(env, history)
        await env.settle()
        server.start_indexing()
        began, lags, busy = time.perf_counter(), [], []
        watcher = asyncio.create_task(watch_loop(lags))
        await asyncio.sleep(0.5)
        progress = server.newest_reply()
        while "History is read" not in progress.content:
            *_, message = (server.post(server.lobby, held_back.pop()) for _ in range(3))
            seconds, found = await server.ask(ROUTES[len(busy) % 3], message)
            assert message.id not in found
            busy.append(seconds)
            await asyncio.sleep(0.5)
        report["backfill_per_s"] = round(len(server.texts) / (time.perf_counter() - began))
        watcher.cancel()
        await env.settle()
        report["answer"] = progress.content.splitlines()[-1]
        report["loop_lag_ms_during_backfill"] = percentiles(lags)
        report["searches_during_backfill"] = len(busy)
        report["search_ms_during_backfill"] = percentiles(busy)

        asked = [server.post(server.lobby, held_back.pop()) for _ in range(QUERIES)]
        await env.settle()
        answers = {}
        for route in ROUTES:
            times = []
            for message in asked:
                seconds, answers[route, message.id] = await server.ask(route, message)
                times.append(seconds)
                await env.settle()
            report[f"{route}_ms"] = percentiles(times)
        report["megabytes_with_simulator"] = megabytes()
    return report, server, answers


def compare_with_scan(model, texts, answers):
    """Encode everything again without the bot, and compare its answers with a scan by cosine."""
    stored = {id: text for id, text in texts.items() if not re.match(r"![^\W\d_]", text)}
    ids, began = list(stored), time.perf_counter()
    vectors = model.encode(stored.values())
    rate = len(ids) / (time.perf_counter() - began)
    times, hits, expected = [], 0, 0
    for (route, id), found in answers.items():
        began = time.perf_counter()
        scores = vectors @ model.get_vector(texts[id])
        best = [ids[row] for row in np.argsort(-scores)[:500] if scores[row] >= MIN_SCORE]
        times.append(time.perf_counter() - began)
        keys = list(dict.fromkeys(repeat_key(texts[each]) for each in best if each != id))
        keys = keys[: 5 if route == "menu" else 10]
        hits += len({repeat_key(texts[each]) for each in found}.intersection(keys))
        expected += len(keys)
    return {
        "model_alone_per_s": round(rate),
        "encode_and_scan_ms": percentiles(times),
        "scan_matches": expected,
        "share_of_them_shown": round(hits / expected, 3),
    }


def archive_memory(config, guild_id, access_channel_ids, queries):
    """Open the store as a restarted bot would, and search it."""

    async def search_all():
        app = await App.open(load_config(config))
        for text in queries:
            await search(app, guild_id, text, access_channel_ids)
        used = megabytes()
        await app.close()
        return used

    return asyncio.run(search_all())


def scan_memory(name, rows, queries):
    """Hold as many float32 vectors, and scan them."""
    model = Sentence2Vec(name)
    vectors = np.ones((rows, model.dimensions), np.float32)
    for text in queries:
        (vectors @ model.get_vector(text)).argmax()
    return megabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    history, held_back = read_lines(options.data, options.messages)
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "config.toml"
        config.write_text(f"model = {json.dumps(options.model)}")
        report, server, answers = asyncio.run(run(config, history, held_back))
        texts, queries = server.texts, held_back[:QUERIES]
        access_channel_ids = frozenset(channel.id for channel in server.guild.channels.values())
        report["megabytes"] = in_new_process(
            archive_memory, config, server.guild.id, access_channel_ids, queries
        )
        report["scan_megabytes"] = in_new_process(scan_memory, options.model, len(texts), queries)
        size = sum(path.stat().st_size for path in (config.parent / "s2v-data").iterdir())
    report["store_bytes_a_message"] = round(size / len(texts))
    report |= compare_with_scan(Sentence2Vec(options.model), texts, answers)
    report["backfill_to_model_alone"] = round(
        report["backfill_per_s"] / report["model_alone_per_s"], 2
    )
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
