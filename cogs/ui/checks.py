"""Who may use a command. Each of these can be given to `Responder` as its `check`."""

from s2v_cogs.access import members
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply


def require_moderator(reply: Reply) -> None:
    """Refuse anyone but a moderator."""
    if not members.is_moderator(reply.member):
        raise Refusal("moderators_only")


def require_manager(reply: Reply) -> None:
    """Refuse anyone without Manage Server."""
    if not reply.member.guild_permissions.manage_guild:
        raise Refusal("managers_only")
