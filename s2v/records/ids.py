"""Convert between Discord's ids and the times at which they were given."""

_DISCORD_EPOCH_MS = 1_420_070_400_000


IDS_A_MILLISECOND = 1 << 22


def id_at(seconds: float) -> int:
    """Return the lowest id that Discord could give at a Unix time."""
    return max(int(seconds * 1000) - _DISCORD_EPOCH_MS, 0) << 22


def time_of(id: int) -> float:
    return ((id >> 22) + _DISCORD_EPOCH_MS) / 1000
