"""All the runs of one problem, and which of them apply to its present space and outputs."""

import json
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from landform.errors import InputError
from landform.files import PathLike
from landform.runs import journal
from landform.runs.records import SPACE_FILLING, TOLD, Output, Run, Runs, codes_of
from landform.space import Choice, Space

FRESH = (
    "Undo the change, or use --fresh (fresh=True in Python) to start a new journal. The old one "
    "is kept."
)


class History:
    """Starts from a journal's `stored` description and runs, or from nothing.

    Runs outside the space stay in it, since the bounds may change again. `changed` names what makes
    the stored runs those of another problem.
    """

    def __init__(
        self,
        space: Space,
        outputs: tuple[Output, ...] = (),
        stored: dict[str, Any] | None = None,
        runs: Iterable[Run] = (),
    ) -> None:
        stored = stored or {}
        self.space, self.outputs = space, outputs
        self.runs = {run.id: run for run in runs}
        self.unsaved: dict[int, Run] = {}
        self.jobs: dict[str, list[int]] = stored.get("jobs", {})
        self.model: dict[str, Any] = stored.get("model", {})  # What made the runs, if known.
        self._last_id: int = max([stored.get("last_id", 0), *self.runs])
        self._designs: list[dict[str, Any]] = stored.get("designs", [])
        self._own = json.loads(json.dumps(space.to_dict())) | {"named": True}
        if self._own not in self._designs:
            self._designs = [*self._designs, self._own]
        self.design = self._designs.index(self._own)
        self.changed: list[str] = []
        self.is_relabelled = False  # Whether answers that come in order may now be read otherwise.
        self._positional: list[str] = stored.get("positional", [])
        if stored and stored["space"]["inputs"] != list(space.labels):
            self.changed.append("the inputs")
        if stored and any(run.outcome.values for run in self.runs.values()):
            self._match_outputs(tuple(Output(*each) for each in stored["outputs"]))

    def _match_outputs(self, before: tuple[Output, ...]) -> None:
        self.outputs = self.outputs or before
        old, new = [each.name for each in before], list(self.names)
        counts = {len(run.outcome.values) for run in self.runs.values()}
        if (old and not set(old) & set(new)) or (new and not old and len(new) not in counts):
            self.changed.append("the outputs")
        self.is_relabelled = old[: len(new)] != new[: len(old)]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(output.name for output in self.outputs)

    @property
    def has_answers(self) -> bool:
        return any(run.outcome.values for run in self.runs.values())

    def refuse_if_changed(self, path: Path | None, others: Collection[str] = ()) -> None:
        if changed := [*self.changed, *others]:
            raise InputError(
                f"the journal {path} belongs to another problem: {', '.join(changed)} changed. "
                + FRESH
            )

    def add(self, run: Run) -> Run:
        """Keep a new run under the next id, or one with an id in place of the run that has it."""
        if not run.id:
            self._last_id += 1
            run = run._replace(id=self._last_id)
        self.runs[run.id] = self.unsaved[run.id] = run
        return run

    def job(self, purpose: str, settings: str) -> str:
        """The name by which a job finds its own runs again."""
        return journal.job_name(
            purpose, f"{settings} in {self.design}" if self.design else settings
        )

    def begin(self, job: str, batch: int) -> list[int]:
        """The id of the last run before a job first began, and its batch then."""
        return self.jobs.setdefault(job, [self._last_id, batch])

    def known(self, needs: Collection[str] | None = ()) -> Runs:
        """The runs in the space that have the outputs that a job `needs`, in order of id.

        None needs all. A run made elsewhere that lacks one is pending, since more may be told.
        """
        needed = set(self.names if needs is None else needs)
        runs = []
        for run in map(self.named, self.runs.values()):
            if not run.outcome.names or not run.outcome.values or needed <= set(run.outcome.names):
                runs.append(run)
            elif not run.outcome.seconds:
                runs.append(run._replace(outcome=run.outcome._replace(values=())))
        codes = codes_of(self.space, runs)
        inside = self.space.contains(codes)
        kept = [run for run, is_inside in zip(runs, inside, strict=True) if is_inside]
        return Runs.of(self.space, self.outputs, kept, codes=codes[inside])

    def named(self, run: Run) -> Run:
        """An answer that was stored as a list has the names that the outputs first had."""
        names = self._positional or self.names
        if run.outcome.names or len(run.outcome.values) != len(names):
            return run
        return run._replace(outcome=run.outcome._replace(names=tuple(names)))

    def is_uniform(self, runs: Iterable[Run]) -> np.ndarray:
        """Which were drawn evenly from this space, or from one that holds all of it."""
        covering = {at for at, each in enumerate(self._designs) if _covers(each, self._own)}
        return np.array([run.design in covering for run in runs], bool)

    def space_filling(self, *, of_any_job: bool = False) -> Runs:
        """Those that features may be measured on, in an order that parallel runs do not change.

        `of_any_job` adds the runs that a search drew evenly, to look for what it had missed.
        """
        known = self.known()
        kept = [
            run
            for run, is_uniform in zip(known.runs, self.is_uniform(known.runs), strict=True)
            if run.state != "pending"
            and (
                run.purpose == TOLD or (is_uniform and (of_any_job or run.purpose == SPACE_FILLING))
            )
        ]
        return Runs.of(self.space, self.outputs, sorted(kept, key=_order))

    def other_designs(self) -> dict[int, Space]:
        """The earlier spaces that are spread as this one is, where the two overlap."""
        return {
            at: Space.from_dict(each)
            for at, each in enumerate(self._designs)
            if at != self.design and _is_spread_alike(each, self._own)
        }

    def description(self) -> dict[str, Any]:
        return {
            "space": self._own,
            "outputs": self.outputs,
            "positional": self._positional or self.names,
            "designs": self._designs,
            "jobs": self.jobs,
            "last_id": self._last_id,
        }


def _is_spread_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    keys = ("inputs", "log_inputs", "integers", "distributions", "correlation")
    same = all(one[key] == other[key] for key in keys) and set(one["choices"]) == set(
        other["choices"]
    )
    return same and (not one["correlation"] or one["bounds"] == other["bounds"])


def _covers(outer: dict[str, Any], inner: dict[str, Any]) -> bool:
    if not _is_spread_alike(outer, inner) or not set(outer["require"]) <= set(inner["require"]):
        return False
    for name, wide, narrow in zip(outer["inputs"], outer["bounds"], inner["bounds"], strict=True):
        if name in outer["choices"]:
            if not set(inner["choices"][name]) <= set(outer["choices"][name]):
                return False
        elif wide != narrow and not wide[0] <= narrow[0] <= narrow[1] <= wide[1]:
            return False
    return True


def _order(run: Run) -> tuple[Any, ...]:
    return run.purpose, run.place, zlib.crc32(repr(run.x).encode()), run.id


def read_history(
    path: PathLike, space: Space | None = None, outputs: tuple[Output, ...] = ()
) -> History:
    """A journal's, in the given space or else its latest. The file is only read."""
    path = Path(path).expanduser()
    stored, runs = journal.read(path)
    with journal.explained(path):
        outputs = outputs or tuple(Output(*each) for each in stored["outputs"])
        history = History(space or Space.from_dict(stored["space"]), outputs, stored, runs)
    history.refuse_if_changed(path)
    return history


def read_journal(path: PathLike, purpose: str | None = None) -> Runs:
    """Read the runs of a journal. This is safe while a job is writing to it.

    The order of the runs does not depend on how many were made in parallel. If the bounds have
    changed over time, the result's `space` is wide enough for all the runs.

    Args:
        path: The journal file.
        purpose: Read only the runs of this kind of job, such as "sample" or "boundary".

    Examples:
        >>> read_journal("brake.journal", "sample").to_csv("runs.csv")  # doctest: +SKIP
    """
    history = read_history(path)
    runs = [history.named(run) for run in history.runs.values() if purpose in (None, run.purpose)]
    runs.sort(key=_order)
    # An output that is no longer declared keeps its column.
    dropped = {name: None for run in runs for name in run.outcome.names if not run.outcome.seconds}
    dropped |= dict.fromkeys(history.description()["positional"])
    outputs = (*history.outputs, *(Output(name) for name in dropped if name not in history.names))
    return Runs.of(_around(history.space, runs), outputs, runs)


def _around(space: Space, runs: list[Run]) -> Space:
    if space.contains(codes_of(space, runs)).all():
        return space
    inputs = dict(space)
    for at, name in enumerate(space):
        own, seen = space.part([at]), [run._replace(x=run.x[at : at + 1]) for run in runs]
        if own.contains(codes_of(own, seen)).all():
            continue
        values = [run.x[0] for run in seen]
        if at in space.choices or not set(map(type, values)) <= {int, float}:
            labels = space.choices[at].labels if at in space.choices else ()
            inputs[name] = Choice(dict.fromkeys([*labels, *values]))
        else:
            inputs[name] = min(values), max(values)
    return Space(inputs)
