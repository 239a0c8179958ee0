"""Lay out the private panel on which a moderator chooses copies, and confirms what will happen."""

from collections.abc import Mapping
from typing import Any

import discord

from s2v.records.enforcement import Penalty
from s2v_cogs.review import penalties
from s2v_cogs.review.buttons import CaseAction, CaseControl, CasePage, Choosing, page_of
from s2v_cogs.review.controls import add_page_buttons, button
from s2v_cogs.review.penalty_wording import about_penalty
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.reply import Reply

_OPTION_CHARACTERS = 50
_PENALTIES_MILDEST_FIRST = [
    Penalty.NONE,
    Penalty.TEN_MINUTES,
    Penalty.HOUR,
    Penalty.DAY,
    Penalty.WEEK,
    Penalty.KICK,
    Penalty.BAN,
]


def question(reply: Reply, visible: VisibleCase, case_page: CasePage) -> str:
    """Say what confirming will do."""
    if case_page.choosing is Choosing.TO_DELETE:
        return reply.say("choose")
    steps = []
    if accounts := _count_accounts(visible, case_page.penalty):
        steps.append(about_penalty(reply, "will", case_page.penalty, accounts))
    if case_page.choosing is Choosing.TO_CLEAN_UP:
        if visible.to_delete:
            steps.insert(0, reply.say("will_delete", count=len(visible.to_delete)))
        steps.append(reply.say("will_confirm"))
    return "\n".join([reply.say("choose_and_confirm"), *(f"- {step}" for step in steps)])


def controls(
    reply: Reply, visible: VisibleCase, case_page: CasePage, names: Mapping[int, str]
) -> discord.ui.View:
    """Return the menus and the button that confirms. `names` is by author id."""
    view = discord.ui.View(timeout=None)
    if options := _copy_options(visible, case_page, names):
        menu = discord.ui.Select[Any](
            options=options,
            min_values=0,
            max_values=len(options),
            required=False,  # Discord refuses a required menu in which nothing need be chosen
        )
        view.add_item(CaseControl(menu, CaseAction.CHOOSE, case_page))
    if options := _penalty_options(reply, case_page):
        menu = discord.ui.Select[Any](options=options)
        view.add_item(CaseControl(menu, CaseAction.CHOOSE_PENALTY, case_page))
    view.add_item(_confirm_button(reply, visible, case_page))
    view.add_item(button(reply.language, CaseAction.CANCEL, case_page))
    add_page_buttons(view, visible, reply.language, case_page)
    return view


def _copy_options(
    visible: VisibleCase, case_page: CasePage, names: Mapping[int, str]
) -> list[discord.SelectOption]:
    """Offer one page's copies. A deleted one matters only if its author may be penalized."""
    return [
        discord.SelectOption(
            label=f"{position}. {names.get(copy.author_id, copy.author_id)}"[:_OPTION_CHARACTERS],
            value=str(copy.number),
            default=not copy.spared,
        )
        for position, copy in page_of(visible.copies, case_page.page).items()
        if case_page.penalty or not visible.is_gone(copy)
    ]


def _penalty_options(reply: Reply, case_page: CasePage) -> list[discord.SelectOption]:
    """Offer the penalties that the moderator may give, where there is a choice."""
    offered = [each for each in _PENALTIES_MILDEST_FIRST if penalties.may_give(reply.member, each)]
    if case_page.choosing is not Choosing.TO_CLEAN_UP:
        offered = [each for each in offered if each.is_time_out and case_page.penalty.is_time_out]
    if len(offered) < 2:
        return []
    return [
        discord.SelectOption(
            label=about_penalty(reply, "option", penalty),
            value=f"{penalty:d}",
            default=penalty is case_page.penalty,
        )
        for penalty in offered
    ]


def _confirm_button(reply: Reply, visible: VisibleCase, case_page: CasePage) -> CaseControl:
    if case_page.choosing is Choosing.TO_DELETE:
        action = CaseAction.DELETE_NOW
        count = len(visible.to_delete)
        label = reply.say("button_delete_now", count=count)
    elif case_page.choosing is Choosing.TO_CLEAN_UP:
        action = CaseAction.CLEAN_UP_NOW
        count = len(visible.chosen)
        label = reply.say("button_clean_up_now", count=count)
    else:
        action = CaseAction.PENALIZE_NOW
        count = _count_accounts(visible, case_page.penalty)
        label = about_penalty(reply, "confirm", case_page.penalty, count)
    item = discord.ui.Button[Any](label=label, style=discord.ButtonStyle.danger, disabled=not count)
    return CaseControl(item, action, case_page)


def _count_accounts(visible: VisibleCase, penalty: Penalty) -> int:
    owing = penalties.owing(visible.chosen, penalty)
    return len({copy.author_id for copy in owing if not copy.is_webhook})
