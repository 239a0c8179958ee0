"""Grouping posts, in Discord and in a file, and replaying history."""

import csv
import io
import json
import random

import numpy as np
import pytest
from reviewing import SPAM
from world import OTHER, QUESTION, SAME, linked, shown

from s2v import Sentence2Vec
from s2v.files.spreadsheet import as_csv
from s2v.search import groups
from s2v.search.letter_grams import grams_of, grams_of_each, sketches_of
from s2v.search.meanings import codes_of
from s2v_bot.cli import main

pytestmark = pytest.mark.both_stores

DISGUISED = [SPAM, " ".join(SPAM[:40]) + SPAM[40:], SPAM.replace("e", "е", 6) + " x1"]
FORMULA = '=HYPERLINK("https://a.example","please open this sheet for me")'


def sheet(world, message):
    (file,) = message.attachments
    return list(csv.DictReader(io.StringIO(world.backend.cdn.get(file.url).decode("utf-8-sig"))))


def test_a_file_is_grouped_by_meaning_and_through_disguises(tmp_path, capsys):
    file = tmp_path / "posts.txt"
    file.write_text("\n".join([QUESTION, OTHER, *DISGUISED, SAME, "🎉", "😀"]), "utf-16")
    main(["groups", str(file), "--model", "light", "--json"])
    found = [{post["text"] for post in g["posts"]} for g in json.loads(capsys.readouterr().out)]
    assert found == [set(DISGUISED), {QUESTION, SAME}]
    main(["groups", str(file), "--model", "light", "--csv", "--top", "1"])
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_grouping_compares_few_pairs_and_does_not_drift(light, monkeypatch):
    rng, compared, overlap = random.Random(0), [], groups.overlap
    monkeypatch.setattr(groups, "overlap", lambda a, b: compared.append(len(b)) or overlap(a, b))
    words = ["".join(rng.choices("bcdfgjkmnpqtuvwxyz", k=6)) for _ in range(3000)]
    texts = [" ".join(rng.sample(words, 8)) for _ in range(1000)]
    texts += [f"{text} {rng.choice(words)}" for text in texts[:200]]
    chain = [" ".join(words[at : at + 10]) for at in range(40)]
    found = groups.find_groups(texts + chain, None, light, 0.7)
    members = [{position for position, _ in group.members} for group in found]
    assert all({n, 1000 + n} in members for n in range(200))
    assert max(map(len, members)) < 10
    assert sum(compared) < 2 * len(texts)


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_narrow_model_groups_by_its_exact_cosines(tmp_path, is_stored):
    """Three of the words' vectors are near one another. The rest are all at a cosine of 0.6."""
    words = [f"{first}{second}" for first in "bcdfgj" for second in "kmnpqtuv"]
    vectors = np.hstack([np.eye(len(words)) * 0.4**0.5, np.full((len(words), 1), 0.6**0.5)])
    vectors[1:3] = vectors[0] + 0.1 * vectors[1:3]
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True)]
    (tmp_path / "words.vec").write_text("\n".join(lines))
    model = Sentence2Vec(tmp_path / "words.vec")
    (group,) = groups.find_groups(words, codes_of(model, words) if is_stored else None, model, 0.7)
    assert {position for position, _ in group.members} == {0, 1, 2}


def test_texts_get_the_same_grams_and_sketches_together_as_alone():
    texts = ["", "abc", "abcd", "ㅇㅏㄴㄴㅕㅇ", "abababab", "xyz" * 500, SPAM] * 50
    together = grams_of_each(texts)
    assert [each.tolist() for each in together] == [grams_of(text).tolist() for text in texts]
    not_empty = [each for each in together if len(each)]
    assert sketches_of(not_empty).tolist() == [
        sketches_of([each])[0].tolist() for each in not_empty
    ]


@pytest.mark.parametrize("texts", [[], ["🎉"], [QUESTION], ["https://a.example/b"]])
def test_too_few_texts_make_no_group(light, texts):
    assert groups.find_groups(texts, None, light, 0.7) == []


@pytest.mark.parametrize(
    "cell", ["=1+1", "+1", "-1", "@a", " \t=1", "a;=1", "a\n=1", "＝1", "\0=1"]
)
def test_no_cell_starts_a_formula_whatever_the_separator(cell):
    text = as_csv(["text"], [[cell]])[0].decode("utf-8-sig")
    pieces = text.replace(";", "\n").replace("\t", "\n").splitlines()
    assert not any(piece.lstrip('" \0').startswith(tuple("=+-@＝")) for piece in pieces)


async def test_groups_are_largest_first_with_a_file_of_what_the_asker_may_read(world):
    secret = world.private_channel("secret")
    world.history(secret, world.bob, *["the secret plan is to move the launch to friday"] * 5)
    world.history(world.general, world.alice, QUESTION, SAME, OTHER, *["ㅋㅋㅋㅋ"] * 9, *DISGUISED)
    deleted, *_ = world.history(world.general, world.bob, *[FORMULA] * 5)
    await world.index()
    await world.typed(world.manager, f"!s2v index on {secret.id}")
    world.delete_unseen(deleted)
    await world.restart()
    answer = await world.slash(world.manager, "s2v review groups")
    rows = sheet(world, answer)
    assert [row["posts"] for row in rows] == [*"4444", *"333", *"22"]
    assert rows[0]["text"] == f"'{FORMULA}"
    assert len(linked(answer)) == 3
    for trace in ("secret", str(deleted.id)):
        assert trace not in str(rows) + shown(answer)

    public = await world.typed(world.manager, "!s2v review groups general 3")
    assert not public.attachments
    await world.slash(world.bob, "mydata forget")
    assert "HYPERLINK" in shown(public)
    assert "HYPERLINK" not in shown(world.now(public))
    await world.env.advance_time(2 * 86400)
    assert "0 groups" in shown(await world.slash(world.manager, "s2v review groups", days=1))


async def test_replay_shows_what_each_setting_would_have_raised(world):
    partners = world.guild.create_role("partners")
    for n, text in enumerate(DISGUISED):
        world.history(world.general, world.member(f"raider{n}", *[partners][:n]), text, OTHER[:6])
    await world.index()

    async def replay(**options):
        return await world.slash(world.manager, "s2v review replay", **options)

    answer = await replay()
    assert "raised 1 case" in shown(answer)
    assert [row["text"] for row in sheet(world, answer)] == DISGUISED
    assert "raised 0 cases" in shown(await replay(sensitivity="low"))
    await world.slash(world.manager, "s2v review exempt", role=partners)
    assert "raised 0 cases" in shown(await replay())
    assert "Review is off" in shown(await world.slash(world.manager, "s2v review queue"))
