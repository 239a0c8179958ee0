"""Run every stage of training, and write the model folder."""

from dataclasses import asdict
from pathlib import Path

from s2v.errors import InputError
from s2v.models.blend.networks import KOREAN_FOLDER
from s2v.models.blend.weights import Weights
from s2v.training.data_sets import DataSets, Language
from s2v.training.examples import translations_in
from s2v.training.folders import new_folder, require_unused
from s2v.training.network.export import heads_of, write_network
from s2v.training.network.stages import Stages
from s2v.training.network.word_stages import train_words
from s2v.training.network.work_folder import WorkFolder, digest_of
from s2v.training.rarity import fit_spelling
from s2v.training.recipe import Recipe
from s2v.training.samples import sample


def build(data_sets: DataSets, recipe: Recipe, work: Path, out: Path) -> None:
    """Train a model into `out`, going on from whatever an earlier run left in `work`."""
    require_unused(out)
    _require_enough(data_sets)
    settings = asdict(recipe) | {name: digest_of(each) for name, each in data_sets.items()}
    work_folder = WorkFolder(work, settings)
    spelling = fit_spelling(sample(data_sets))
    stages = Stages(data_sets, spelling, recipe, work_folder)
    heads = heads_of(stages.korean, stages.english)
    words = train_words(stages)
    with new_folder(out) as folder:
        Weights(words, spelling, heads).save(folder)
        write_network(stages.korean, stages.pieces_file, folder / KOREAN_FOLDER)


def _require_enough(data_sets: DataSets) -> None:
    """Refuse now what would otherwise fail an hour into the run."""
    for language in Language:
        declared = [each.declared for each in data_sets.values()]
        in_language = [each for each in declared if each.language == language]
        if not any(each.weight for each in in_language):
            raise InputError(f"Training needs a labelled {language} set with a weight.")
        if not any(each.imitated_texts for each in in_language):
            raise InputError(f"Training needs a {language} set with imitated_texts.")
    if not translations_in(data_sets):
        raise InputError("Training needs a set of translations.")
