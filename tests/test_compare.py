"""`compare`, `words` and `evaluate`, on the command line and in Discord."""

import json

import pytest
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from s2v.analysis.comparison import compare
from s2v_bot.cli import main

A, B = "서버 접속이 자꾸 끊겨요", "서버 연결이 계속 끊김"
PAIRS = [(A, B, 4.5), (A, "잘 자요", 0), ("good night", "night all", 4), ("a cat", "a refund", 1)]


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "words.vec"
    path.write_text("5 3\nking 2 1 0\nman 1 0 0\nwoman 0 0 1\nqueen 0 1 2\npear -1 0 -.2\n")
    return str(path)


def printed(capfd, *arguments):
    main([*arguments, "--json"])
    return json.loads(capfd.readouterr().out)


def test_the_parts_add_up_to_the_score_and_words_are_shown_as_typed(model):
    found = compare(model, "my messages disappeared", "the message vanished")
    assert sum(found.parts.values()) == pytest.approx(found.score, abs=1e-5)
    assert list(found.parts) == list(model.parts)
    assert [str(match) for match in found.matched][:2] == [
        "messages ≈ message",
        "disappeared ≈ vanished",
    ]


def test_methods_are_shown_side_by_side(capfd, vectors, light):
    models = ["--model", vectors, "--model", "light"]
    mean, blend = printed(capfd, "compare", "king man", "queen man", *models)
    gensim = KeyedVectors.load_word2vec_format(vectors)
    assert mean["score"] == pytest.approx(gensim.n_similarity(["king", "man"], ["queen", "man"]))
    assert blend["score"] == pytest.approx(light.similarity("king man", "queen man"))
    main(["compare", "king 서버", B, *models])
    lines = capfd.readouterr().out.splitlines()
    assert lines[0].endswith("(n_similarity)")
    assert "knows no word of B" in lines[1]
    assert "light: words" in lines[2]
    assert "matched: 서버" in lines[3]


def test_nearest_words_are_gensims(capfd, vectors):
    found = printed(capfd, "words", "king", "woman", "--minus", "man", "--model", vectors)
    expected = KeyedVectors.load_word2vec_format(vectors).most_similar(["king", "woman"], ["man"])
    assert [(each["text"], each["score"]) for each in found] == [
        (word, pytest.approx(score, abs=1e-3)) for word, score in expected
    ]
    with pytest.raises(SystemExit, match='no vector for "duke"'):
        main(["words", "duke", "--model", vectors])


def test_an_inflected_word_stands_for_its_stem(capfd):
    assert printed(capfd, "words", "예뻐요") == printed(capfd, "words", "예쁘")


@pytest.mark.parametrize(
    ("name", "header", "row", "options"),
    [
        ("a.csv", "Our pairs\n\nA,B,Score\n", "{},{},{}\n", []),
        ("a.tsv", "sentence1\tsentence2\tlabel\n", "{}\t{}\t{}\n", []),
        ("a.csv", "왼쪽;오른쪽;평점\n", "{};{};{}\n", ["--columns", "왼쪽", "오른쪽", "평점"]),
        ("a.jsonl", "", '{{"a": "{}", "b": "{}", "score": {}}}\n', []),
    ],
)
def test_evaluate_gives_the_spearman_correlation(
    tmp_path, capfd, light, name, header, row, options
):
    (tmp_path / name).write_text(header + "".join(row.format(*p) for p in PAIRS), "cp949")
    (found,) = printed(capfd, "evaluate", str(tmp_path / name), "--model", "light", *options)
    scores = [light.similarity(a, b) for a, b, _ in PAIRS]
    expected = spearmanr(scores, [rating for *_, rating in PAIRS]).statistic
    assert found["score"] == pytest.approx(100 * expected, abs=0.01)


def test_evaluate_scores_searches_too(tmp_path, capfd):
    rows = f"role,text,label\nstored,{A},1\nstored,잘 자요,2\nquery,{B},1\nquery,서버 접속,2\n"
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    (found,) = printed(capfd, "evaluate", str(tmp_path / "a.csv"), "--model", "light")
    assert (found["task"], found["score"]) == ("search", 50)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("x,y,z\np,q,1\n", "--columns"),
        ("a,b,score\np,q,1\nr,s,high\n", "pair 2 needs"),
        ("a,b,score\np,q,1\nr,s,1\n", "same score"),
    ],
)
def test_evaluate_names_what_is_wrong_with_a_file(tmp_path, content, reason):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(SystemExit, match=reason):
        main(["evaluate", str(tmp_path / "a.csv"), "--model", "light"])


async def test_compare_answers_by_both_routes_and_stores_nothing(world, light):
    score = f"**{light.similarity(A, B):.2f}**"
    answer = (await world.slash(world.bob, "compare", a=A, b=B)).content
    assert all(part in answer for part in (score, "spelling", "서버, 끊기"))
    for typed in (f"!compare {A} | {B}", f"!비교 {A}\n{B}", f'!compare "{A}" "{B}"'):
        assert f"유사도: {score}" in (await world.typed(world.bob, typed)).content
    assert "|" in (await world.typed(world.bob, "!compare one two three")).content
    assert "no words" in (await world.typed(world.bob, "!compare hi | 😀")).content
    assert world.stored() == []


async def test_compare_keeps_a_spoiler_hidden(world):
    answer = (await world.typed(world.bob, "!compare he ||dies|| | she ||dies||")).content
    assert "dies" in answer.split("||")[1]
    assert "dies" not in "".join(answer.split("||")[::2])
