"""Put a penalty into words."""

from s2v.records.enforcement import Penalty
from s2v_cogs.ui.reply import Reply


def about_penalty(reply: Reply, stage: str, penalty: Penalty, count: int = 0) -> str:
    """Return the sentence about a penalty whose key begins with `stage`, such as "will"."""
    if not penalty.is_time_out:
        return reply.say(f"{stage}_{penalty.name.lower()}", count=count)
    length = reply.say(f"length_{penalty.name.lower()}")
    return reply.say(f"{stage}_time_out", count=count, length=length)
