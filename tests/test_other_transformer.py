"""The sentence-transformers extra, with the real all-MiniLM-L6-v2. Sentences are model-written."""

import itertools
import json
import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from test_archive import GUILD, found, message, opened

from s2v import Sentence2Vec
from s2v.config import load_config
from s2v.errors import ModelError
from s2v.models.blend.whitened import EVERYDAY
from s2v.records.search import MIN_SCORE
from s2v_bot.cli import main

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LINES = EVERYDAY.read_text("utf-8").splitlines()
needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra")


@pytest.fixture(scope="module")
def named():
    return Sentence2Vec(NAME)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "lines.txt"
    lines = [f"{a} {b}" for step in (1, 2, 3) for a, b in itertools.pairwise(LINES[::step] * 2)]
    path.write_text("\n".join([*LINES, *lines]), "utf-8")
    return path


@pytest.fixture(scope="module")
def whitened(corpus):
    main(["whiten", str(corpus), "--model", NAME, "--out", str(corpus.parent / "model")])
    return corpus.parent / "model"


def assert_tells_texts_apart(model):
    assert model.similarity("how do I get my money back", "can I have a refund") >= MIN_SCORE
    assert model.similarity("서버 접속이 자꾸 끊겨요", "서버 연결이 계속 끊김") >= MIN_SCORE
    # Raw, this English model gives these about 0.8.
    assert model.similarity("잘 어울려요", "배고파 죽겠음") < MIN_SCORE


@needs_extra
def test_a_model_on_the_hub_is_safe_to_use_unfitted(named):
    assert_tells_texts_apart(named)
    assert not named.encode(["", "😀"]).any()
    assert named.fingerprint == Sentence2Vec(NAME).fingerprint


@needs_extra
def test_a_folder_gives_the_vectors_of_its_name(named, whitened):
    from_folder = Sentence2Vec(whitened / "transformer")
    assert np.allclose(from_folder.encode(LINES[::20]), named.encode(LINES[::20]), atol=1e-4)


@needs_extra
async def test_a_whitened_folder_stands_alone_and_the_bot_runs_on_it(named, whitened, config):
    moved = shutil.copytree(whitened, config.data_dir.parent / "moved")
    model = Sentence2Vec(moved)
    assert_tells_texts_apart(model)
    assert named.fingerprint != model.fingerprint == Sentence2Vec(whitened).fingerprint
    assert named.get_vector(LINES[0]) @ model.get_vector(LINES[0]) < 0.999
    async with opened(replace(config, model=str(moved))) as app:
        await app.writer.store(GUILD, [message(app, 1, "can I have a refund")])
        assert await found(app, "how do I get my money back") == [1]


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModelError, match=r"pip install .*\[sentence-transformers\]"):
        Sentence2Vec(NAME)


def test_a_name_is_on_the_hub_unless_it_starts_with_a_folder(config_file):
    config_file.write_text(f'model = "{NAME}"')
    assert load_config(config_file).model == NAME
    (config_file.parent / "models").mkdir()
    config_file.write_text('model = "models/misspelt"')
    with pytest.raises(ModelError, match="misspelt holds none"):
        Sentence2Vec(load_config(config_file).model)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", "\n".join(LINES[:50] * 20), "at least 500 different texts, and got 50"),
        ("a.json", json.dumps({"messages": [{"content": "hi"}]}), "rule 21"),
        ("a.csv", "AuthorID,Author,Date,Content\n1,a,2024,hi", "rule 21"),
        ("a.txt", "=====\nGuild: a\nChannel: b\n=====\nhi", "rule 21"),
    ],
    ids=["too few", "json export", "csv export", "text export"],
)
def test_text_that_cannot_be_fitted_on_is_refused(tmp_path, name, content, reason):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(SystemExit, match=reason):
        main(["whiten", str(tmp_path / name), "--model", NAME, "--out", str(tmp_path / "out")])
    assert not (tmp_path / "out").exists()


def test_whitening_overwrites_nothing(corpus):
    with pytest.raises(SystemExit, match="not an empty folder"):
        main(["whiten", str(corpus), "--model", NAME, "--out", str(corpus.parent)])
