"""Build the commands of search."""

from s2v.config import Feature
from s2v_cogs.search.autocomplete import EarlierQuestions
from s2v_cogs.search.pages import PageFinder
from s2v_cogs.search.similar import COG_NAME, PageButton, SimilarCommand
from s2v_cogs.search.slang_commands import SlangCommands
from s2v_cogs.ui.old_buttons import OldButtons
from s2v_cogs.wiring.feature_parts import FeatureParts
from s2v_cogs.wiring.shared import Shared


def feature(shared: Shared) -> FeatureParts:
    """Return all that search adds to the bot."""
    if not shared.config.has(Feature.SEARCH):
        return FeatureParts(cogs=[OldButtons(shared.bot, shared.respond, PageButton, COG_NAME)])
    settings = shared.tables.settings
    questions = EarlierQuestions(
        settings, shared.app.search, shared.prover, shared.rechecker, shared.background
    )
    similar = SimilarCommand(
        shared.bot, shared.respond, settings, page_finder(shared), questions, shared.quotes
    )
    return FeatureParts(cogs=[similar], groups=[SlangCommands(shared.respond, settings)])


def page_finder(shared: Shared) -> PageFinder:
    return PageFinder(
        messages=shared.app.search,
        answers=shared.app.answer_finder,
        prover=shared.prover,
        rechecker=shared.rechecker,
        backfill=shared.backfill,
    )
