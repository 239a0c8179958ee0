"""A case's buttons and menus. All that a click needs is in its id, so they outlive a restart."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import discord

COG_NAME = "s2v cases"
PAGE = 20


@dataclass(frozen=True)
class CasePage:
    """Where in a case a reader is."""

    case_id: int
    page: int = 0
    last_number: int = 0
    """The last copy that they were shown, if not all."""
    choosing: bool = False
    """They are choosing the copies to delete."""

    def turned(self, pages: int) -> Self:
        return replace(self, page=self.page + pages)


class CaseControl(
    discord.ui.DynamicItem[discord.ui.Button[Any] | discord.ui.Select[Any]],
    template=r"s2v:case:(?P<action>\w+):(?P<case>\d+):(?P<page>\d+):(?P<last>\d+):(?P<choosing>[01])",
):
    def __init__(
        self,
        item: discord.ui.Button[Any] | discord.ui.Select[Any],
        action: str,
        case_page: CasePage,
    ) -> None:
        numbers = (case_page.case_id, case_page.page, case_page.last_number, case_page.choosing)
        item.custom_id = ":".join(["s2v:case", action, *(f"{each:d}" for each in numbers)])
        super().__init__(item)
        self._action, self._spot = action, case_page

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: Any, match: re.Match[str], /
    ) -> Self:
        numbers = (int(match["case"]), int(match["page"]), int(match["last"]))
        return cls(item, match["action"], CasePage(*numbers, match["choosing"] == "1"))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        chosen, offered = [], []
        if isinstance(self.item, discord.ui.Select):
            chosen = [int(value) for value in self.item.values]
            offered = [int(option.value) for option in self.item.options]
        cog = interaction.client.get_cog(COG_NAME)
        await cog.click(interaction, self._action, self._spot, chosen, offered)
