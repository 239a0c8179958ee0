"""The walk-through in docs/training.md, run as it is written, on the comments that ship."""

import re
import shlex
import shutil
from pathlib import Path

import simcord
from world import World, query

from s2v import Sentence2Vec
from s2v.config import load_config
from s2v.search.encode_queue import EncodeQueue
from s2v_bot import create_bot
from s2v_bot.cli import main

CLONE = Path(__file__).parent.parent
PAGE = (CLONE / "docs" / "training.md").read_text("utf-8")
WALK_THROUGH = PAGE.split("\n## ")[1]


async def test_from_a_csv_of_comments_to_the_bot_on_the_new_model(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CLONE / "examples", tmp_path / "examples")
    config = tmp_path / "config.toml"
    config.write_text(re.search(r"```toml\n(.*?)```", WALK_THROUGH, re.DOTALL)[1])
    *commands, last = re.findall(r"^s2v (.*)$", WALK_THROUGH, re.MULTILINE)
    printed = []
    for command in commands:
        main(shlex.split(command))
        printed.append(capfd.readouterr().out.split())
    _, nearest, bundled, own = printed
    assert nearest[1] == "보스"
    assert float(own[0]) > float(bundled[0]) + 0.05

    assert last == "run"  # which would connect to Discord, so simcord stands in
    async with simcord.run(create_bot(config)) as env:
        world = World(env, config)
        await world.index()
        message = await world.alice.send(world.general, "펜리르 공략 궁금해요")
        assert await world.search(world.bob, "보스 공략 질문") == [message.id]
    fingerprint = EncodeQueue(Sentence2Vec("light", words="my-words")).fingerprint
    assert query(load_config(config), "SELECT model FROM texts") == [(fingerprint,)]
