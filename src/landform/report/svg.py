"""Matplotlib's SVG, made small enough that a page with forty plots can be mailed."""

import base64
import io
import re

from PIL import Image

_COLOURS = 128  # Tuned.


def data_address(svg: str) -> str:
    svg = re.sub(r">\s+<", "><", svg)
    svg = re.sub(r'(?<=<g) id="[^"]*"| transform="rotate\(-0 [^"]*"', "", svg)  # They do nothing.
    svg = re.sub(r'(<path (?:id="\w+" )?d=")([^"]*)', lambda path: path[1] + _rounded(path[2]), svg)
    svg = re.sub(
        r'(href="data:image/png;base64,)([^"]*)', lambda png: png[1] + _paletted(png[2]), svg
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _rounded(path: str) -> str:
    """To a hundredth of a point."""
    return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(path.split()))


def _paletted(png: str) -> str:
    smaller = io.BytesIO()
    with Image.open(io.BytesIO(base64.b64decode(png))) as image:
        image.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(smaller, "png")
    return base64.b64encode(smaller.getvalue()).decode()
