"""One run, and a table of them."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.errors import InputError, did_you_mean
from landform.files import PathLike, check_output, csv_text, write_text
from landform.result import Shown, result_dict
from landform.space import Space

if TYPE_CHECKING:
    import pandas as pd

SPACE_FILLING = "sample"
"""The purpose of the runs that features may be measured on."""
TOLD = "told"
"""The purpose of runs that were made elsewhere, unasked. Features are measured on them too."""


class Output(NamedTuple):
    """One named output, with its direction and limits. A case fails at or beyond a limit."""

    name: str
    maximize: bool = False
    fails_below: float | None = None
    fails_above: float | None = None

    @property
    def has_limit(self) -> bool:
        return (self.fails_below, self.fails_above) != (None, None)


class Outcome(NamedTuple):
    """Finite numbers or one verdict (True: it fails); or no `values`, and any `failure`."""

    values: tuple[float, ...] | tuple[bool] = ()
    failure: str | None = None
    log: str = ""  # The end of a failed run's output.
    seconds: float = 0.0  # 0 for a run that was made elsewhere.
    names: tuple[str, ...] = ()  # Of the values, where they have any.

    @property
    def by_name(self) -> dict[str, float]:
        return dict(zip(self.names, self.values, strict=False))


class Run(NamedTuple):
    """`x` holds a choice as a file does. `place` is its turn in the `job` that asked for it."""

    x: tuple[Any, ...]
    purpose: str
    outcome: Outcome
    id: int = 0
    job: str = ""
    place: int = 0
    design: int | None = None  # If it was drawn evenly from a space: which one of its journal's.

    @property
    def state(self) -> Literal["pending", "done", "failed"]:
        if self.outcome.failure:
            return "failed"
        return "done" if self.outcome.values else "pending"


Kind = tuple[int, bool]
"""How many values an answer has, and whether it is a verdict."""


def _kind_of(outcome: Outcome) -> Kind:
    return len(outcome.values), isinstance(outcome.values[0], bool)


@dataclass(frozen=True, eq=False, repr=False)
class Runs(Shown):
    """A table of runs of one function, from a black box, a journal or a file.

    Attributes:
        space: The inputs and their ranges.
        outputs: The outputs, with their limits.
        x: The points, with one row per run.
        y: The answers, with one row per run and one column per output. A failed or pending run has
            NaN. If the function returns a bool, 1 means that the case fails and 0 that it passes.
        verdicts: Whether the function returns a bool.
    """

    space: Space
    outputs: tuple[Output, ...]
    codes: Floats  # The points, with each choice as its option's position.
    y: Floats
    verdicts: bool = False
    notes: tuple[str, ...] = ()
    source: str = "runs"
    _runs: Sequence[Run] | None = None  # A large table is not turned into records unless asked.
    _table: Any = None  # The table that they were read from, with all that it has to say.

    @staticmethod
    def of(
        space: Space,
        outputs: tuple[Output, ...],
        runs: Sequence[Run],
        kind: Kind | None = None,
        codes: Floats | None = None,
    ) -> "Runs":
        """An answer of another kind than `kind`, or than most have, counts as a failed run."""
        names = tuple(output.name for output in outputs)
        runs = [_in_order(run, names) for run in runs]
        counts = Counter(_kind_of(run.outcome) for run in runs if run.outcome.values)
        usual = max(sorted(counts), key=counts.__getitem__, default=(1, False))
        count, verdicts = kind = kind or (len(names) or usual[0], usual[1])
        if counts.keys() - {kind}:
            runs = [_of_kind(run, kind) for run in runs]
        nothing = (np.nan,) * count
        y = np.array([run.outcome.values or nothing for run in runs], np.float64)
        codes = codes_of(space, runs) if codes is None else codes
        outputs = outputs or _unnamed(count, space)
        return Runs(space, outputs, codes, y.reshape(len(runs), count), verdicts, _runs=runs)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return "\n  ".join([f"Runs: {self.summary}", *self.notes])

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.space.labels

    @cached_property
    def x(self) -> Any:
        """The points, as the function got them."""
        return self.space.decode(self.codes)

    @cached_property
    def runs(self) -> Sequence[Run]:
        """A record for each, with its `id`, `purpose`, `state` and `outcome`."""
        if self._runs is not None:
            return self._runs
        rows = zip(keys_of(self.space, self.codes), self.y.tolist(), strict=True)
        return [Run(x, TOLD, Outcome(tuple(y)), id_) for id_, (x, y) in enumerate(rows, 1)]

    @property
    def failed(self) -> list[Run]:
        return [run for run in self._runs or () if run.outcome.failure]

    @property
    def pending(self) -> list[Run]:
        """The runs that a campaign has asked for, and that have no answer yet."""
        return [run for run in self._runs or () if run.state == "pending"]

    @property
    def evaluations(self) -> int:
        return len(self) - len(self.pending)

    @property
    def summary(self) -> str:
        waiting = f", {len(self.pending):,} pending" if self.pending else ""
        return (
            f"{len(self):,} runs of {', '.join(self.inputs)}; {len(self.failed):,} failed{waiting}"
        )

    def column(self, objective: str | int | None) -> int:
        """The position of an output, given by name or position; by default the first."""
        return find_output(self.outputs, objective)

    def where(self, kept: Flags | Collection[bool]) -> "Runs":
        """Return the runs for which `kept` is true."""
        rows = np.flatnonzero(np.asarray(kept, bool))
        runs = [self.runs[row] for row in rows.tolist()]
        return replace(self, codes=self.codes[rows], y=self.y[rows], _runs=runs, _table=None)

    def to_dict(self) -> dict[str, Any]:
        """A summary in plain values for JSON."""
        causes = Counter(run.outcome.failure for run in self.failed)
        return result_dict(
            self,
            runs=len(self),
            failed=len(self.failed),
            pending=len(self.pending),
            inputs=self.inputs,
            outputs=[output.name for output in self.outputs],
            failures=dict(causes.most_common(20)),
        )

    def to_pandas(self) -> "pd.DataFrame":
        """Return a DataFrame with each run's `id`, inputs and outputs."""
        import pandas as pd

        columns: dict[str, Any] = {"id": [run.id for run in self.runs]}
        for at, column in enumerate(self.space.objects(self.codes).T):
            # Pandas would turn the options 1 and 2.5 into floats, or None into NaN.
            columns[self.inputs[at]] = pd.Series(column, dtype=object)
            if at not in self.space.choices:
                columns[self.inputs[at]] = pd.to_numeric(columns[self.inputs[at]])
        return pd.DataFrame(
            columns | dict(zip((o.name for o in self.outputs), self.y.T, strict=True))
        )

    def to_csv(self, path: PathLike, *, details: bool = False, ids: bool = False) -> Path:
        """Write the inputs and outputs at full precision. A failed run's outputs are left empty.

        Args:
            path: The file to write.
            details: Also write each run's purpose, duration, cause of failure and last output.
            ids: Also write each run's id.
        """
        target = check_output(path, "the table", ".csv")
        header = [*self.inputs, *(output.name for output in self.outputs)]
        rows: list[list[Any]] = [["id", *header] if ids else header]
        if details:
            rows[0] += ["purpose", "seconds", "failure", "log"]
        for run in self.runs:
            outcome = run.outcome
            cells = ["" if math.isnan(value) else str(value).lower() for value in outcome.values]
            row = [
                *("None" if v is None else v for v in run.x),
                *(cells or [""] * len(self.outputs)),
            ]
            rows.append([run.id, *row] if ids else row)
            if details:
                rows[-1] += [run.purpose, f"{outcome.seconds:.6g}", outcome.failure, outcome.log]
        write_text(target, csv_text(rows))
        return target


def _in_order(run: Run, names: tuple[str, ...]) -> Run:
    """With one value for each name, which is NaN where the run lacks it."""
    outcome = run.outcome
    if not outcome.names or not names or outcome.names == names:
        return run
    named = outcome.by_name
    values = tuple(named.get(name, math.nan) for name in names) if named.keys() & set(names) else ()
    return run._replace(outcome=outcome._replace(values=values, names=names))


def _of_kind(run: Run, kind: Kind) -> Run:
    if not run.outcome.values or _kind_of(run.outcome) == kind:
        return run
    cause = f"its answer is of another kind than the other runs': {list(run.outcome.values)}"
    return run._replace(outcome=run.outcome._replace(values=(), failure=cause))


def _unnamed(count: int, space: Space) -> tuple[Output, ...]:
    names = ["y"] if count == 1 else [f"y{k + 1}" for k in range(count)]
    # An input may be called y.
    return tuple(Output(f"output_{name}" if name in space.labels else name) for name in names)


def keys_of(space: Space, codes: Floats) -> list[tuple[Any, ...]]:
    """Points as the `x` of their runs."""
    points = space.objects(codes, labels=True) if space.whole else codes
    return list(map(tuple, points.tolist()))


def codes_of(space: Space, runs: Sequence[Run]) -> Floats:
    """NaN where a run has a value that is none of a choice's options, or is no number."""
    cells = np.array([run.x for run in runs], object).reshape(len(runs), len(space))
    for at, column in enumerate(cells.T):
        if at in space.choices:
            cells[:, at] = list(map(space.choices[at].levels.get, column))
        elif not set(map(type, column)) <= {int, float}:
            cells[:, at] = [None if isinstance(cell, str) else cell for cell in column]
    return cells.astype(np.float64)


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


def as_outputs(given: Any) -> tuple[Output, ...]:
    """From one name, or a list of names and `Output`s."""
    listed = [given] if isinstance(given, str | Output) else given
    outputs = tuple(each if isinstance(each, Output) else Output(str(each)) for each in listed)
    if len({output.name for output in outputs}) < len(outputs):
        raise InputError(f"each output needs a name of its own: got {given!r:.200}")
    return outputs


def explain(run: Run, space: Space) -> str:
    """A failed run for a message: where, why, and the end of its output."""
    log = "".join(f"\n    {line}" for line in run.outcome.log.splitlines()[-12:])
    return f"At {space.describe(codes_of(space, [run])[0])}, {run.outcome.failure}{log}"
