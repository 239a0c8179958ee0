"""Draw counts over time as stacked bars. The chart holds only numbers, so it quotes nobody."""

import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

_WIDTH_PIXELS = 900
_HEIGHT_PIXELS = 320
_FONT_PIXELS = 16

# The edges of the plot. Counts are written to its left, and labels below it.
_LEFT_X = 60
_RIGHT_X = _WIDTH_PIXELS - 20
_TOP_Y = 20
_BOTTOM_Y = _HEIGHT_PIXELS - 40
_COUNT_GAP_PIXELS = 8
_LABEL_GAP_PIXELS = 10

_GRID_STEPS = 4
_MAX_LABELS = 8
_BAR_SHARE_OF_SLOT = 0.8
_MAX_BAR_PIXELS = 80

# Discord's dark theme.
_BACKGROUND_COLOUR = "#2b2d31"
_GRID_COLOUR = "#3f4147"
_TEXT_COLOUR = "#b5bac1"

_ANCHOR_RIGHT_MIDDLE = "rm"
_ANCHOR_MIDDLE_TOP = "mt"


def stacked_bars(
    labels: Sequence[str], bars: Sequence[Sequence[int]], colours: Sequence[str]
) -> bytes:
    """Return a PNG with a bar for each label, and in each bar a count for each colour."""
    image = Image.new("RGB", (_WIDTH_PIXELS, _HEIGHT_PIXELS), _BACKGROUND_COLOUR)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(_FONT_PIXELS)

    tallest = max(sum(counts) for counts in bars)
    count_per_step = math.ceil(max(tallest, 1) / _GRID_STEPS)
    top_count = _GRID_STEPS * count_per_step
    pixels_per_count = (_BOTTOM_Y - _TOP_Y) / top_count
    for count in range(0, top_count + 1, count_per_step):
        y = _BOTTOM_Y - count * pixels_per_count
        draw.line([(_LEFT_X, y), (_RIGHT_X, y)], _GRID_COLOUR)
        count_at = (_LEFT_X - _COUNT_GAP_PIXELS, y)
        draw.text(count_at, f"{count:,}", _TEXT_COLOUR, font, anchor=_ANCHOR_RIGHT_MIDDLE)

    slot_pixels = (_RIGHT_X - _LEFT_X) / len(bars)
    bar_pixels = min(_BAR_SHARE_OF_SLOT * slot_pixels, _MAX_BAR_PIXELS)
    bars_per_label = math.ceil(len(bars) / _MAX_LABELS)
    for position, (label, counts) in enumerate(zip(labels, bars, strict=True)):
        middle_x = _LEFT_X + (position + 0.5) * slot_pixels
        heights = [count * pixels_per_count for count in counts]
        _draw_bar(draw, middle_x, bar_pixels, heights, colours)
        # Counting from the right gives the latest bar a label.
        bars_to_the_right = len(bars) - 1 - position
        if bars_to_the_right % bars_per_label == 0:
            label_at = (middle_x, _BOTTOM_Y + _LABEL_GAP_PIXELS)
            draw.text(label_at, label, _TEXT_COLOUR, font, anchor=_ANCHOR_MIDDLE_TOP)

    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def _draw_bar(
    draw: ImageDraw.ImageDraw,
    middle_x: float,
    width: float,
    heights: Sequence[float],
    colours: Sequence[str],
) -> None:
    """Stack a block of each colour, from the bottom of the plot upwards."""
    left = middle_x - width / 2
    right = middle_x + width / 2
    bottom = float(_BOTTOM_Y)
    for height, colour in zip(heights, colours, strict=True):
        if height:
            top = bottom - height
            draw.rectangle([left, top, right, bottom], colour)
            bottom = top
