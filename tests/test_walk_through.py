"""The walk-through in docs/training.md, run as it is written, on model-written comments."""

import re
import shlex
from pathlib import Path

import simcord
from made_up import SUBJECTS, sentences
from world import World, query

from s2v import Sentence2Vec
from s2v.config import load_config
from s2v.search.encode_queue import EncodeQueue
from s2v_bot import create_bot
from s2v_bot.cli import main

PAGE = (Path(__file__).parent.parent / "docs" / "training.md").read_text("utf-8")
WALK_THROUGH = PAGE.split("\n## ")[1]


async def test_from_a_csv_of_comments_to_the_bot_on_the_new_model(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rows = [f"{number},{text}\n" for number, (_, text) in enumerate(sentences(2000))]
    (tmp_path / "comments.csv").write_text("번호,댓글\n" + "".join(rows), "cp949")
    config = tmp_path / "config.toml"
    config.write_text(re.search(r"```toml\n(.*?)```", WALK_THROUGH, re.DOTALL)[1])
    *commands, last = re.findall(r"^s2v (.*)$", WALK_THROUGH, re.MULTILINE)
    printed = []
    for command in commands:
        main(shlex.split(command))
        printed.append(capfd.readouterr().out.split())
    _, nearest, bundled, own = printed
    assert nearest[1] in SUBJECTS["home"]
    assert bundled[0] != own[0]

    assert last == "run"  # which would connect to Discord, so simcord stands in
    async with simcord.run(create_bot(config)) as env:
        world = World(env, config)
        await world.index()
        message = await world.alice.send(world.general, "아파트 전세 대출 궁금해요")
        assert await world.search(world.bob, "아파트 전세 대출 질문") == [message.id]
    fingerprint = EncodeQueue(Sentence2Vec("light", words="my-words")).fingerprint
    assert query(load_config(config), "SELECT model FROM texts") == [(fingerprint,)]
