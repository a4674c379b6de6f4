"""A digest of all that a Python callable holds and can reach, taken the way pickle would walk it.

Nothing is inferred about what matters. Any difference only means that a stored run is repeated.
"""

import copyreg
import dis
import hashlib
import io
import pickle
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import PurePath
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from landform.blackbox.fingerprint import is_installed

_MOST_TEXTS = 2_000  # Tuned.
_LONGEST_TEXT = 10_000  # Tuned.
_LOCKS = type(threading.Lock()), type(threading.RLock())
# These depend on what else was compiled with a function, as in a notebook's cell.
_INCIDENTAL = {"PUSH_NULL", "NOP", "EXTENDED_ARG"}
_BY_TEXT = {"eval", "exec", "globals"}  # They reach variables that the code does not name.


class Held(NamedTuple):
    state: str | None  # None where some of it cannot be looked into.
    code: dict[str, str]  # By name, each function of the user's own that was reached.
    texts: list[str]  # They may name files.
    modules: dict[str, ModuleType]  # Those of the user's own that were reached.
    files: set[str]  # Where the user's functions are written.


def held_by(value: Any, *, follow: bool = True) -> Held:
    """Without `follow`, the variables of modules do not count."""
    walk = _Walk(follow)
    try:
        walk.dump(value)
    except Exception:  # Any object can raise anything when it is asked for its state.
        walk.is_opaque = True
    code = {name: _digest(sorted(digests)) for name, digests in walk.code.items()}
    state = None if walk.is_opaque else walk.hash.hexdigest()
    texts = [*walk.constants, *walk.texts]
    return Held(state, code, texts, walk.modules, walk.files)


def entry_point(f: Any) -> str:
    """The code that a call of f runs first; or its name, if it is a library's."""
    for _ in range(20):
        if isinstance(f, partial | MethodType):
            f = f.func if isinstance(f, partial) else f.__func__
        elif "__wrapped__" in getattr(f, "__dict__", ()):
            f = f.__wrapped__
        elif isinstance(type(f).__call__, FunctionType):
            f = type(f).__call__
    if isinstance(f, FunctionType) and not is_installed(f.__code__.co_filename):
        return _instructions(f.__code__)
    return str(getattr(f, "__qualname__", type(f).__qualname__))


def own_variables(module: ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("__")}


def is_users(module: Any) -> bool:
    if getattr(module, "__name__", None) == "__main__":
        return True
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and not is_installed(file)


class _Sink:
    def __init__(self, update: Any) -> None:
        self.write = update


class _Walk(pickle.Pickler):
    """Its pickle is only ever hashed."""

    def __init__(self, follow: bool) -> None:
        self.hash, self.is_opaque, self._follow = hashlib.sha256(), False, follow
        super().__init__(_Sink(self.hash.update), protocol=5)
        self.code: dict[str, set[str]] = defaultdict(set)
        self.modules: dict[str, ModuleType] = {}
        self.files: set[str] = set()
        self.constants: dict[str, None] = {}
        self.texts: dict[str, None] = {}
        self._seen: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        """What stands in for a value that pickle would only name, or would write in any order."""
        if isinstance(value, str | PurePath):
            text = str(value)
            if len(self.texts) < _MOST_TEXTS and len(text) < _LONGEST_TEXT:
                self.texts[text] = None
            return text.encode(errors="replace")  # Whether equal texts are one object is chance.
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if not isinstance(value, FunctionType | ModuleType | type):
            return None
        if id(value) in self._seen:
            return [self._seen[id(value)][0]]
        self._seen[id(value)] = len(self._seen), value  # Held, so that its id is not reused.
        if isinstance(value, FunctionType):
            return self._function(value)
        return self._class(value) if isinstance(value, type) else self._module(value)

    def reducer_override(self, value: Any) -> Any:
        parts: Any
        if isinstance(value, (*_LOCKS, MemberDescriptorType)):
            parts = None
        elif isinstance(value, io.TextIOWrapper | io.BufferedWriter | io.BufferedReader):
            parts = getattr(value, "name", None) if value.closed or value.readable() else None
        elif isinstance(value, staticmethod | classmethod | property | cached_property):
            parts = [getattr(value, name, None) for name in ("__func__", "fget", "func")]
        elif isinstance(value, MethodType):
            parts = [value.__func__, value.__self__]
        elif isinstance(value, MappingProxyType):
            parts = dict(value)
        elif _only_wraps(value):
            parts = [value.__wrapped__]
        elif hasattr(type(value), "requires_grad"):  # A tensor's pickle holds its address.
            parts = [value.detach().cpu().double().numpy()]
        else:
            try:
                by_table = copyreg.dispatch_table.get(type(value))
                parts = by_table(value) if by_table else value.__reduce_ex__(5)
                if not isinstance(parts, str):
                    return parts
            except Exception:
                self.is_opaque, parts = True, getattr(value, "__dict__", None)
        return list, (), [type(value), parts]

    def _function(self, function: FunctionType) -> Any:
        code, cells = function.__code__, []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It has no value yet.
                cells.append(cell.cell_contents)
        held = [cells, function.__defaults__, function.__kwdefaults__]
        if is_installed(code.co_filename):
            return [code.co_qualname, held]
        self.code[code.co_qualname].add(_instructions(code))
        self.files.add(code.co_filename)
        self._reach(function.__module__)
        codes = list(_nested(code))
        names = dict.fromkeys(name for each in codes for name in each.co_names)
        texts = dict.fromkeys(text for each in codes for text in _texts_in(each.co_consts))
        imported = _operands(code, "IMPORT_NAME")
        self.constants |= texts | dict.fromkeys(f"{n.replace('.', '/')}.py" for n in imported)
        names |= dict.fromkeys(re.findall(r"@(\w+)", " ".join(texts)))  # As pandas names them.
        if self._follow and _BY_TEXT.intersection(_operands(code, "LOAD_GLOBAL")):
            self.is_opaque = True
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        used |= {f"import {n}": sys.modules[n] for n in imported if is_users(sys.modules.get(n))}
        behaviour = [_instructions(code), [each.co_code for each in codes]]
        return [behaviour, held, vars(function), used if self._follow else None]

    def _class(self, kind: type) -> Any:
        module = sys.modules.get(kind.__module__)
        if module and not is_users(module):
            return [kind.__module__, kind.__qualname__]
        self._reach(kind.__module__)
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return [kind.__qualname__, kind.__bases__, members]

    def _module(self, module: ModuleType) -> Any:
        variables = own_variables(module)
        if not is_users(module):
            settings = {
                n: v for n, v in variables.items() if type(v) in (int, float) and n[0] != "_"
            }
            return [module.__name__.encode(), settings if self._follow else None]
        self._reach(module.__name__)
        return [module.__name__.encode(), variables if self._follow else None]

    def _reach(self, name: str | None) -> None:
        if name != "__main__" and is_users(module := sys.modules.get(name or "")):
            self.modules[str(name)] = module  # type: ignore[assignment]


def _only_wraps(value: Any) -> bool:
    """Whether it is a library's cache or compiled form of a function, with no values of its own."""
    is_own = isinstance(value, partial) or is_users(sys.modules.get(type(value).__module__))
    return "__wrapped__" in getattr(value, "__dict__", ()) and not is_own


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _texts_in(constants: Any) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            yield from _texts_in(constant)


@lru_cache(maxsize=4096)
def _operands(code: CodeType, operation: str) -> tuple[str, ...]:
    steps = (step for each in _nested(code) for step in dis.get_instructions(each))
    return tuple(step.argval for step in steps if step.opname == operation)


@lru_cache(maxsize=4096)
def _instructions(code: CodeType) -> str:
    """A digest that comments, blank lines and the function's name do not change."""
    steps = []
    for step in dis.get_instructions(code):
        value = step.argval
        if isinstance(value, CodeType):
            value = _instructions(value)
        elif isinstance(value, frozenset):
            value = sorted(map(repr, value))
        elif step.opname == "KW_NAMES":
            value = code.co_consts[step.arg or 0]
        elif step.opcode in dis.hasjrel:
            value = None
        if step.opname not in _INCIDENTAL:
            steps.append((step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), value))
    return _digest(steps)


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
