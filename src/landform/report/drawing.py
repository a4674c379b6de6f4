"""What all plots share: the look, the axes' labels, and the SVG image that a page can embed.

A dark page inverts its images' lightness. So no plot relies on hue alone, and no text says
"darker" or "black".
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context, style
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, ScalarFormatter

from landform.arrays import Floats
from landform.digits import figure, figures
from landform.errors import printable
from landform.labels import short_labels
from landform.report.svg import data_address

BLUE = "#2b6a9b"
ORANGE = "#d1600a"
GREY = "#7d8893"
INK = "#1d2730"
BLUES = LinearSegmentedColormap.from_list("", ["#f7fbff", "#9ecae1", "#3f8fc5", "#0b4083"])
SMALL = (3.6, 2.7)
WIDE = (5.0, 3.2)  # In inches. The text of a wider one would be too small on a phone.
ROW = 0.2  # The height of a line of text, in inches.
_COLOURS = ORANGE, "#6a3d9a", "#1b7837", INK, BLUE
_LINE = 30  # Tuned. The characters in a line of an axis's label,
TICK = 24  # and in a tick's.
_MOST_LEVELS = 20  # Tuned. So many names fit along an axis.
_AS_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}  # A $ in a name is a $.
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # Otherwise the labels are laid out once more, to place a title.
    "font.sans-serif": ["DejaVu Sans"],  # Every text repeats this list.
    "font.size": 10,
    "savefig.format": "svg",  # So that text is measured once, and not for a bitmap too.
    "svg.fonttype": "none",  # The browser has fonts for every script; Matplotlib does not.
    "svg.hashsalt": "landform",
}


class Picture(NamedTuple):
    """`draw` takes Matplotlib axes. `text` stands in for the picture where it cannot be seen."""

    draw: Callable[[Any], None]
    text: str
    size: tuple[float, float] = WIDE

    def onto(self, axes: Any) -> None:
        others = set(axes.figure.axes) - {axes}
        with rc_context(_AS_TEXT):
            self.draw(axes)
            for each in set(axes.figure.axes) - others:  # With any colour bar.
                _tell_ticks_apart(each)
        # These texts were made with the axes, under the user's settings.
        for axis in (axes.xaxis, axes.yaxis):
            for text in (axis.label, *(tick.label1 for tick in axis.majorTicks)):
                text.set(parse_math=False, usetex=False)

    def __html__(self) -> str:
        """An `img` element, which is what a template shows for it."""
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            sheet, svg = Figure(self.size), io.StringIO()
            self.onto(sheet.subplots())
            # The image grows to hold its labels. A layout engine would shrink the axes instead.
            box = sheet.get_tightbbox().padded(0.1)
            unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            sheet.savefig(svg, format="svg", dpi=150, bbox_inches=box, metadata=unsigned)
        width, height = round(96 * box.width), round(96 * box.height)  # In CSS pixels.
        tag = Markup('<img src="{}" alt="{}" width="{}" height="{}">')
        return tag.format(data_address(svg.getvalue()), printable(self.text), width, height)


class _Ticks(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return figure(float(x), 6)

    def format_ticks(self, values: Any) -> list[str]:
        step = np.abs(np.diff(values)).min() if len(values) > 1 else 0.0
        return figures([float(v) if abs(v) > 1e-6 * step else 0.0 for v in values], 3)


def _tell_ticks_apart(axes: Any) -> None:
    """Whole numbers at each tick, with no offset in a corner, and only as many as fit."""
    for axis in (axes.xaxis, axes.yaxis):
        if type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(_Ticks())
    locator, formatter = axes.xaxis.get_major_locator(), axes.xaxis.get_major_formatter()
    if isinstance(locator, MaxNLocator) and isinstance(formatter, _Ticks):
        longest = max(map(len, formatter.format_ticks(locator())))
        room = 11 * axes.bbox.width / axes.figure.dpi  # In characters.
        locator.set_params(nbins=int(np.clip(room // (longest + 2), 2, 6)))
        if 3 * longest > room:
            axes.tick_params("x", labelrotation=20)


def axis_label(name: str, among: Iterable[str] = ()) -> str:
    """A name on a line or two, which differs from the labels of the names that it is `among`."""
    names = list(dict.fromkeys([*among, name]))
    return textwrap.fill(short_labels(names, 2 * _LINE - 6)[names.index(name)], _LINE)


def name_levels(axes: Any, which: str, places: Iterable[float], names: Iterable[object]) -> None:
    """Name a choice's options along an axis. Those that would overlap are counted instead."""
    named = sorted(zip(places, short_labels(names, TICK), strict=True))
    least = (named[-1][0] - named[0][0]) / _MOST_LEVELS
    ticks: dict[float, list[str]] = {}
    for place, name in named:
        last = max(ticks, default=-np.inf)
        ticks.setdefault(last if place - last < least else place, []).append(name)
    texts = [f"{first} (+{len(rest)})" if rest else first for first, *rest in ticks.values()]
    is_crowded = which == "x" and len(texts) * max(map(len, texts)) > 36
    turned = {"rotation": 90} if is_crowded else {}
    getattr(axes, f"set_{which}ticks")(list(ticks), texts, size=8, **turned)


def name_rows(axes: Any, names: Sequence[object], most: int | None = None) -> None:
    """A row for each of the first names, from the top down."""
    texts = short_labels(names, _LINE)[:most]
    axes.set_yticks(range(len(texts)), texts, size=9)
    axes.set_ylim(len(texts) - 0.4, -0.6)


def rows_size(count: int) -> tuple[float, float]:
    return 3.8, max(1.3 * ROW * count, 1.0)


def legend(axes: Any, handles: Sequence[Any] | None = None) -> None:
    """Above the axes, in as many columns as fit."""
    handles = axes.get_legend_handles_labels()[0] if handles is None else handles
    if not handles:
        return
    texts = [handle.get_label() for handle in handles]
    room = 15 * axes.bbox.width / axes.figure.dpi  # In characters.
    columns = max(int(room // (max(map(len, texts)) + 6)), 1)
    look = {"frameon": False, "fontsize": 9, "columnspacing": 1, "handletextpad": 0.4}
    axes.legend(
        handles, texts, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderpad=0, **look
    )


def line_style(rank: int) -> dict[str, Any]:
    """A colour, and dashes that no other rank has."""
    dashes = ["-", "--"][rank] if rank < 2 else (0, (6, 1.5, *(1, 1.5) * (rank - 1)))
    return {"color": _COLOURS[rank % len(_COLOURS)], "linestyle": dashes}


def only_words(text: str) -> Picture:
    """For a result with nothing to draw."""

    def draw(axes: Any) -> None:
        lines = textwrap.fill(printable(text), 48)
        axes.text(0.5, 0.5, lines, ha="center", va="center", transform=axes.transAxes)
        axes.set_axis_off()

    return Picture(draw, text, (4.0, 1.0))


def wants_log(values: Floats) -> bool:
    """Positive values that a linear axis would press against one edge."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return bool(low > 0 and high / 30 > low and middle - low < 0.1 * (high - low))


def log_axis(axes: Any, which: str) -> None:
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    if high / 5 < low:
        axis.set_major_locator(MaxNLocator(5))
    elif high / 30 < low:  # Whole decades would leave one label, or none.
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(_Ticks())
    axis.set_minor_formatter("")


def symlog_axis(axes: Any, which: str, linear: float) -> None:
    """Logarithmic on both sides of 0, beyond `linear`."""
    getattr(axes, f"set_{which}scale")("symlog", linthresh=linear)
    axis = getattr(axes, f"{which}axis")
    axis.get_major_locator().set_params(numticks=6)
    axis.set_major_formatter(_Ticks())
