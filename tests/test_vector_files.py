"""Word-vector files as they are published, and the scale of their scores."""

import bz2
import gzip
import lzma
import struct
import zipfile

import numpy as np
import pytest

from s2v import Corpus, Sentence2Vec
from s2v.errors import ModelError

TEXT = b"2 2\ntea 1 0\ncoffee 0.6 0.8\n"


def binary(*rows):
    body = b"".join(word + b" " + struct.pack("<2f", *vector) + b"\n" for word, vector in rows)
    return b"%d 2\n" % len(rows) + body


BINARY = binary((b"tea", (1, 0)), (b"coffee", (0.6, 0.8)))


def loaded(path, content):
    path.write_bytes(content)
    return Sentence2Vec(path)


@pytest.mark.parametrize("content", [TEXT, BINARY, TEXT[4:]], ids=["text", "binary", "glove"])
@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_vectors_load(tmp_path, content, suffix, module):
    path = tmp_path / f"words.{suffix}"
    model = loaded(path, module.compress(content))
    assert model.similarity("tea", "coffee") == pytest.approx(0.6)
    with pytest.raises(ModelError, match="can't be read"):
        loaded(path, module.compress(content)[:20])


def test_an_archive_loads_if_it_has_one_file(tmp_path):
    path = tmp_path / "words.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("words.vec", TEXT)
        archive.writestr("__MACOSX/._words.vec", "")
    assert Sentence2Vec(path).similarity("tea", "coffee") == pytest.approx(0.6)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.vec", TEXT)
    with pytest.raises(ModelError, match="archive has 2 files"):
        Sentence2Vec(path)


@pytest.mark.parametrize(
    "content",
    [
        binary(("가나".encode()[:5], (0, 1)), (b"tea", (1, 0)), (b"coffee", (0.6, 0.8))),
        binary((b"void", (np.nan, 1)), (b"tea", (1, 0)), (b"coffee", (0.6, 0.8))),
        b"3 2\n\xea\xb0 0 1\n" + TEXT[4:],
        b"3 2\n 0 1\n" + TEXT[4:],
        b"3 2\nshort 1\n" + TEXT[4:],
        b". . . 0 1\n" + TEXT[4:],
    ],
    ids=["cut letter", "nan", "cut letter in text", "no word", "too few numbers", "spaces"],
)
def test_an_odd_row_is_reported_and_skipped(tmp_path, caplog, content):
    model = loaded(tmp_path / "words", content)
    assert list(model.encoder.vocabulary.rows) == ["tea", "coffee"]
    assert model.similarity("tea", "coffee") == pytest.approx(0.6)
    assert "skipped 1 of its rows" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\n녹차 1 0\n커피 0 1\ntea 1 1\n".encode("cp949"), "not a word in UTF-8"),
        (b"900000000 300\na 1 2\n", "more than 2,500,000,000 numbers"),
        (b"5 2\n" + bytes(50_000), "a word is longer"),
    ],
    ids=["another encoding", "too large", "no words"],
)
def test_a_file_that_is_mostly_wrong_or_too_large_is_refused(tmp_path, content, message):
    with pytest.raises(ModelError, match=message):
        loaded(tmp_path / "words.gz", gzip.compress(content))


def test_a_search_with_crowded_vectors_finds_a_rewording_and_not_everything(tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(1000, 50)) + 1  # every word leans the same way, as real ones do
    synonyms = vectors + rng.normal(scale=0.2, size=vectors.shape)
    lines = []
    for number in range(len(vectors)):
        lines.append(" ".join([f"a{number}", *map(str, vectors[number])]))
        lines.append(" ".join([f"b{number}", *map(str, synonyms[number])]))
    model = loaded(tmp_path / "words.vec", "\n".join(lines).encode())
    texts = [" ".join(f"a{n}" for n in range(start, start + 6)) for start in range(500, 980, 6)]
    reworded = texts[0].replace("a", "b")
    assert (model.encode(texts) @ model.get_vector(reworded)).min() > 0.4
    corpus = Corpus(texts, model)
    assert [match.position for match in corpus.search(reworded)] == [0]
    assert not corpus.search("b400 b410 b420 b430 b440 b450")
