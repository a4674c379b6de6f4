"""What a journal knows a Python callable by: its code, and the values that the code only reads."""

import ast
import dis
import hashlib
import inspect
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

_CHANGERS = {"add", "append", "appendleft", "clear", "extend", "insert", "pop", "remove", "update"}
_CHANGERS |= {"fill", "popleft", "setdefault"}
_MAKERS = ("__init__", "__post_init__")


def digest(f: Any) -> str:
    """It follows f into the functions, classes and objects of f's own module."""
    # Each walk learns more of the methods that are reached, and of the names that are written to.
    walk, learned = _Walk(), -1
    while learned < (learned := len(walk.mentioned) + len(walk.written)):
        walk.seen.clear()
        description = walk.describe(f, own=True)
    return hashlib.sha256(repr(description).encode()).hexdigest()


class _Walk:
    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.mentioned = {"__call__", *_MAKERS}
        self.written: set[str] = set()  # Counters and logs.
        self.seen: dict[int, Any] = {}

    def describe(self, value: Any, *, own: bool = False) -> Any:
        """With `own`, the value's module counts as the user's."""
        if isinstance(
            value, int | float | complex | str | bytes | np.generic | PurePath | Enum | None
        ):
            return repr(value)
        if id(value) in self.seen:
            return "again"
        self.seen[id(value)] = value  # Held, so that its id is not reused.
        if isinstance(value, tuple | list):
            return [self.describe(item) for item in value]
        if isinstance(value, Mapping):
            return self.describe(list(value.items()))
        if isinstance(value, set | frozenset):
            return sorted(map(repr, map(self.describe, value)))
        if isinstance(value, np.ndarray) and value.dtype.kind != "O":
            return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, partial | MethodType | staticmethod | classmethod | property):
            parts = ("func", "args", "keywords", "__func__", "__self__", "fget")
            return [self.describe(getattr(value, part, None), own=own) for part in parts]
        kind = value if isinstance(value, type | FunctionType) else type(value)
        if kind is not value and hasattr(kind, "tolist"):
            return self.describe(value.tolist())
        if kind is not value and "__wrapped__" in getattr(value, "__dict__", ()):
            return self.describe(value.__wrapped__, own=own)
        if own:
            self.modules.add(kind.__module__)
        if kind.__module__ not in self.modules and not is_dataclass(kind):
            return getattr(value, "__name__", kind.__name__)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            reached = {name: each for name, each in vars(value).items() if name in self.mentioned}
            return self._read_only(reached), self.describe(value.__bases__)
        slots = {name: getattr(value, name, None) for name in getattr(kind, "__slots__", ())}
        return self.describe(kind), self._read_only(getattr(value, "__dict__", {}) | slots)

    def _read_only(self, named: Mapping[str, Any]) -> Any:
        return [(name, self.describe(named[name])) for name in sorted(named.keys() - self.written)]

    def _function(self, function: FunctionType) -> Any:
        codes = list(_codes(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        self.mentioned.update(*(code.co_names for code in codes))
        stores = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
        runs_later = function.__name__ not in _MAKERS
        self.written |= {step.argval for step in steps if runs_later and step.opname in stores}
        used = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        bound = {name: function.__globals__.get(name) for name in used}
        bound |= inspect.getclosurevars(function).nonlocals
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
        except (OSError, SyntaxError):
            # A console keeps no source, so any container may be a log.
            self.written |= {name for name, v in bound.items() if isinstance(v, list | dict | set)}
            tree = ast.Module([], [])
        self.written.update(_changed_in_place(tree) if runs_later else ())
        # Source survives a new version of Python, but a lambda's is its whole line.
        text: Any = ast.unparse(tree)
        if not text or function.__name__ == "<lambda>":
            text = [(code.co_code, code.co_names, self.describe(code.co_consts)) for code in codes]
        defaults = inspect.signature(function, follow_wrapped=False).parameters.values()
        return text, self._read_only(bound | {each.name: each.default for each in defaults})


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _changed_in_place(tree: ast.AST) -> Iterator[str]:
    """The names in `calls.append(x)`, `buffer[0] = x` and `self.seen["n"] += 1`."""
    for node in ast.walk(tree):
        stored = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Subscript | ast.Attribute) and (
            stored or getattr(node, "attr", "") in _CHANGERS
        ):
            target = node.value
            while isinstance(target, ast.Subscript):
                target = target.value
            yield getattr(target, "id", None) or getattr(target, "attr", "")
