"""Lay out the buttons and menus under a case's card."""

from collections.abc import Mapping
from typing import Any

import discord
from discord import ButtonStyle

from s2v_cogs.review.buttons import CaseAction, CaseControl, CasePage, page_of
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.language import say

_OPTION_CHARACTERS = 50
_NAVIGATION = (CaseAction.BACK, CaseAction.MORE, CaseAction.CANCEL)


def for_case(
    visible: VisibleCase, language: str, case_page: CasePage, *, private: bool
) -> discord.ui.View:
    """Return the buttons for acting on a case and for judging it."""
    view = discord.ui.View(timeout=None)
    if visible.expired:
        return view
    verdict = visible.case.verdict
    if verdict != "not_spam" and (visible.copies or visible.hidden):
        view.add_item(_button(language, CaseAction.DELETE, case_page, ButtonStyle.danger))
        view.add_item(_button(language, CaseAction.TIME_OUT, case_page, ButtonStyle.danger))
    if verdict:
        view.add_item(_button(language, CaseAction.UNDO, case_page))
    else:
        view.add_item(_button(language, CaseAction.NOT_SPAM, case_page))
        view.add_item(_button(language, CaseAction.SPAM, case_page))
    if visible.hidden and not private:
        view.add_item(_button(language, CaseAction.SHOW, case_page, ButtonStyle.primary))
    _add_page_buttons(view, visible, language, case_page)
    return view


def for_choosing(
    visible: VisibleCase, language: str, case_page: CasePage, names: Mapping[int, str]
) -> discord.ui.View:
    """Return the controls for choosing the copies to delete. `names` is by author id."""
    view = discord.ui.View(timeout=None)
    options = [
        discord.SelectOption(
            label=f"{position}. {names.get(copy.author_id, copy.author_id)}"[:_OPTION_CHARACTERS],
            value=str(copy.number),
            default=not copy.spared,
        )
        for position, copy in page_of(visible.copies, case_page.page).items()
        if not visible.is_gone(copy)
    ]
    if options:
        menu = discord.ui.Select[Any](
            options=options,
            min_values=0,
            max_values=len(options),
            required=False,  # Discord refuses a required menu in which nothing need be chosen
        )
        view.add_item(CaseControl(menu, CaseAction.CHOOSE, case_page))
    count = len(visible.to_delete)
    confirm = discord.ui.Button[Any](
        label=say(language, "button_delete_now", count=count),
        style=ButtonStyle.danger,
        disabled=not count,
    )
    view.add_item(CaseControl(confirm, CaseAction.DELETE_NOW, case_page))
    view.add_item(_button(language, CaseAction.CANCEL, case_page))
    _add_page_buttons(view, visible, language, case_page)
    return view


def _add_page_buttons(
    view: discord.ui.View, visible: VisibleCase, language: str, case_page: CasePage
) -> None:
    if case_page.page:
        view.add_item(_button(language, CaseAction.BACK, case_page.turned(-1)))
    if page_of(visible.copies, case_page.page + 1):
        view.add_item(_button(language, CaseAction.MORE, case_page.turned(1)))


def _button(
    language: str,
    action: CaseAction,
    case_page: CasePage,
    style: ButtonStyle = ButtonStyle.secondary,
) -> CaseControl:
    key = action.value if action in _NAVIGATION else f"button_{action}"
    button = discord.ui.Button[Any](label=say(language, key), style=style)
    return CaseControl(button, action, case_page)
