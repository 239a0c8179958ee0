"""The models behind suggestions can be trained again, and learn what they are for."""

import tomllib
from dataclasses import replace

import pytest

from s2v.answers.conversation import reading
from s2v.answers.conversation.cues import ANSWER_MODELS, cues_of, spoken_texts
from s2v.models.perceptron import Perceptron
from s2v.training.answers.logs import written_log
from s2v.training.data_sets import read_data_sets

training = pytest.importorskip("s2v.training.answers.__main__", exc_type=ImportError)

SEEN = ("chat-ko-games", "chat-en-games", "repeats-en")
UNSEEN = "chat-ko-help"
ROWS = 400


def links_right(log, distances):
    return sum(
        position - distance in log.parents[position] for position, distance in enumerate(distances)
    )


def test_training_writes_every_model_and_links_a_chat_that_it_has_not_seen(light, tmp_path):
    without = tomllib.loads(training.DECLARATIONS.read_text("utf-8")).keys() - {*SEEN, UNSEEN}
    data_sets = read_data_sets(tmp_path, training.DECLARATIONS, without)
    small = {name: replace(each, records=each.records[:ROWS]) for name, each in data_sets.items()}
    log = written_log(small.pop(UNSEEN).records, light)
    training.train(small, [light], tmp_path)
    assert {p.name for p in tmp_path.iterdir()} == {p.name for p in ANSWER_MODELS.glob("*.npz")}

    cues = cues_of(spoken_texts(log.turns), [turn.act for turn in log.turns])
    links = reading.link(Perceptron.load(tmp_path / reading.LINKS_FILE), log.turns, cues)
    to_previous = [1] * len(log.turns)
    assert links_right(log, links.distances) > links_right(log, to_previous)
