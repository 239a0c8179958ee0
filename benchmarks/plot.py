"""Draw the docs' plot from what the other benchmarks print with --json.

python -m benchmarks.plot quality.json encoding.json search*.json --out docs/benchmarks.png
"""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

OUR_COLOUR = "#2a62c9"
PEER_COLOUR = "#9aa0a8"


def bars(axes, title, values, form):
    """Draw one panel: a bar for each name, labelled with its value in the format `form`."""
    colours = [OUR_COLOUR if name.startswith("s2v") else PEER_COLOUR for name in values]
    drawn = axes.barh(list(values), list(values.values()), color=colours, height=0.6)
    axes.bar_label(drawn, [form.format(value) for value in values.values()], padding=4)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.set(xticks=[], xlim=(0, 1.2 * max(values.values())))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="quality, encoding, then searches")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    quality, encoding, *searches = (json.loads(path.read_text()) for path in options.reports)
    figure = Figure((10, 5), layout="constrained")
    (means, rates), (times, memory) = figure.subplots(2, 2)

    scores = {
        f"s2v {name}" if name in ("default", "light") else name: row["mean"]
        for name, row in quality["Tasks"].items()
        if " without " not in name
    }
    bars(means, "Quality, mean of five sets", scores, "{:.1f}")
    names = {"default": "s2v default", "light": "s2v light"}
    names["sentence_transformers"] = "multilingual MiniLM"
    for axes, title, key in [
        (rates, "Messages encoded a second", "chat_per_s"),
        (memory, "Peak memory, MB (less is better)", "peak_mb"),
    ]:
        bars(axes, title, {shown: encoding[f"{n}_{key}"] for n, shown in names.items()}, "{:,}")
    found = {}
    for search in searches:
        size = f"{search['messages']:,}"
        found[f"s2v, {size}"] = search["p50_ms"]
        found[f"numpy scan, {size}"] = search["baseline_p50_ms"]
    bars(times, "One search, ms (less is better)", found, "{:.1f}")
    figure.savefig(options.out, dpi=110)


if __name__ == "__main__":
    main()
