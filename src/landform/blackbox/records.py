"""One run, and a table of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from landform.errors import InputError, did_you_mean
from landform.files import PathLike, check_output, csv_text, write_text
from landform.runs import Floats
from landform.space import Box

SPACE_FILLING = "sample"
"""The purpose of the runs that features may be measured on."""


class Output(NamedTuple):
    """A named answer of the black box, with what the problem file says about it."""

    name: str
    maximize: bool = False
    fails_below: float | None = None
    fails_above: float | None = None

    @property
    def has_limit(self) -> bool:
        return (self.fails_below, self.fails_above) != (None, None)


class Outcome(NamedTuple):
    """Finite numbers, one verdict (True: it fails), or no `values` and a `failure`."""

    values: tuple[float, ...] | tuple[bool] = ()
    failure: str | None = None
    log: str = ""  # The end of a failed run's output.
    seconds: float = 0.0
    names: tuple[str, ...] = ()  # Those that the answer itself gave its values.


class Run(NamedTuple):
    x: tuple[float, ...]
    purpose: str
    outcome: Outcome


Kind = tuple[int, bool]
"""How many values an answer has, and whether it is a verdict."""


def _kind_of(run: Run) -> Kind:
    return len(run.outcome.values), isinstance(run.outcome.values[0], bool)


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs in the order in which they were asked for. `y` has one column an output.

    A failed run has NaN there. A verdict is 1 where the case fails and 0 where it passes.
    """

    box: Box
    declared: tuple[Output, ...]
    runs: Sequence[Run]
    kind: Kind
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        counts = f"Runs({len(self)} of {', '.join(self.box.labels)}; {len(self.failed)} failed)"
        return "\n  ".join([counts, *self.notes])

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.box.labels

    @property
    def failed(self) -> list[Run]:
        return [run for run in self.runs if run.outcome.failure]

    @staticmethod
    def of(
        box: Box, declared: tuple[Output, ...], runs: Sequence[Run], kind: Kind | None = None
    ) -> "Runs":
        """An answer of another kind than `kind`, or than most have, counts as a failed run."""
        counts = Counter(_kind_of(run) for run in runs if run.outcome.values)
        kind = kind or max(
            sorted(counts), key=counts.__getitem__, default=(len(declared) or 1, False)
        )

        def checked(run: Run) -> Run:
            if not run.outcome.values or _kind_of(run) == kind:
                return run
            cause = (
                f"its answer is of another kind than the other runs': {list(run.outcome.values)}"
            )
            return run._replace(outcome=run.outcome._replace(values=(), failure=cause))

        return Runs(box, declared, list(map(checked, runs)), kind)

    @property
    def verdicts(self) -> bool:
        return self.kind[1]

    @property
    def outputs(self) -> tuple[Output, ...]:
        count = self.kind[0]
        names = ["y"] if count == 1 else [f"y{k + 1}" for k in range(count)]
        # An input may be called y.
        return self.declared or tuple(
            Output(f"output_{n}" if n in self.inputs else n) for n in names
        )

    @cached_property
    def x(self) -> Floats:
        return np.array([run.x for run in self.runs]).reshape(len(self), len(self.inputs))

    @cached_property
    def y(self) -> Floats:
        nothing = (np.nan,) * self.kind[0]
        rows = [run.outcome.values or nothing for run in self.runs]
        return np.array(rows, np.float64).reshape(len(self), len(nothing))

    def column(self, objective: str | int | None) -> int:
        """The position of an output, given by name or position; by default the first."""
        return find_output(self.outputs, objective)

    def to_dict(self) -> dict[str, Any]:
        """A summary in plain values for JSON."""
        causes = Counter(run.outcome.failure for run in self.failed)
        names = {"inputs": list(self.inputs), "outputs": [output.name for output in self.outputs]}
        return {
            "runs": len(self),
            "failed": len(self.failed),
            **names,
            "failures": dict(causes.most_common(20)),
            "notes": list(self.notes),
        }

    def to_csv(self, path: PathLike, *, details: bool = False) -> Path:
        """Write inputs and outputs, exactly; a failed run's outputs are empty. With `details`,
        also each run's purpose, duration, cause of failure and end of output."""
        target = check_output(path, "the table", ".csv")
        extra = ["purpose", "seconds", "failure", "log"] if details else []
        rows: list[list[Any]] = [[*self.inputs, *(output.name for output in self.outputs), *extra]]
        for x, purpose, (values, failure, log, seconds, _) in self.runs:
            cells = [str(value).lower() for value in values] or [""] * len(self.outputs)
            rows.append([*x, *cells, *[purpose, f"{seconds:.6g}", failure, log][: len(extra)]])
        write_text(target, csv_text(rows))
        return target


def find_output(outputs: Sequence[Output], objective: str | int | None) -> int:
    names = [output.name for output in outputs]
    if isinstance(objective, int) and 0 <= objective < len(names):
        return objective
    if objective is not None and objective not in names:
        raise InputError(
            f"there is no output {objective!r}.{did_you_mean(objective, names)} "
            f"The outputs are {', '.join(names)}."
        )
    return 0 if objective is None else names.index(str(objective))


def explain(run: Run, box: Box) -> str:
    """A failed run for a message: where, why, and the end of its output."""
    where = ", ".join(
        f"{name} = {value:.6g}" for name, value in zip(box.labels, run.x, strict=True)
    )
    log = "".join(f"\n    {line}" for line in run.outcome.log.splitlines()[-12:])
    return f"At {where}, {run.outcome.failure}{log}"
