"""Convert between Discord's ids and the times at which they were given."""

_DISCORD_EPOCH_MS = 1_420_070_400_000
_BITS_BELOW_TIME = 22
"""An id starts with the milliseconds since Discord's epoch. This many bits follow."""

IDS_A_MILLISECOND = 1 << _BITS_BELOW_TIME


def id_at(seconds: float) -> int:
    """Return the lowest id that Discord could give at a Unix time."""
    milliseconds = max(int(seconds * 1000) - _DISCORD_EPOCH_MS, 0)
    return milliseconds << _BITS_BELOW_TIME


def time_of(id: int) -> float:
    """Return the Unix time at which Discord gave an id."""
    milliseconds = id >> _BITS_BELOW_TIME
    return (milliseconds + _DISCORD_EPOCH_MS) / 1000
