"""All sentences here are model-written."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s2v import Corpus, Sentence2Vec
from s2v.errors import ModelError
from s2v.models.blend.networks import KOREAN_FOLDER
from s2v.models.blend.weights import BUNDLED, WEIGHTS_FILE
from s2v.models.blend.whitened import as_written
from s2v.models.vectors import unit
from s2v.records.search import MIN_SCORE
from s2v.search.score_scale import scale_for, signed_power
from s2v.text.folding import fold
from s2v.text.tokens import analyze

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
        ("진짜 맛있어요", ["여기 파스타 맛있네"], ["진짜 싫어요"]),
        pytest.param(
            "진짜 맛있어요",
            ["여기 파스타 맛있네"],
            ["진짜 멋있어요"],
            marks=pytest.mark.xfail(strict=True, reason="a word one vowel away passes for a typo"),
        ),
        ("완전 귀여워", ["강아지가 귀엽네요"], ["완전 무서워"]),
    ],
)
def test_the_same_meaning_beats_a_shared_adverb(model, query, alike, sharing_an_adverb):
    vector = model.get_vector(query)
    power = scale_for(model).power_for(query)
    right = signed_power(model.encode(alike) @ vector, power)
    wrong = signed_power(model.encode(sharing_an_adverb) @ vector, power)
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
        [match] = Corpus([b], default).search(a)
        assert not Corpus([b], light).search(a, min_score=match.score)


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
    files = [path for path in BUNDLED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 25_000_000
    assert {path.suffix for path in files} <= {".npz", ".json", ".bin", ".model", ".md", ""}
    for path in BUNDLED.glob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert all(arrays[name].dtype.kind in "iuf" for name in arrays)


def test_a_copy_of_the_bundled_folder_is_the_default_model_unless_it_is_damaged(tmp_path, default):
    copy = shutil.copytree(BUNDLED, tmp_path / "copy")
    assert Sentence2Vec(copy).fingerprint == default.fingerprint
    with (copy / KOREAN_FOLDER / "model.bin").open("r+b") as file:
        file.seek(1_000_000)
        file.write(bytes(64))
    with pytest.raises(ModelError, match="its files are damaged"):
        Sentence2Vec(copy)


@pytest.mark.parametrize("format", [1, 2])
def test_a_folder_in_a_released_format_keeps_its_transformer_and_all_that_was_fitted(
    tmp_path, multilingual, format
):
    """Such a folder holds a whitening and a collapse for the multilingual MiniLM."""
    meaning = multilingual.encoder.meaning
    collapsed = "우헤헤헿"
    arrays = {"format": format}
    arrays["collapse"] = unit(meaning.network.encode([as_written(analyze(collapsed))]))[0]
    for name in ("korean", "other"):
        whitening = getattr(meaning.calibration, name)
        arrays |= {f"{name}_mean": whitening.mean, f"{name}_matrix": whitening.matrix}
    if format == 2:
        arrays |= {"token_weights": np.full(250_002, 255, np.uint8), "own_transformer": 0}
    with np.load(BUNDLED / WEIGHTS_FILE) as bundled:
        arrays |= {
            name: bundled[name] for name in bundled if name.startswith(("word", "voc", "rar"))
        }
    np.savez(tmp_path / WEIGHTS_FILE, **arrays)

    old = Sentence2Vec(tmp_path)
    assert old.similarity("パスワードを忘れました", "I forgot my password") >= MIN_SCORE
    assert not old.get_vector(collapsed)[-old.parts["transformer"] :].any()


def test_the_multilingual_model_serves_other_languages(multilingual):
    lines = ["Olvidé mi contraseña", "No recuerdo mi clave", "Mañana va a llover"]
    asked, same, other = multilingual.encode(lines)
    assert asked @ same >= MIN_SCORE > asked @ other


@pytest.mark.parametrize(
    ("asked", "same", "other"),
    [
        ("パスワードを忘れました", "パスワード忘れた", "明日は雨が降りそうですね"),
        ("我忘记了密码", "忘记了密码怎么办", "今天晚上吃什么"),
        ("я забыл свой пароль", "забыл пароль", "завтра будет дождь"),
        ("ฉันลืมรหัสผ่าน", "ลืมรหัสผ่านครับ", "พรุ่งนี้ฝนจะตก"),
    ],
)
def test_scripts_that_the_networks_cannot_read_are_matched_by_spelling(default, asked, same, other):
    assert default.similarity(asked, same) > 0.25 > abs(default.similarity(asked, other))


def test_every_korean_syllable_and_letter_has_pieces(default):
    token_ids = default.encoder.meaning.korean.token_ids
    [_, _, unknown, _] = token_ids("\U00013000")
    characters = [*range(ord("가"), ord("힣") + 1), *range(ord("ㄱ"), ord("ㅣ") + 1)]
    spellings = {tuple(token_ids(chr(code))) for code in characters}
    assert len(spellings) == len(characters)
    assert not any(unknown in ids for ids in spellings)


@pytest.mark.parametrize(
    ("tidy", "typed", "other"),
    [
        ("배가 너무 고픕니다", "배고파뒤지겠넼", "배가 너무 아픕니다"),
        ("내일 몇 시에 만날까요", "낼몇시에볼랭", "내일 몇 시에 끝날까요"),
        ("서버에 접속할 수 없습니다", "server connect가 안댐", "서버에 초대할 수 없습니다"),
    ],
)
def test_the_korean_network_reads_through_careless_typing(default, tidy, typed, other):
    sentences = [analyze(fold(text)) for text in (typed, tidy, other)]
    query, right, wrong = default.encoder.meaning.encode(sentences).vectors
    assert query @ right > max(query @ wrong, 0.5)


def test_a_korean_word_in_an_english_sentence_counts(default):
    asked = "does anyone know where to get a cheap 우산 around here"
    right, wrong = (asked.replace("우산", thing) for thing in ("umbrella", "blanket"))
    assert default.similarity(asked, right) > default.similarity(asked, wrong) > 0.5


def test_a_vector_holds_no_noise_for_its_exact_wording(default):
    assert default.similarity("my parcel is late", "late is my parcel") > 0.9
    assert default.similarity("my parcel is late", "My parcel is late!") > 0.999


def test_a_dictionary_name_with_a_space_in_it_disturbs_no_other_text(light):
    assert "캘리" in analyze("진 캘리 사랑해요").stems
    after = light.encode(["진 캘리 사랑해요"] * 3 + CHAT)[3:]
    assert np.allclose(after, light.encode(CHAT), atol=1e-5)
