"""Draw counts over time as stacked bars. It holds only numbers, so it quotes nobody."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 900, 320, 60, 20, 40
_BACKGROUND, _GRID, _INK = "#2b2d31", "#3f4147", "#b5bac1"
_LABELS = 8


def stacked_bars(
    labels: Sequence[str], bars: Sequence[Sequence[int]], colours: Sequence[str]
) -> bytes:
    """Return a PNG with a bar for each label, and in each bar a count for each colour."""
    image = Image.new("RGB", (_WIDTH, _HEIGHT), _BACKGROUND)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    step = -(-max(1, *map(sum, bars)) // 4)
    floor, unit = _HEIGHT - _BOTTOM, (_HEIGHT - _BOTTOM - _TOP) / (4 * step)
    for count in range(0, 4 * step + 1, step):
        y = floor - count * unit
        draw.line([(_LEFT, y), (_WIDTH - _TOP, y)], _GRID)
        draw.text((_LEFT - 8, y), f"{count:,}", _INK, font, anchor="rm")
    width = (_WIDTH - _LEFT - _TOP) / len(bars)
    for position, (label, counts) in enumerate(zip(labels, bars, strict=True)):
        middle, bottom, half = _LEFT + (position + 0.5) * width, float(floor), min(0.4 * width, 40)
        for count, colour in zip(counts, colours, strict=True):
            if count:
                draw.rectangle(
                    [middle - half, bottom - count * unit, middle + half, bottom], colour
                )
                bottom -= count * unit
        if (len(bars) - 1 - position) % -(-len(bars) // _LABELS) == 0:
            draw.text((middle, floor + 10), label, _INK, font, anchor="mt")
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
