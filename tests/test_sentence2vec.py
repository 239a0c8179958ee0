"""All sentences here are model-written."""

import gzip
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s2v import Sentence2Vec
from s2v.errors import ModelError
from s2v.models.blend.weights import BUNDLED, WEIGHTS_FILE
from s2v.models.blend.words import WordVectors
from s2v.models.loading import load_model
from s2v.models.transformer.pytorch import EVERYDAY
from s2v.records.search import MIN_SCORE
from s2v.text.folding import fold
from s2v.text.tokens import analyze
from s2v.training.__main__ import main as build
from s2v.training.tuning import tune

CHAT = (Path(__file__).parent.parent / "examples/chat.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    ("query", "alike", "sharing_an_adverb"),
    [
        (
            "잘 어울려요",
            ["옷이랑 너무 어울리네요", "그 모자 너한테 딱 어울린다"],
            ["잘 자요", "잘 먹겠습니다"],
        ),
        ("너무 배고파요", ["배고파 죽겠음"], ["너무 졸려요", "너무 고마워요"]),
        ("많이 아파요", ["머리가 아프네요"], ["많이 드세요"]),
        ("진짜 맛있어요", ["여기 파스타 맛있네"], ["진짜 싫어요", "진짜 멋있어요"]),
        ("완전 귀여워", ["강아지가 귀엽네요"], ["완전 무서워"]),
    ],
)
def test_the_same_meaning_beats_a_shared_adverb(model, query, alike, sharing_an_adverb):
    vector = model.get_vector(query)
    right, wrong = (model.encode(texts) @ vector for texts in (alike, sharing_an_adverb))
    assert right.min() > wrong.max()
    assert right.max() >= MIN_SCORE > wrong.max()


def test_latin_letters_and_digits_count(model):
    query = "0x80070005 오류"
    assert model.similarity(query, "오류 0x80070005 떠요") > model.similarity(
        query, "오류 404 떠요"
    )


def test_the_transformer_finds_paraphrases_and_translations(default, light):
    for a, b in [
        ("how do I get my money back", "can I have a refund"),
        ("비밀번호를 잊어버렸어요ㅠㅠ", "I forgot my password"),
        ("한 남자가 기타를 연주하고 있다", "a man is playing the guitar"),
    ]:
        assert default.similarity(a, b) >= MIN_SCORE > light.similarity(a, b)


@settings(max_examples=60)
@given(st.lists(st.text(st.characters(), max_size=40), max_size=4))
def test_rows_are_float32_of_length_one_or_zero(model, texts):
    vectors = model.encode(texts)
    assert vectors.shape == (len(texts), model.dimensions)
    assert vectors.dtype == np.float32
    assert set(np.linalg.norm(vectors, axis=1).round(4)) <= {0, 1}


@pytest.mark.parametrize(
    "text",
    ["a", "ㅋ", "뷁쀍", "qzxjv", "漢字", "٣", "e" + "\u0301" * 4000, "가나" * 9000, "a.b-" * 4000],
    ids=range(9),
)
def test_unknown_and_odd_texts_match_themselves(model, text):
    assert model.similarity(text, text) == pytest.approx(1, abs=1e-3)


def test_nothing_to_match_is_a_zero_row(model):
    assert not model.encode(["", "😀", "<@1>"]).any()
    assert model.similarity("", "") == 0


def test_a_vector_does_not_depend_on_its_batch_or_thread(model):
    with ThreadPoolExecutor(4) as pool:
        alone = np.array(list(pool.map(model.get_vector, CHAT)))
    assert (alone * model.encode(CHAT)).sum(axis=1).min() >= 0.999


def test_another_process_gives_the_same_vector_without_pytorch_or_discord(model):
    name = "light" if model.dimensions < 900 else "default"
    code = (
        f"import sys, s2v; model = s2v.Sentence2Vec({name!r});"
        "assert not {'torch', 'discord', 'scipy'} & sys.modules.keys();"
        f"print(model.get_vector({CHAT[0]!a}).tolist())"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert np.allclose(json.loads(output), model.get_vector(CHAT[0]), atol=1e-5)


def test_one_string_is_not_taken_for_a_list_of_letters(light):
    with pytest.raises(TypeError, match="get_vector"):
        light.encode("hello")


def test_an_unknown_or_damaged_model_is_a_clear_error(tmp_path):
    with pytest.raises(ModelError, match='"default", "light"'):
        Sentence2Vec("lite")
    (tmp_path / WEIGHTS_FILE).write_bytes((BUNDLED / WEIGHTS_FILE).read_bytes()[:100_000])
    with pytest.raises(ModelError, match="can't be read"):
        Sentence2Vec(tmp_path)


def test_the_bundled_weights_are_small_and_hold_no_pickle():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 15_000_000
    with np.load(BUNDLED / WEIGHTS_FILE, allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "iuf" for name in arrays)


def test_the_build_command_makes_a_model_without_nicknames(tmp_path, light):
    (tmp_path / "corpus").mkdir()
    sources = {
        "chat": [f"{line} {n}" for line in CHAT for n in range(5)],
        "irc": [f"{'zorblat: ' * (n % 2)}rebuild the kernel {n}" for n in range(400)],
    }
    for name, lines in sources.items():
        (tmp_path / f"corpus/{name}.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    build(["--data", str(tmp_path), "--out", str(tmp_path / "model"), "--light", "--epochs", "2"])

    model = Sentence2Vec(tmp_path / "model")
    assert model.fingerprint != light.fingerprint
    assert model.similarity(CHAT[0], CHAT[2]) > model.similarity(CHAT[0], CHAT[3])
    with np.load(tmp_path / "model" / WEIGHTS_FILE) as arrays:
        vocabulary = arrays["vocabulary"].tobytes().decode().split("\n")
    assert "kernel" in vocabulary
    assert "zorblat" not in vocabulary


def test_tuning_brings_texts_with_one_label_together(light):
    blend = load_model("light").encoder
    rng, lines = random.Random(0), EVERYDAY.read_text("utf-8").splitlines()
    rng.shuffle(lines)
    first, second = ([analyze(fold(line)) for line in lines[side::2]] for side in (0, 1))
    groups = [list(pair) for pair in zip(first, second, strict=False)]

    def partners_found(words):
        scores = words.average(first) @ words.average(second).T
        return np.mean(scores.argmax(axis=1) == np.arange(len(first)))

    tuned = tune(blend.words, blend.spelling, [groups])
    assert partners_found(blend.words.words) < 0.1
    assert partners_found(WordVectors(blend.words.words.rows, tuned, np.ones(len(tuned)))) > 0.5


def test_a_model_folder_in_format_1_still_loads(tmp_path, default):
    with np.load(BUNDLED / WEIGHTS_FILE) as arrays:
        kept = {k: arrays[k] for k in arrays if k not in ("token_weights", "own_transformer")}
    np.savez(tmp_path / WEIGHTS_FILE, **kept | {"format": 1})
    assert Sentence2Vec(tmp_path).get_vector(CHAT[0]) @ default.get_vector(CHAT[0]) > 0.9


def test_reworded_english_is_scaled_down_to_korean_scores_and_a_retyping_is_not(default):
    blend = load_model("default").encoder
    pair = ["my parcel has not arrived yet", "my package has not come yet"]
    (first, second), _ = blend.meaning.encode([analyze(text) for text in pair])
    assert 0.7 < default.similarity(*pair) / (first @ second) < 0.9
    assert default.similarity(pair[0], "My parcel has not arrived yet!") > 0.95


def test_a_dictionary_name_with_a_space_in_it_disturbs_no_other_text(light):
    assert "캘리" in analyze("진 캘리 사랑해요").stems
    after = light.encode(["진 캘리 사랑해요"] * 3 + CHAT)[3:]
    assert np.allclose(after, light.encode(CHAT), atol=1e-5)
