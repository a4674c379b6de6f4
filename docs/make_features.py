"""Writes features.md from the catalogue: `python docs/make_features.py`."""

import inspect
from pathlib import Path

from landform.ela.catalogue import GROUPS, default_options
from landform.ela.cells.markov_chain import APPROACHES

PAGE = Path(__file__).with_name("features.md")
INTRODUCTION = """\
# Feature reference

<!-- Made from the catalogue by make_features.py. Edit the group's module, then run that script. -->

A feature's full name is its group, a dot and the name below. y is minimised. Unless a group says
otherwise, standard deviations divide by n − 1, correlations are Pearson's, quantiles are linear
(type 7) and distances are Euclidean. [Measuring features](measuring.md) covers scaling, ties and
limits. "Torch" says whether a feature takes tensors, and in what it has a gradient.

The groups from `basic` to `bt` work on [a grid of cells](measuring.md#cells), and those from
`ela_conv` on [run the function](running-features.md). They are computed only when selected.
"""
GRADIENTS = {None: "no", "": "value only", "x": "x", "y": "y", "xy": "x, y"}


def render():
    lines = [INTRODUCTION]
    for group in GROUPS.values():
        lines += [f"## {group.name}", "", inspect.getdoc(group.compute), ""]
        lines += ["| Feature | Meaning | Torch |", "|---|---|---|"]
        for feature in group.listed(default_options(group)):
            remark = " Computed only [on request](measuring.md#selecting)." * feature.on_request
            name, meaning = feature.name, feature.meaning.replace("|", r"\|")
            approach, _, rest = name.partition(".")
            if approach in APPROACHES and rest:
                if approach != "min":
                    continue
                name = f"{{{','.join(APPROACHES)}}}.{rest}"
            lines.append(f"| `{name}` | {meaning}{remark} | {GRADIENTS[feature.gradients]} |")
        if group.all_options:
            lines += ["", "| Option | Default | Meaning |", "|---|---|---|"]
            lines += [
                f"| `{name}` | `{o.default!r}` | {o.meaning} |"
                for name, o in group.all_options.items()
            ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
