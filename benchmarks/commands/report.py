"""Set the timings side by side: the two sizes, and the two checkouts."""

_SILENCE_ALLOWED_SECONDS = 2
_COLUMN_WIDTH = 13
_HEADINGS = {
    "usual_s": "Usual, s",
    "large_s": "Large, s",
    "growth": "Growth",
    "other_usual_s": "Other, usual",
    "other_large_s": "Other, large",
    "speed_up_usual": "Faster, usual",
    "speed_up_large": "Faster, large",
}


def rows(this, other):
    """Return each command's figures by its name. Each argument holds the timings by size."""
    return {name: _row(name, this, other) for name in this["usual"]}


def _row(name, this, other):
    timings = {size: by_name[name] for size, by_name in this.items()}
    row = {f"{size}_s": round(each.cpu_seconds, 4) for size, each in timings.items()}
    if "large" in timings:
        row["growth"] = round(timings["large"].cpu_seconds / timings["usual"].cpu_seconds, 1)
    row["is_slow_and_silent"] = any(
        each.is_silent and each.cpu_seconds > _SILENCE_ALLOWED_SECONDS for each in timings.values()
    )
    if other and name in other["usual"]:
        for size, by_name in other.items():
            seconds = by_name[name].cpu_seconds
            row[f"other_{size}_s"] = round(seconds, 4)
            row[f"speed_up_{size}"] = round(seconds / timings[size].cpu_seconds, 2)
    return row


def as_table(rows):
    keys = [key for key in _HEADINGS if any(key in row for row in rows.values())]
    name_width = max(map(len, rows))

    def line(name, cells):
        return "  ".join([name.ljust(name_width), *(cell.rjust(_COLUMN_WIDTH) for cell in cells)])

    lines = [line("", [_HEADINGS[key] for key in keys])]
    lines += [line(name, [_cell(key, row) for key in keys]) for name, row in rows.items()]
    if silent := [name for name, row in rows.items() if row["is_slow_and_silent"]]:
        lines.append(f"\nOver {_SILENCE_ALLOWED_SECONDS} s with no progress: {', '.join(silent)}")
    return "\n".join(lines)


def _cell(key, row):
    if key not in row:
        return ""
    return f"{row[key]:.3f}" if key.endswith("_s") else f"{row[key]:.1f}×"
