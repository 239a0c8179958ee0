"""`s2v train`, `s2v convert`, and word2vec files. All sentences are model-written."""

import bz2
import json
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from gensim.models import Doc2Vec, KeyedVectors, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from made_up import SUBJECTS, sentences

from s2v import Sentence2Vec
from s2v.analysis.comparison import nearest_words
from s2v.errors import ModelError
from s2v.training.sources import training_texts, write_corpus
from s2v_bot.cli import main

LINES = [text for _, text in sentences(1500)]
QUICK = ["--epochs", "10", "--vector-size", "24", "--workers", "1", "--sample", "0"]
ENGLISH = [
    ["The", "server", "is", "down", "."],
    ["my", "server", "does", "n't", "start", ",", "help"],
    ["어울려요", "옷", "이", "좋", "다"],
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "lines.txt"
    path.write_text("\n".join(LINES * 2), "utf-8")
    return path


def train(file, out, *options):
    main(["train", str(file), "--out", str(out), *QUICK, *options])
    return Sentence2Vec(out)


@pytest.mark.parametrize("recipe", ["default", "plain"])
@pytest.mark.parametrize(("kind", "sg"), [("word2vec", "1"), ("doc2vec", "1"), ("doc2vec", "0")])
def test_every_method_learns_what_goes_together(corpus, tmp_path, capfd, kind, sg, recipe):
    options = ["--kind", kind, "--recipe", recipe, "--sg", sg, "--epochs", "25"]
    model = train(corpus, tmp_path / "model", *options)
    printed = capfd.readouterr()
    assert f"from {len(set(LINES)):,} texts" in printed.out
    assert "Training: 100%" in printed.err
    assert {word for word, _ in nearest_words(model, ["무기"], count=5)} < set(SUBJECTS["game"])
    subjects, texts = map(np.array, zip(*sentences(200, seed=1), strict=True))
    vectors = model.encode(texts.tolist())
    nearest_other = np.argsort(-vectors @ vectors.T)[:, 1]
    assert np.mean(subjects[nearest_other] == subjects) > 0.6  # a third by chance
    assert not model.encode(["코끼리 elephant", "😀"]).any()
    assert model.get_vector("zorq").any() == (recipe == "default")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_doc2vec_gives_one_vector_on_every_call_and_in_every_process(corpus, tmp_path):
    model = train(corpus, tmp_path, "--kind", "doc2vec", "--sample", "0.001")
    first = model.get_vector(LINES[0])
    assert np.array_equal(first, model.encode(LINES[5::-1])[-1])
    code = (
        f"import s2v; print(s2v.Sentence2Vec({str(tmp_path)!r}).get_vector({LINES[0]!a}).tolist())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert np.array_equal(np.float32(json.loads(output)), first)


def test_trained_words_are_added_to_the_bundled_ones(corpus, tmp_path, light, capfd):
    train(corpus, tmp_path / "own")
    assert "zorq" in capfd.readouterr().out
    own = Sentence2Vec("light", words=tmp_path / "own")
    assert own.fingerprint != light.fingerprint
    assert own.similarity("zorq", "보스") > 0.1 + light.similarity("zorq", "보스")
    assert own.similarity("zorq", "보스") > 0.1 + own.similarity("zorq", "김치")
    general = ["아파트 전세 구해요", "the server keeps disconnecting me"]
    assert np.array_equal(own.encode(general), light.encode(general))
    train(corpus, tmp_path / "plain", "--recipe", "plain")
    with pytest.raises(ModelError, match="default kind and recipe"):
        Sentence2Vec("light", words=tmp_path / "plain")


def test_a_wikipedia_dump_is_read_without_its_markup(tmp_path):
    def page(id, space, text):
        return (
            f"<page><title>{id}</title><ns>{space}</ns><id>{id}</id>"
            f"<revision><text>{text}</text></revision></page>"
        )

    pages = (
        page(1, 0, "{{틀}}[[집|아파트]]는 높다. 비싸다.")
        + page(2, 1, "토론")
        + page(3, 0, "#넘겨주기")
    )
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{pages}</mediawiki>'
    (tmp_path / "kowiki.xml.bz2").write_bytes(bz2.compress(dump.encode()))
    (tmp_path / "kowiki.xml").write_text(dump, "utf-8")
    texts = training_texts([tmp_path / "kowiki.xml.bz2", tmp_path / "kowiki.xml"], None)
    assert list(texts) == ["아파트는 높다.", "비싸다."] * 2


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.jsonl"])
def test_reading_a_corpus_does_not_hold_it(tmp_path, name):
    def peak(count):
        lines = [f'"줄 {n} {"w" * 1000}"' for n in range(count)]
        (tmp_path / name).write_text("\n".join(['"text"', *lines]), "utf-8")
        del lines
        tracemalloc.start()
        write_corpus(training_texts([tmp_path / name], None), str.split, tmp_path / "corpus")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(100)  # the first reading loads the detector of encodings
    assert peak(4500) < peak(2500) + 1_000_000


@pytest.mark.parametrize(
    ("name", "content", "options", "reason"),
    [
        ("a.txt", "\n".join(LINES[:99] * 9), [], "at least 500 different texts, and got 99"),
        ("a.txt", "\n".join(LINES), ["--min-count", "500"], "at least 50 words"),
        ("a.txt", "\n".join(f"w{n}" for n in range(900)), ["--recipe", "plain"], "with Hangul"),
        ("a.txt", "\n".join(LINES), ["--window", "0"], "--window goes from 1"),
        ("a.json", json.dumps({"messages": [{"content": "hi"}]}), [], "export.*rule 21"),
        ("a.csv", "Title\n\nAuthorID;Author;Date;Content\n1;a;2024;hi", [], "export.*rule 21"),
        ("a.json", '[{"server_id": "1", "channel_id": "2", "text": "hi"}]', [], "export.*rule 21"),
        ("s2v.db", "", [], "bot's store.*rule 21"),
        ("a.xml", "<html>", [], "Wikipedia XML dump"),
        ("a.jsonl", '{"text": "a"}\n{oops', [], "line 2"),
    ],
    ids=range(10),
)
def test_what_cannot_be_trained_on_leaves_no_model(tmp_path, name, content, options, reason):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(SystemExit, match=reason):
        train(tmp_path / name, tmp_path / "model", *options)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_interruption_leaves_no_model(corpus, tmp_path, monkeypatch):
    def interrupted(path, **arrays):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(SystemExit, match="130"):
        train(corpus, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def word2vec():
    return Word2Vec(ENGLISH, vector_size=12, min_count=1, workers=1)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_a_word2vec_file_scores_as_gensims_n_similarity(word2vec, tmp_path, options):
    word2vec.wv.save_word2vec_format(str(tmp_path / "words.vec"), **options)
    found = Sentence2Vec(tmp_path / "words.vec").similarity(
        "The server is down. The end", "my server doesn't start, help"
    )
    assert found == pytest.approx(
        word2vec.wv.n_similarity([*ENGLISH[0], "The"], ENGLISH[1]), abs=1e-5
    )


def test_an_option_splits_into_morphemes(word2vec, tmp_path):
    word2vec.wv.save_word2vec_format(str(tmp_path / "words.vec"))
    assert not Sentence2Vec(tmp_path / "words.vec").get_vector("옷이 좋다").any()
    model = Sentence2Vec(tmp_path / "words.vec", tokens="morphemes")
    expected = word2vec.wv.n_similarity(["옷", "이", "좋", "다"], ["어울려요"])
    assert model.similarity("옷이 좋다", "어울려요") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "content",
    [b"", b"hello there\n", b"999999999 300\na 1 2\n", b"2 3\na 1 2 3\nb 1 2", b"1 2\na nan 1\n"],
)
def test_a_damaged_word2vec_file_is_a_clear_error(tmp_path, content):
    (tmp_path / "words.vec").write_bytes(content)
    with pytest.raises(ModelError, match="can't be read as word2vec"):
        Sentence2Vec(tmp_path / "words.vec")


def test_a_repeated_word_keeps_its_first_vector(tmp_path):
    (tmp_path / "words.vec").write_text("3 2\na 1 0\na 0 1\nb 1 0\n")
    assert Sentence2Vec(tmp_path / "words.vec").similarity("a", "b") == 1


def test_only_convert_unpickles(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for protocol in (0, 4):
        (tmp_path / "words.model").write_bytes(pickle.dumps(Marker(), protocol))
        with pytest.raises(ModelError, match="s2v convert" if protocol else "can't be read"):
            Sentence2Vec(tmp_path / "words.model")
    np.savez(tmp_path / "trained.npz", about=np.array([Marker()]))
    with pytest.raises(ModelError, match="can't be read"):
        Sentence2Vec(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", [Word2Vec, KeyedVectors])
def test_a_pickled_model_is_converted_with_a_warning(word2vec, tmp_path, capfd, kind):
    (word2vec if kind is Word2Vec else word2vec.wv).save(str(tmp_path / "old"))
    main(["convert", str(tmp_path / "old"), "--out", str(tmp_path / "new")])
    assert "pickle runs" in capfd.readouterr().err
    expected = word2vec.wv.n_similarity(["server", "down"], ["help"])
    found = Sentence2Vec(tmp_path / "new").similarity("server down", "help")
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dm", [0, 1])
def test_a_converted_doc2vec_scores_as_gensims_similarity_unseen_docs(tmp_path, dm):
    documents = [TaggedDocument(line.split(), [n]) for n, line in enumerate(LINES)]
    model = Doc2Vec(documents, dm=dm, vector_size=16, epochs=40, sample=0, workers=1)
    model.save(str(tmp_path / "old"))
    main(["convert", str(tmp_path / "old"), "--out", str(tmp_path / "new")])
    converted = Sentence2Vec(tmp_path / "new")
    for other in (SUBJECTS["game"][5:], SUBJECTS["home"]):
        a = SUBJECTS["game"][:5]
        expected = np.mean([model.similarity_unseen_docs(a, other) for _ in range(20)])
        assert converted.similarity(" ".join(a), " ".join(other)) == pytest.approx(
            expected, abs=0.2
        )
