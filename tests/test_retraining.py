"""The command that trains the bundled weights, on a few model-written rows and for a few steps."""

import gzip
import json
import random
import shutil
import sys
import unicodedata
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v import Sentence2Vec
from s2v.errors import InputError
from s2v.models.blend.weights import BUNDLED
from s2v.models.transformer.published import MULTILINGUAL
from s2v.training.__main__ import main
from s2v.training.data_sets import DECLARATIONS, DataSet, Declaration, read_data_sets
from s2v.training.examples import Match, Translation, matches_in, translations_in
from s2v.training.network.typing_noise import retype
from s2v.training.rarity import fit_spelling
from s2v.training.recipe import Recipe
from s2v.training.samples import analyzed, sample

needs_extra = pytest.mark.skipif(not find_spec("accelerate"), reason="needs the train extra")

TINY = Recipe(
    pieces=6000,
    whole_words=50,
    layers=1,
    english_steps=2,
    teacher_steps=2,
    korean_steps=6,
    word2vec_epochs=1,
    words_steps=10,
    teacher=MULTILINGUAL,
)
SETS = """
[shop]
file = "shop.tsv"
kind = "rewordings"
language = "korean"
weight = 1
imitated_texts = 60

[requests]
file = "requests.jsonl"
kind = "groups"
language = "english"
weight = 1
imitated_texts = 40

[support]
file = "support.txt.gz"
kind = "texts"
language = "english"
has_nicknames = true
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    rows = (DECLARATIONS.parent / "written/shopping.tsv").read_text("utf-8").splitlines()[:41]
    (folder / "shop.tsv").write_text("\n".join(rows), "utf-8")
    requests = [
        {"text": f"{opening}{row.split(chr(9))[3]}", "label": number}
        for number, row in enumerate(rows[1:])
        for opening in ("", "hey, ")
    ]
    (folder / "requests.jsonl").write_text("\n".join(map(json.dumps, requests)))
    support = [f"{'zorblat: ' * (n % 2)}rebuild the kernel {n}" for n in range(400)]
    (folder / "support.txt.gz").write_bytes(gzip.compress("\n".join(support).encode()))
    (folder / "sets.toml").write_text(SETS)
    return folder


@pytest.fixture(scope="module")
def data_sets(data):
    return read_data_sets(data, data / "sets.toml")


@pytest.fixture(scope="module")
def run(data_sets, tmp_path_factory, multilingual):
    """A finished run: its work folder, and its model folder."""
    from s2v.training.network.build import build

    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("s2v.training.network.trainer._STEPS_BETWEEN_CHECKPOINTS", 4)
        patch.setattr("s2v.training.network.word_stages._english_dictionary", lambda: ["zebra"])
        build(data_sets, TINY, folder / "work", folder / "model")
    yield folder / "work", folder / "model"
    shutil.rmtree(folder)


def one_set(kind, records, **keys):
    return DataSet("set", Declaration(file="-", kind=kind, language="korean", **keys), records)


@needs_extra
def test_training_makes_a_model_without_nicknames(run, default):
    model = Sentence2Vec(run[1])
    assert model.parts == default.parts
    assert model.fingerprint != default.fingerprint
    assert {"kernel", "zebra"} <= model.encoder.vocabulary.rows.keys()
    assert "zorblat" not in model.encoder.vocabulary.rows


@needs_extra
def test_the_bot_runs_the_networks_as_they_were_trained(run, data_sets):
    from s2v.training.network.stages import Stages
    from s2v.training.network.work_folder import WorkFolder

    work, folder = run
    work_folder = WorkFolder(work, json.loads((work / "settings.json").read_bytes()))
    stages = Stages(data_sets, fit_spelling(sample(data_sets)), TINY, work_folder)
    networks = Sentence2Vec(folder).encoder.meaning
    for trained, column in [(stages.korean, "formal"), (stages.english, "english")]:
        sentences = analyzed(row[column] for row in data_sets["shop"].records)
        cosines = (trained.encode(sentences) * networks.encode(sentences).vectors).sum(axis=1)
        assert cosines.min() > 0.98


@needs_extra
def test_a_stopped_run_goes_on_from_its_checkpoint_to_the_same_model(run, data_sets, tmp_path):
    from s2v.training.network.build import build

    work, folder = run
    for stage, last_step in [("korean", TINY.korean_steps), ("words", TINY.words_steps)]:
        (work / f"{stage}.pt").unlink()
        shutil.rmtree(work / f"{stage}-checkpoints/checkpoint-{last_step}")
        assert list((work / f"{stage}-checkpoints").iterdir())
    build(data_sets, TINY, work, tmp_path / "again")
    texts = data_sets["shop"].texts()
    assert np.allclose(
        Sentence2Vec(tmp_path / "again").encode(texts),
        Sentence2Vec(folder).encode(texts),
        atol=1e-3,
    )


@needs_extra
def test_the_work_of_another_run_and_an_existing_model_are_refused(run, data_sets, tmp_path):
    from s2v.training.network.build import build

    work, folder = run
    with pytest.raises(InputError, match="other data or settings"):
        build(data_sets, replace(TINY, seed=1), work, tmp_path / "model")
    with pytest.raises(InputError, match="not an empty folder"):
        build(data_sets, TINY, work, folder)
    with pytest.raises(InputError, match="labelled korean set"):
        build({"requests": data_sets["requests"]}, TINY, tmp_path / "work", tmp_path / "model")


@needs_extra
def test_a_course_brings_texts_with_one_label_together(light, data_sets, tmp_path):
    from s2v.training.network.tasks import Matching
    from s2v.training.network.trainer import Course, Lesson, train
    from s2v.training.network.words import TrainableWords
    from s2v.training.word_vectors import WordTable

    texts = [row["formal"] for row in data_sets["shop"].records]
    queries, results = texts[:20], texts[20:]
    stems = sorted({stem for sentence in analyzed(texts) for stem in sentence.stems})
    vectors = np.random.default_rng(0).normal(size=(len(stems), 32))
    words = TrainableWords(WordTable({stem: row for row, stem in enumerate(stems)}, vectors))

    def partners_found():
        scores = words(analyzed(queries)) @ words(analyzed(results)).T
        return np.mean(scores.argmax(dim=1).numpy() == np.arange(len(queries)))

    matches = [Match([query], [result], []) for query, result in zip(queries, results, strict=True)]
    course = Course(
        lessons=[Lesson(Matching(matches), texts=40)],
        steps=30,
        learning_rate=0.03,
        seed=0,
        spelling=light.encoder.spelling,
        share=0.5,
        targets={},
        imitation_weight=0,
    )
    assert partners_found() < 0.3
    train(words, course, tmp_path)
    assert partners_found() > 0.9


def test_without_the_extra_the_command_says_what_to_install(data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "s2v.training.network.build", None)
    options = {"data": data, "sets": data / "sets.toml", "work": tmp_path, "out": tmp_path}
    with pytest.raises(SystemExit, match=r'pip install "\.\[train\]"'):
        main([f"--{name}={value}" for name, value in options.items()])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"shop.tsv"', '"absent.tsv"', "absent.tsv can't be read"),
        ('"groups"', '"rated"', 'Record 1 of .*requests.jsonl has no "a"'),
        ('"groups"', '"gropus"', "requests.kind"),
        ("has_nicknames", "nicknames", "support.nicknames"),
        ("has_nicknames = true", 'translation_of = "other"', "other, which is not declared"),
        ("has_nicknames = true", 'translation_of = "shop"', "both must be rated"),
        ("has_nicknames = true", "weight = 1", "support has a weight, and no labels"),
    ],
)
def test_a_wrong_declaration_is_an_error_that_names_the_cause(data, tmp_path, old, new, cause):
    (tmp_path / "sets.toml").write_text(SETS.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_data_sets(data, tmp_path / "sets.toml")


def test_a_set_can_be_left_out_by_name(data):
    assert list(read_data_sets(data, data / "sets.toml", ["shop"])) == ["requests", "support"]
    with pytest.raises(InputError, match="no set named shpo"):
        read_data_sets(data, data / "sets.toml", ["shpo"])


def test_every_model_written_file_is_declared_and_every_declared_set_is_credited():
    declarations = "".join(
        path.read_text("utf-8") for path in DECLARATIONS.parent.rglob("data.toml")
    )
    for path in (DECLARATIONS.parent / "written").iterdir():
        assert f'written/{path.name}"' in declarations
    card = (BUNDLED / "MODEL_CARD.md").read_text("utf-8")
    for line in declarations.splitlines():
        if line.startswith("["):
            assert f"`{line.strip('[]')}`" in card


def test_a_premise_matches_what_it_entails_and_its_contradiction_is_a_near_miss():
    labels = ["entailment", "neutral", "contradiction"]
    records = [{"a": "premise", "b": label, "label": label} for label in labels]
    assert matches_in(one_set("entailment", records)) == [
        [Match(["premise"], ["entailment"], ["contradiction"])]
    ]


def test_translations_come_from_a_glossary_and_from_a_declared_pair_of_sets():
    data_sets = {
        "terms": one_set("glossary", [{"korean": "별명|닉네임", "english": "nickname"}]),
        "ko": one_set("rated", [{"a": "개", "b": "소", "score": 1}], translation_of="en"),
        "en": one_set("rated", [{"a": "dog", "b": "cow", "score": 1}]),
    }
    pairs = [("별명", "nickname"), ("닉네임", "nickname"), ("개", "dog"), ("소", "cow")]
    assert translations_in(data_sets) == [Translation(*pair) for pair in pairs]


@given(st.text("가나다했왜돼요 ", min_size=1), st.integers())
def test_typing_noise_keeps_every_syllable_a_syllable(text, seed):
    typed = retype(text, random.Random(seed))
    assert len(typed.replace(" ", "")) == len(text.replace(" ", ""))
    assert typed == unicodedata.normalize("NFC", typed)
