"""Train the models behind suggestions. Run it whenever the vectors or their features change.

python -m s2v.training.answers --data DIR
"""

from collections.abc import Sequence
from pathlib import Path

from s2v.answers.conversation.cues import ANSWER_MODELS, CUES_FILE
from s2v.answers.conversation.reading import LINKS_FILE, ROLES_FILE
from s2v.answers.repeats import REPEATS_FILE
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.text_classifier import TextClassifier
from s2v.records.model_names import BUILT_IN
from s2v.training.answers import cues, repeats
from s2v.training.answers.links import CuedLog, fit_links, fit_roles
from s2v.training.answers.logs import irc_logs, with_fewer_mentions, written_log
from s2v.training.data_sets import DataSets, Kind, of_kind
from s2v.training.options import read_options

DECLARATIONS = Path(__file__).with_name("data.toml")

_KEPT_MENTIONS = 0.15
_WRITTEN_LOG_REPEATS = 2
"""The written logs are few, but the only ones that are like Discord, or in Korean."""


def main(arguments: Sequence[str] | None = None) -> None:
    data_sets, out = read_options(arguments, __doc__, DECLARATIONS, ANSWER_MODELS)
    train(data_sets, [Sentence2Vec(name) for name in BUILT_IN], out)
    print(f"Wrote {out}")


def train(data_sets: DataSets, models: Sequence[Sentence2Vec], out: Path) -> None:
    """Write all four. They learn from several models' vectors, so that they serve any."""
    train_conversations(data_sets, models, out)
    examples = [
        example
        for data_set in data_sets.values()
        for model in models
        for example in repeats.examples_in(data_set, model)
    ]
    repeats.fit_repeats(examples).save(out / REPEATS_FILE)


def train_conversations(data_sets: DataSets, models: Sequence[Sentence2Vec], out: Path) -> None:
    irc = [log for each in of_kind(data_sets, Kind.LINKS) for log in irc_logs(each.records, models)]
    examples = {name: cues.examples_in(each) for name, each in data_sets.items()}
    chats = {
        each.name: [written_log(each.records, model) for model in models]
        for each in of_kind(data_sets, Kind.CHAT)
    }
    examples |= {name: cues.chat_examples(logs[0]) for name, logs in chats.items()}
    from_irc = cues.irc_examples(irc)

    def classifier_without(name: str) -> TextClassifier:
        kept = [each for other in examples if other != name for each in examples[other]]
        return cues.fit_cues(kept + from_irc)

    classifier = classifier_without("")
    classifier.save(out / CUES_FILE)

    # A log's cues come from a classifier that hasn't seen it, as those of real chat will.
    written = []
    for name, logs in chats.items():
        unseen_by = classifier_without(name)
        written += [CuedLog.of(log, unseen_by) for log in logs]
    irc += [with_fewer_mentions(log, _KEPT_MENTIONS) for log in irc[::2]]
    cued_irc = [CuedLog.of(log, classifier) for log in irc]
    links = fit_links(cued_irc + written * _WRITTEN_LOG_REPEATS)
    links.save(out / LINKS_FILE)
    fit_roles(written, links).save(out / ROLES_FILE)


if __name__ == "__main__":
    main()
