"""`Campaign`: the loop of a job in the user's hands, with days between its turns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landform.blackbox.sampling import Sampling
from landform.blackbox.strategy import Strategy
from landform.campaign.rows import read_told
from landform.campaign.telling import Told, take
from landform.errors import InputError, check_choice, check_count, did_you_mean
from landform.files import PathLike
from landform.origin import Origin, call_text, now, seed_text, with_origin
from landform.runs import History, Outcome, Output, Run, Runs
from landform.runs.history import read_history
from landform.runs.journal import explained, is_journal, opened
from landform.runs.records import as_outputs, keys_of
from landform.space import Bounds, as_seed, as_space

if TYPE_CHECKING:
    import pandas as pd

_LIMITS = "threshold", "above", "limits", "objective"
_OPTIONS = {
    "sample": ("method", "rng"),
    "boundary": (*_LIMITS, "axes", "previous", "rng"),
    "reliability": (*_LIMITS, "tolerance", "rng"),
    "optimize": ("objective", "maximize", "limits", "rng"),
}
MAX_ASKED = 100_000  # A limit, set above real use.


class Campaign:
    """A job whose runs you make yourself: `ask` for points, run them, and `tell` the answers.

    All its state is in the journal, so you can create it again in another process or on another
    machine. Rows may come back in any order, and may be repeated, rounded, failed or incomplete.

    Args:
        job: "sample", "boundary", "reliability" or "optimize".
        bounds: The inputs and their ranges.
        journal: The file that stores the runs. Without one, they are kept only in memory.
        outputs: The names of the outputs. By default they are the extra columns of the first table
            that you pass to `tell`.
        budget: The maximum number of runs to ask for. By default there is no limit.
        **options: For "sample": `method` and `rng`. For "boundary": `threshold`, `above`, `limits`,
            `objective`, `axes`, `previous` and `rng`, as in `map_boundary`. For "reliability":
            `threshold`, `above`, `limits`, `objective`, `tolerance` and `rng`, as in
            `failure_probability`. For "optimize": `objective`, `maximize`, `limits` and `rng`.

    Examples:
        >>> campaign = Campaign("boundary", {"load": (0, 10)}, threshold=7, above=True)
        >>> for _ in range(3):
        ...     frame = campaign.ask(4)
        ...     _ = campaign.tell(frame.assign(stress=frame["load"]))
        >>> round(campaign.result().volume, 2)
        0.3
    """

    def __init__(
        self,
        job: str,
        bounds: Bounds,
        *,
        journal: PathLike | None = None,
        outputs: Sequence[str | Output] = (),
        budget: int | None = None,
        **options: Any,
    ) -> None:
        check_choice("job", job, tuple(_OPTIONS))
        if budget is not None:
            check_count("budget", budget, least=1)
        self.job, self.space, self.budget = job, as_space(bounds), budget
        self.journal = None if journal is None else Path(journal).expanduser().absolute()
        self._outputs = as_outputs(outputs)
        names = [*self.space.labels, *(output.name for output in self._outputs)]
        if len({name.casefold() for name in [*names, "id"]}) <= len(names):
            raise InputError(f"the columns id, {', '.join(names)} each need a name of their own")
        self._options: dict[str, Any] = options | {"rng": as_seed(options.get("rng", 0))}
        _check_options(job, options)
        if options.get("method") == "lhs" and budget is None:
            raise InputError("a Latin hypercube cannot be extended, so it needs its budget")
        self._memory = History(self.space, self._outputs)
        self._strategy(self._read(), 1)  # Bad options are refused now, and not days later.

    def __repr__(self) -> str:
        return f"Campaign({self.job!r}): {self.runs.summary}"

    @property
    def runs(self) -> Runs:
        """All runs within the bounds, including the pending ones."""
        return self._read().known()

    @property
    def pending(self) -> "pd.DataFrame":
        """The points that were asked for and still lack an output."""
        return self.unanswered().to_pandas()

    def unanswered(self) -> Runs:
        """Return the pending points as `Runs`, with any outputs that they already have."""
        history = self._read()
        waiting, runs = {run.id for run in history.known(None).pending}, history.known()
        return runs.where([run.id in waiting for run in runs.runs])

    def ask(self, n: int = 1) -> "pd.DataFrame":
        """Return the next n points, with an `id`, the inputs and an empty column per output.

        There are fewer rows if the budget runs out, or if a reliability job has converged.
        """
        frame = self.propose(n).to_pandas()
        if self._read().outputs:
            return frame
        return frame[["id", *self.space.labels]]

    def propose(self, n: int) -> Runs:
        """Like `ask`, but return `Runs`."""
        check_count("n", n, least=1)
        if n > MAX_ASKED:
            raise InputError(f"n is past the limit of {MAX_ASKED:,}: got {n:,}")
        with self._writing() as history:
            strategy, asked = self._strategy(history, n), list[Run]()
            job = history.job(strategy.purpose, strategy.settings)
            spent = len(strategy.start(history, history.known(strategy.needs)) or ())
            while len(asked) < n and (proposal := strategy.propose(n - len(asked))):
                first = spent + len(asked)
                for row, x in enumerate(keys_of(self.space, proposal.points)):
                    run = Run(x, strategy.purpose, Outcome(), job=job)
                    asked.append(history.add(proposal.placed(run, row, first, history.design)))
        return Runs.of(self.space, history.outputs, asked)

    def tell(
        self,
        rows: Any,
        *,
        sheet: str | int | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sep: str | None = None,
        header: int | str | None = None,
    ) -> Told:
        """Store answers from a DataFrame or a file. A row without an `id` is an extra run.

        An empty output stays pending, and "failed" marks a failed run. If any row is invalid, none
        is stored, and the error lists the invalid rows. Passing the same row again has no effect.
        The keyword arguments are those of `read_table`.
        """
        with self._writing() as history:
            is_open = self.job != "sample" and not history.outputs
            told = read_told(
                rows,
                history,
                sheet=sheet,
                decimal=decimal,
                encoding=encoding,
                sep=sep,
                header=header,
            )
            is_named = self._options.get("objective") is not None or self._options.get("limits")
            if is_open and len(history.names) > 1 and not is_named:
                raise InputError(
                    f"any of the columns {', '.join(history.names)} could be the output to use. "
                    "Give objective= or outputs="
                )
            return take(history, told)

    def check_told(self, path: Path) -> None:
        """Refuse a file that is about to be replaced, unless all its answers have been told."""
        if not path.exists() or not path.stat().st_size:
            return
        history = _copy(self._read())
        with suppress(InputError):
            if not take(history, read_told(path, history)).taken:
                return
        raise InputError(
            f"{path} holds data that has not been told yet; run "
            "landform tell on it, or choose another file name"
        )

    def result(self) -> Any:
        """Return the job's usual result from the runs so far. For "sample", that is `Runs`."""
        history = self._read()
        strategy = self._strategy(history, 0)
        strategy.start(history, history.known(strategy.needs or ()))
        call = call_text("Campaign", ["job", "bounds"], [self.job, self.space], self._options)
        problem = self.journal.name if self.journal else None
        origin = Origin(problem, f"{call}.result()", seed_text(self._options["rng"]), now())
        return with_origin(strategy.result(), origin)

    def _strategy(self, history: History, wanted: int) -> Strategy[Any]:
        """One that can propose so many more points; with 0, one that only gives its result."""
        if self.job == "sample":
            budget = self.budget or len(history.runs) + wanted
            return Sampling(self.space, budget if wanted else 0, stepwise=True, **self._options)
        if self.job == "reliability":
            from landform.reliability.strategy import MAX_BUDGET, ReliabilitySearch

            budget = (self.budget or MAX_BUDGET) if wanted else 0
            return ReliabilitySearch(self.space, self._outputs, budget, **self._options)
        if self.job == "optimize":
            from landform.optimization import strategy

            budget = (self.budget or strategy.MAX_RUNS) if wanted else 0
            return strategy.Optimization(
                self.space, self._outputs, budget, follow=False, **self._options
            )
        from landform.boundary.explorer import MAX_RUNS
        from landform.boundary.strategy import BoundarySearch

        budget = (self.budget or MAX_RUNS) if wanted else 0
        return BoundarySearch(self.space, self._outputs, budget, follow=False, **self._options)

    def _read(self) -> History:
        if self.journal and is_journal(self.journal):
            return read_history(self.journal, self.space, self._outputs)
        return self._memory

    @contextmanager
    def _writing(self) -> Iterator[History]:
        """All that is added inside is kept in one commit, or not at all."""
        if not self.journal:
            yield (history := _copy(self._memory))
            self._memory = history
            return
        with opened(self.journal, fresh=False) as journal:
            with explained(self.journal):
                history = History(self.space, self._outputs, journal.description, journal.runs)
            history.refuse_if_changed(self.journal)
            yield history
            journal.write(journal.description | history.description(), history.unsaved.values())


def _copy(history: History) -> History:
    return History(history.space, history.outputs, history.description(), history.runs.values())


def _check_options(job: str, options: dict[str, Any]) -> None:
    known = _OPTIONS[job]
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"a campaign for {job} has no option {unknown[0]!r}.{did_you_mean(unknown[0], known)} "
            f"It takes {', '.join(known)}."
        )
