"""Flood the real bot in simcord, and group many posts beside a comparison of all pairs.

    python -m benchmarks.review_load --data DIR [--model light] [--json]

The flood is 1,000 messages in ten seconds from newcomers: disguised copies of three texts, and
every fifth one an ordinary line. It is run again with a picture, altered each time, in place of one
text, after enough long posts to fill the day's window. Linux only.
"""

import argparse
import asyncio
import io
import json
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import simcord
from PIL import Image

from benchmarks.disguising import disguised
from benchmarks.end_to_end import Server, watch_loop
from benchmarks.lines import mixed_lines, read_source
from benchmarks.measuring import (
    in_new_process,
    megabytes,
    milliseconds,
    peak_megabytes,
    show,
    timed,
)
from benchmarks.raids import KOREAN_TEXTS
from s2v import Sentence2Vec
from s2v.records.case import SLOW_WINDOW
from s2v.review.patterns import MAX_SLOW_POSTS
from s2v.search.groups import MIN_SCORE, find_groups
from s2v.search.meanings import codes_of
from s2v.text.folding import fold
from s2v_bot import create_bot

FLOOD = 1000
SECONDS = 10
RAIDS = 3
NEWCOMERS = 500
YEAR_SECONDS = 365 * 86_400


def altered_pictures(count, rng):
    """Return JPEG files of one picture, each cropped, resized and compressed in its own way."""
    width, height = 720, 960
    original = Image.frombytes("RGB", (12, 16), rng.randbytes(576)).resize((width, height))
    files = []
    for _ in range(count):
        left, top, right, bottom = (rng.uniform(0, 0.03) for _ in range(4))
        box = (width * left, height * top, width * (1 - right), height * (1 - bottom))
        scale = rng.uniform(0.6, 1)
        picture = original.resize((round(width * scale), round(height * scale)), box=box)
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=rng.randint(60, 90))
        files.append(file.getvalue())
    return files


async def flood(config, lines, earlier_posts=(), with_pictures=False):
    rng = random.Random(0)
    pictures = altered_pictures(FLOOD // RAIDS if with_pictures else 0, rng)
    async with simcord.run(create_bot(config), settle_timeout=600) as env:
        _pace_in_real_time(sys.modules["s2v_cogs.posts.updater"])
        server = Server(env, {})
        log = server.guild.create_text_channel("log")
        for command in ("index on", f"review on {log.mention}"):
            await server.manager.send(server.lobby, f"!s2v {command}")
        env.backend.advance_clock(YEAR_SECONDS)
        server.members = [
            server.guild.add_member(env.create_user(f"new{n}")) for n in range(NEWCOMERS)
        ]
        archive = server.guild.create_text_channel("archive")
        before = megabytes()
        for number, text in enumerate(earlier_posts):
            server.post(archive, text)
            env.backend.advance_clock(SLOW_WINDOW / len(earlier_posts))
            if number % 100 == 0:
                await env.settle()
        await env.settle()
        earlier_cases = len(log.history())
        lags, writes, sent = [], [], [[] for _ in range(RAIDS)]
        watchers = [watch_loop(lags), _watch_log(env, log, writes)]
        tasks = [asyncio.create_task(watcher) for watcher in watchers]
        began = time.perf_counter()
        for number in range(FLOOD):
            await asyncio.sleep(max(0, began + number * SECONDS / FLOOD - time.perf_counter()))
            text = lines[number]
            if number % 5:
                text = disguised(KOREAN_TEXTS[number % RAIDS], rng)
                sent[number % RAIDS].append(time.perf_counter())
            if number % 5 and number % RAIDS == 0 and with_pictures:
                files = env.backend.store_attachments(server.lobby.id, [("a.jpg", pictures.pop())])
                server.post(server.lobby, "", attachments=files)
            else:
                server.post(server.lobby, text)
        await env.settle()
        await asyncio.sleep(0.1)
        for task in tasks:
            task.cancel()
        status = await server.manager.slash(server.lobby, "s2v status")
        stored = re.search(rf"{server.lobby.id}> · ([\d,]+)", status.response.content)[1]
    counts = {case: count for _, case, count in writes}
    times = [at for at, _, _ in writes]
    # Cases are numbered in the order that their raids began.
    order = sorted(sent, key=lambda times: times[2])
    waits = [
        min(at for at, each, count in writes if each == case and count > position) - sent_at
        for case in counts
        for position, sent_at in enumerate(order[case - earlier_cases - 1][: counts[case]])
    ]
    return {
        "stored": int(stored.replace(",", "")),
        "cases": len(counts),
        "copies_in_cases": f"{sum(counts.values())} of {sum(map(len, sent))}",
        "longest_until_in_log_s": round(max(waits), 1),
        "most_writes_in_5_s": max(sum(0 <= b - a < 5 for b in times) for a in times),
        "loop_lag_p99_ms": milliseconds(lags, 99),
        "memory_growth_mb": megabytes() - before,
    }


def _pace_in_real_time(updater):
    """simcord's clock stands still while the bot is busy, so the log's pauses would never end."""
    updater.time = SimpleNamespace(monotonic=time.perf_counter)
    updater.asyncio = SimpleNamespace(sleep=lambda seconds: asyncio.to_thread(time.sleep, seconds))


async def _watch_log(env, log, writes):
    position = len(env.http_requests)
    while True:
        await asyncio.sleep(0.02)
        requests, position = env.http_requests[position:], len(env.http_requests)
        for request in requests:
            if request.path.startswith(f"/channels/{log.id}/messages") and request.json:
                card = request.json["embeds"][0]
                numbers = re.findall(r"\d+", card["title"] + " " + card["footer"]["text"])
                writes.append((time.perf_counter(), *map(int, numbers)))


def run_flood(data, model, is_worst_case):
    lines = [line for line in mixed_lines(data, 2 * FLOOD) if line[0].isalpha() and fold(line)]
    long_lines = [line for line in read_source(data, "nsmc")[::10] if len(line) > 60]
    earlier_posts = long_lines[: 2 * MAX_SLOW_POSTS] if is_worst_case else ()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "config.toml"
        config.write_text(f"model = {json.dumps(model)}")
        return asyncio.run(flood(config, lines, earlier_posts, with_pictures=is_worst_case))


def grouping(data, count):
    texts, model = mixed_lines(data, count * 2)[:count], Sentence2Vec("light")
    codes, before = codes_of(model, texts), megabytes()
    seconds, groups = timed(find_groups, texts, codes, model, MIN_SCORE)
    report = {"s": round(seconds, 1), "mb": peak_megabytes() - before, "groups": len(groups)}
    if count <= 20_000:
        vectors, before = model.encode(texts), megabytes()
        seconds, scores = timed(np.matmul, vectors, vectors.T)
        report |= {"all_pairs_s": round(seconds, 1), "all_pairs_mb": peak_megabytes() - before}
        np.fill_diagonal(scores, 0)
        grouped = {position for group in groups for position, _ in group.members}
        clear = np.flatnonzero(scores.max(axis=1) >= MIN_SCORE + 0.1)
        report["clear_matches_grouped"] = round(np.isin(clear, list(grouped)).mean(), 3)
    return {f"groups_{count}_{key}": value for key, value in report.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="default", help="for the flood")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    report = {
        "flood": in_new_process(run_flood, options.data, options.model, False),
        "flood with pictures, after a full day": in_new_process(
            run_flood, options.data, options.model, True
        ),
    }
    for count in (20_000, 100_000):
        report |= in_new_process(grouping, options.data, count)
    show(report, options.json)


if __name__ == "__main__":
    main()
