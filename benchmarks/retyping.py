"""Seeded ways to make a labelled set look like Discord: careless typing, and long pastes."""

import random
import re
import unicodedata

_LOGS = [
    "[{time}] [Server thread/WARN]: Can't keep up! Running {n}ms or {m} ticks behind\n"
    "[{time}] [Server thread/ERROR]: Encountered an unexpected exception\n"
    "\tat net.game.server.Level.tick(Level.java:{m})\n",
    'Traceback (most recent call last):\n  File "/srv/app/worker.py", line {m}, in run\n'
    "    reply = session.get(url, timeout={m})\n"
    "ConnectionResetError: [Errno 104] Connection reset by peer\n",
    "Reading package lists... Done\nBuilding dependency tree\n"
    "Get:{m} file:/srv/mirror stable/main amd64 libfoo{m} amd64 2.{m}-1 [{n} kB]\n"
    "dpkg: error processing package libfoo{m} (--configure):\n",
    "2024-03-09 {time} [오류] 작업 {n} 실행에 실패했습니다 (코드 0x{n:08x})\n",
]
"""Model-written."""
_MESSAGE_CHARACTERS = 4000
_LAYOUTS = [
    "{q}\n```\n{log}\n```",
    "{q}\n{log}",
    "{log}\n{q}",
    "{log}\n\n{q}\n\n{log}",
    "{q} {log}",
]


def carelessly(text, rng):
    """Drop punctuation and some Korean spacing, miss one key, and trail off."""
    text = re.sub("[.,?!']", "", text.lower())
    text = re.sub("(?<=[가-힣]) (?=[가-힣])", lambda _: rng.choice([" ", ""]), text)
    keys = unicodedata.normalize("NFD", text)
    # A Korean slip loses a final consonant.
    spots = [m.start() for m in re.finditer("[\u11a8-\u11c2]|(?<=[a-z]{3})[a-z]", keys)]
    if spots:
        spot = rng.choice(spots)
        text = unicodedata.normalize("NFC", keys[:spot] + keys[spot + 1 :])
    korean = re.search("[가-힣]", text)
    return text + rng.choice(["", "ㅋㅋㅋ", " ㅠㅠ", "~"] if korean else ["", " lol", "??", "..."])


def with_log(question, rng):
    """Return 4,000 characters: the question, and a log before it, after it or around it."""
    template = rng.choice(_LOGS)
    layout = rng.choice(_LAYOUTS)
    log = "".join(
        template.format(time=f"14:{n:02}:07", n=rng.randrange(10**6), m=rng.randrange(900))
        for n in range(80)
    )
    room = (_MESSAGE_CHARACTERS - len(layout.format(q=question, log=""))) // layout.count("{log}")
    return layout.format(q=question, log=log[:room])


def retyped(records, role, retype, share=1.0):
    """Return the records, with a share of one role's texts changed."""
    rng = random.Random(0)
    changed = []
    for record in records:
        if record["role"] == role and rng.random() < share:
            record = record | {"text": retype(record["text"], rng)}
        changed.append(record)
    return changed
