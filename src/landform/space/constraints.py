"""Conditions between inputs, given as text and evaluated by simpleeval on whole columns."""

import ast
import math
import re
import unicodedata
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats
from landform.errors import InputError, did_you_mean
from landform.space.inputs import Choice

_LONGEST = 20_000  # Characters.


def _on(kind: type, operation: Any) -> Any:
    """NumPy adds flags as `or` does, and its `or` of a choice's labels gives no flags."""
    return lambda *operands: operation(*(np.asarray(each, kind) for each in operands))


_OPERATORS: dict[Any, Any] = {
    ast.Add: _on(float, np.add),
    ast.Sub: _on(float, np.subtract),
    ast.Mult: _on(float, np.multiply),
    ast.Div: _on(float, np.divide),
    ast.FloorDiv: _on(float, np.floor_divide),
    ast.Mod: _on(float, np.mod),
    ast.Pow: _on(float, np.power),
    ast.USub: _on(float, np.negative),
    ast.UAdd: _on(float, np.positive),
    ast.Not: _on(bool, np.logical_not),
}
_COMPARISONS: dict[Any, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
FUNCTIONS: dict[str, Any] = {
    name: _on(float, getattr(np, name))
    for name in ("abs", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "floor", "ceil")
} | {
    "min": lambda first, *others: reduce(np.minimum, others, first),
    "max": lambda first, *others: reduce(np.maximum, others, first),
}
# Python's own `and`, `or`, `if` and chains of comparisons take one value at a time.
_BY_ELEMENT = {kind.__name__ + " ": each for kind, each in _COMPARISONS.items()} | {
    "And ": lambda *parts: reduce(_on(bool, np.logical_and), parts),
    "Or ": lambda *parts: reduce(_on(bool, np.logical_or), parts),
    "If ": np.where,
}


class Constraint:
    """`choices` has an entry for each input: its `Choice`, or None. `inputs` are those it names."""

    def __init__(self, text: str, choices: Mapping[str, Choice | None]) -> None:
        if not isinstance(text, str) or len(text) > _LONGEST:
            raise InputError(f'each constraint must be text, such as "a < b": got {text!r:.200}')
        self.text, self.inputs = text, dict[str, None]()
        self._choices = choices
        self._known = {unicodedata.normalize("NFKC", name): name for name in choices}
        try:
            source = re.sub(r"`([^`]*)`", self._stand_in, text.strip())
            self._tree = self._rewritten(ast.parse(source, mode="eval").body)
        except (SyntaxError, MemoryError, OverflowError, RecursionError, ValueError) as error:
            cause = error if isinstance(error, InputError) else "it is not one expression"
            raise InputError(f"the constraint {text!r:.200} cannot be used: {cause}") from None

    def holds(self, columns: Mapping[str, Any], rows: int) -> Flags:
        """For each row of the columns, which hold numbers or a choice's labels."""
        found = self._value(self._tree, columns)
        if found.dtype != bool:
            raise InputError(f"the constraint {self.text!r:.200} needs a comparison, as in a < b")
        return np.broadcast_to(found, rows)

    def slacks(self, columns: Mapping[str, Any], rows: int) -> list[Floats]:
        """By how much each inequality that must hold does so. One under `or` or `not` has none."""
        return [np.broadcast_to(self._value(gap, columns), rows) for gap in _gaps(self._tree)]

    def _value(self, tree: ast.expr, columns: Mapping[str, Any]) -> Any:
        from simpleeval import InvalidExpression, SimpleEval

        evaluator = SimpleEval(_OPERATORS, FUNCTIONS | _BY_ELEMENT, _as_variables(columns))
        try:
            with np.errstate(all="ignore"):
                return np.asarray(evaluator.eval(self.text, previously_parsed=tree))
        except (InvalidExpression, ArithmeticError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"the constraint {self.text!r:.200} cannot be used: {error}") from None

    def _stand_in(self, quoted: re.Match[str]) -> str:
        self._known[name := f"_quoted_{len(self._known)}"] = quoted[1]
        return name

    def _rewritten(self, node: ast.expr) -> ast.expr:
        """With a call for each construct that would not take columns."""
        again = self._rewritten
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return ast.Constant(float(number))
            case ast.Constant():
                return node
            case ast.Name(id=name):
                return self._input(name)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return ast.UnaryOp(op, again(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return ast.BinOp(self._number(left), op, self._number(right))
            case ast.BoolOp(op=op, values=values):
                return _call(f"{type(op).__name__} ", *map(again, values))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return _call("If ", again(test), again(body), again(otherwise))
            case ast.Compare(left=left, ops=ops, comparators=rights):
                return _call("And ", *map(self._compared, [left, *rights], ops, rights))
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
                if len(args) == 1 or (args and name in ("min", "max")):
                    return _call(name, *map(self._number, args))
        raise InputError(
            f"{ast.unparse(node)!r:.100} is not allowed. It takes + - * / ** %, comparisons, in, "
            f"and, or, not, and {', '.join(FUNCTIONS)}"
        )

    def _input(self, typed: str) -> ast.expr:
        name = self._known.get(typed, typed)
        if name not in self._choices:
            if name == "pi":
                return ast.Constant(math.pi)
            raise InputError(
                f"there is no input {name!r}.{did_you_mean(name, self._choices)} Put an option in "
                "quotes, and a name with spaces or signs in `backticks`"
            )
        self.inputs[name] = None
        return ast.Name(f"input {name}")

    def _choice(self, node: ast.expr) -> Choice | None:
        if not isinstance(node, ast.Name):
            return None
        return self._choices.get(self._known.get(node.id, node.id))

    def _number(self, node: ast.expr) -> ast.expr:
        choice = self._choice(node)
        labels = choice.labels if choice else [node.value] if isinstance(node, ast.Constant) else []
        if not all(isinstance(label, int | float) for label in labels):
            raise InputError(f"{ast.unparse(node)} is not a number, and has no order")
        return self._rewritten(node)

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple | ast.Set):
            equal = [self._compared(left, ast.Eq(), each) for each in right.elts]
            any_equal = _call("Or ", ast.Constant(False), *equal)
            return any_equal if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), any_equal)
        if type(op) not in _COMPARISONS:
            raise InputError("compare with <, <=, >, >=, ==, != or in [...]")
        if not isinstance(op, ast.Eq | ast.NotEq):
            return _call(f"{type(op).__name__} ", self._number(left), self._number(right))
        for one, other in ((left, right), (right, left)):
            choice = self._choice(one)
            if choice and isinstance(other, ast.Constant) and other.value not in choice.labels:
                close = did_you_mean(other.value, map(str, choice.labels))
                raise InputError(f"{ast.unparse(one)} has no option {other.value!r}.{close}")
        return _call(f"{type(op).__name__} ", self._rewritten(left), self._rewritten(right))


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


def _gaps(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(func=ast.Name(id="And "), args=parts):
            return [gap for part in parts for gap in _gaps(part)]
        case ast.Call(func=ast.Name(id="Lt " | "LtE "), args=[low, high]):
            return [ast.BinOp(high, ast.Sub(), low)]
        case ast.Call(func=ast.Name(id="Gt " | "GtE "), args=[high, low]):
            return [ast.BinOp(high, ast.Sub(), low)]
    return []


def _as_variables(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {f"input {name}": column for name, column in columns.items()}
