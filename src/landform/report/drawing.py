"""What all plots share: the look, and the SVG image that a page can embed."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from landform.arrays import Floats
from landform.errors import printable

BLUE = "#2b6a9b"
ORANGE = "#d1600a"
GREY = "#8b96a0"
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 6),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser has fonts for every script; Matplotlib does not.
    "svg.hashsalt": "landform",
    "text.parse_math": False,  # A $ in a column name is a $.
}


def image(draw: Callable[[Any], None], size: tuple[float, float]) -> str:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(size, layout="constrained")
        draw(figure.subplots())
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def axis_label(name: str) -> str:
    return "\n".join(textwrap.wrap(printable(name), 32, max_lines=2, placeholder="…"))


def wants_log(values: Floats) -> bool:
    """Positive values that a linear axis would press against one edge."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return bool(low > 0 and high / 30 > low and middle - low < 0.1 * (high - low))


def log_axis(axes: Any, which: str) -> None:
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    if high / 30 < low:  # Whole decades would leave one label, or none.
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")
