"""The ids of a case's buttons and menus, and the clicks that they stand for.

All that a click needs is in its id, so a button outlives a restart.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Any, Self

import discord

from s2v.records.case import Copy
from s2v.records.enforcement import Penalty

COG_NAME = "s2v cases"
COPIES_A_PAGE = 20

Component = discord.ui.Button[Any] | discord.ui.Select[Any]


class CaseAction(StrEnum):
    """What a button or menu does. The values are in the ids of buttons already posted."""

    OPEN = "open"
    SHOW = "show"
    BACK = "back"
    MORE = "more"
    CLEAN_UP = "clean_up"
    """Opens the choice of copies and of a penalty, and does nothing yet."""
    CLEAN_UP_NOW = "clean_up_now"
    DELETE = "delete"
    """Opens the choice of copies, and deletes nothing yet."""
    CHOOSE = "choose"
    DELETE_NOW = "delete_now"
    CANCEL = "cancel"
    TIME_OUT = "time_out"
    """Gives the usual time-out at once. The next three ask first."""
    TIME_OUT_FOR = "time_out_for"
    KICK = "kick"
    BAN = "ban"
    CHOOSE_PENALTY = "choose_penalty"
    PENALIZE_NOW = "penalize_now"
    SPAM = "spam"
    NOT_SPAM = "not_spam"
    UNDO = "undo"


class Choosing(IntEnum):
    """What a moderator is choosing copies for. The values are in the ids of buttons too."""

    NOTHING = 0
    TO_DELETE = 1
    TO_CLEAN_UP = 2
    TO_PENALIZE = 3


@dataclass(frozen=True)
class CasePage:
    """Where in a case a reader is."""

    case_id: int
    page: int = 0
    last_number: int = 0
    """The last copy that they were shown, if not all."""
    choosing: Choosing = Choosing.NOTHING
    penalty: Penalty = Penalty.NONE
    """What the authors of the chosen copies will be given."""

    def turned(self, pages: int) -> Self:
        return replace(self, page=self.page + pages)


def page_of(copies: Sequence[Copy], page: int) -> dict[int, Copy]:
    """Return one page's copies, by their position in the case. The first position is 1."""
    start = page * COPIES_A_PAGE
    return dict(enumerate(copies[start : start + COPIES_A_PAGE], start=start + 1))


@dataclass(frozen=True)
class CaseClick:
    """One use of a case's button or menu."""

    action: str
    case_page: CasePage
    chosen: Sequence[int] = ()
    """The values selected in a menu."""
    offered: Sequence[int] = ()
    """All the values of that menu."""


class CaseControl(
    discord.ui.DynamicItem[Component],
    template=(
        r"s2v:case:(?P<action>\w+):(?P<case>\d+):(?P<page>\d+):(?P<last>\d+)"
        r":(?P<choosing>[0-3])(?::(?P<penalty>\d+))?"
    ),
):
    """A button or menu that passes its clicks to the cog."""

    def __init__(self, item: Component, action: str, case_page: CasePage) -> None:
        item.custom_id = (
            f"s2v:case:{action}:{case_page.case_id}:{case_page.page}"
            f":{case_page.last_number}:{case_page.choosing:d}:{case_page.penalty:d}"
        )
        super().__init__(item)
        self._action = action
        self._case_page = case_page

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: Any, match: re.Match[str], /
    ) -> Self:
        case_page = CasePage(
            case_id=int(match["case"]),
            page=int(match["page"]),
            last_number=int(match["last"]),
            choosing=Choosing(int(match["choosing"])),
            penalty=Penalty(int(match["penalty"] or 0)),
        )
        return cls(item, match["action"], case_page)

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        click = CaseClick(self._action, self._case_page)
        if isinstance(self.item, discord.ui.Select):
            click = replace(
                click,
                chosen=[int(value) for value in self.item.values],
                offered=[int(option.value) for option in self.item.options],
            )
        await interaction.client.get_cog(COG_NAME).click(interaction, click)
