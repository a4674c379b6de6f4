"""Write api.md from the signatures and docstrings: `python docs/make_api.py`."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

from landform.result import Shown

PAGE = Path(__file__).with_name("api.md")
PACKAGES = {
    "landform": None,
    "landform.boundary": None,
    "landform.feedback": None,
    "landform.neat": None,
    "landform.neat.torch": ["NEAT", "backward"],
    "landform.reliability": None,
    "landform.optimization": ["LimitCheck", "Tolerance"],
    "landform.report": None,
}
INTRO = """# API reference

Made from the code by `python docs/make_api.py`. `help()` adds an example to most entries.

Throughout, `bounds` is a sequence of `(low, high)` pairs or a mapping by name, or a \
[`Space`](spaces.md). \
`rng` is a seed or a `numpy.random.Generator`, and global random state is never touched. No \
argument is modified. Bad input raises `InputError`. The Keras optimizer has \
[its own page](neat-keras.md).
"""


def signature(name, function):
    """Without annotations, which read worse than the text below them."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return name + re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(bare)))


def prose(thing):
    text = inspect.cleandoc(thing.__doc__ or "").partition(">>>")[0].strip()
    text = re.sub(r"\n {8,}", " ", text)
    text = re.sub(r"^    ([*\w]+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(Args|Raises):\n", "", text, flags=re.MULTILINE)


def members(cls):
    inherited = {"plot": Shown.plot} if issubclass(cls, Shown) else {}
    for name, raw in (vars(cls) | inherited).items():
        if name.startswith("_"):
            continue
        if isinstance(raw, property | cached_property):
            shown = name
        elif inspect.isroutine(getattr(cls, name)):
            shown = signature(name, getattr(cls, name))
        else:
            continue
        summary = " ".join(prose(getattr(cls, name)).partition("\n\n")[0].split())
        yield f"- `.{shown}`" + (f": {summary}" if summary else "")


def entry(name, thing):
    lines = [f"### {name}", ""]
    is_class = inspect.isclass(thing)
    fields = is_class and (getattr(thing, "_fields", None) or getattr(thing, "__match_args__", ()))
    made_by_hand = not is_class or (not fields and inspect.isfunction(vars(thing).get("__init__")))
    if made_by_hand:
        lines += [f"`{signature(name, thing)}`", ""]
    if not prose(thing).startswith(f"{name}("):  # Python writes that for an undocumented record.
        lines += [prose(thing), ""]
    if fields:
        lines += ["Fields: " + ", ".join(f"`{f}`" for f in fields if f[0] != "_") + ".", ""]
    listed = list(members(thing)) if is_class else []
    return lines + (listed and [*listed, ""])


def render():
    lines, seen = [INTRO], []
    for package, names in PACKAGES.items():
        module = import_module(package)
        lines += [f"## {package}", ""]
        for name in sorted(names or module.__all__, key=str.lower):
            if (thing := getattr(module, name)) not in seen:
                seen.append(thing)
                lines += entry(name, thing)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
