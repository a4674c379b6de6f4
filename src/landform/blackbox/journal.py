"""The journal: one SQLite file that holds each run as soon as it ends."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from landform.blackbox.records import Outcome, Output, Run, Runs
from landform.errors import InputError, RunError
from landform.files import PathLike
from landform.space import Box, LogScale, as_box

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"LNDF")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE problem (description TEXT NOT NULL);
INSERT INTO problem VALUES ('null');
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, purpose TEXT NOT NULL, place INTEGER NOT NULL, inputs TEXT NOT NULL,
    outputs TEXT NOT NULL, failure TEXT, log TEXT NOT NULL, seconds REAL NOT NULL,
    finished TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
COMMIT;
"""
_WORTH_A_FLUSH = 0.05
"""Seconds. Waiting for the disk would take longer than repeating a quicker run."""


class Identity(NamedTuple):
    """What a journal's runs are runs of. `named` gives the digests of files that the black box is
    handed, which count only as long as it does not write to them itself."""

    box: Box
    outputs: tuple[Output, ...]
    facts: dict[str, Any]
    named: Callable[[], dict[str, str]]
    edited: Callable[[], list[str]]  # The files among the facts that have changed since.


def is_journal(path: PathLike) -> bool:
    """Whether a file is SQLite's, whatever it is called."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False


def read_journal(path: PathLike, purpose: str | None = None) -> Runs:
    """The runs of a journal, or those of one purpose, in an order that parallel runs do not change.

    It can be read while a job is writing to it.

    >>> read_journal("brake.journal", "sample").to_csv("runs.csv")  # doctest: +SKIP
    """
    path = Path(path).expanduser()
    if not is_journal(path):
        raise InputError(
            f"{path} is not a journal of landform's"
            if path.exists()
            else f"there is no journal {path}"
        )
    with _explained(path), closing(sqlite3.connect(path, timeout=30)) as database:
        stored = _stored_problem(database, path)
        if stored is None:
            raise InputError(f"the journal {path} has no runs")
        runs = [
            run
            for _, run in _runs(database, "purpose, place, inputs, id")
            if purpose in (None, run.purpose)
        ]
    box = as_box({name: LogScale(*ends) if log else ends for name, ends, log in stored["inputs"]})
    return Runs.of(box, tuple(Output(*output) for output in stored["outputs"]), runs)


class Journal:
    """The one writer of a journal file; see `opened`."""

    def __init__(self, database: sqlite3.Connection, path: Path, identity: Identity) -> None:
        self._database, self._path, self._identity, self._flushing = database, path, identity, True
        stored = _stored_problem(database, path)
        self.runs = _runs(database, "id") if stored else []
        box = identity.box
        inputs = [(name, ends, isinstance(ends, LogScale)) for name, ends in box.bounds.items()]
        facts: dict[str, Any] = {
            "the inputs": box.labels,
            "the outputs": [output.name for output in identity.outputs],
        }
        facts |= {
            f"the bounds of {name}": (ends, log) for name, ends, log in inputs
        } | identity.facts
        described = {
            "inputs": inputs,
            "outputs": identity.outputs,
            "facts": facts,
            "named": identity.named(),
        }
        self._problem = json.loads(json.dumps(described))
        # Failures alone are worth nothing, and the user has probably just mended their cause.
        self._proven = any(not run.outcome.failure for _, run in self.runs)
        changes = _changes(stored, self._problem) if stored else []
        if changes and self._proven:
            raise InputError(
                f"the journal {path} is of another problem: {', '.join(changes)} changed. Undo "
                "that, or give --fresh (fresh=True in Python) to start a new journal and keep "
                "this one."
            )
        if changes:
            self.runs = []
            database.execute("DELETE FROM runs")
            database.execute("DROP TABLE IF EXISTS jobs")
        elif self.runs:
            self._problem["named"] = stored["named"]
        self._describe()
        database.commit()

    def _describe(self) -> None:
        self._database.execute("UPDATE problem SET description = ?", [json.dumps(self._problem)])

    def begin(self, job: str, batch: int) -> tuple[int, int]:
        """The id of the last run before this job first began, and its batch then."""
        with _explained(self._path), self._database as database:
            database.execute("CREATE TABLE IF NOT EXISTS jobs (job TEXT PRIMARY KEY, after, batch)")
            after = self.runs[-1][0] if self.runs else 0
            database.execute("INSERT OR IGNORE INTO jobs VALUES (?,?,?)", (job, after, batch))
            rows = database.execute("SELECT after, batch FROM jobs WHERE job = ?", [job])
            return tuple(rows.fetchone())

    def add(self, runs: Sequence[tuple[int, Run]], replacing: Sequence[int]) -> None:
        """Keep runs, each with its place in its job, instead of the failed ones with these ids."""
        if edited := self._identity.edited():
            raise RunError(
                f"{', '.join(edited)} changed while the job was running, so it has stopped. Undo "
                "that to resume, or give --fresh to start a new journal."
            )
        flush = sum(run.outcome.seconds for _, run in runs) > _WORTH_A_FLUSH
        rows = [
            (
                purpose,
                place,
                json.dumps(x),
                json.dumps(values),
                failure and _storable(failure),
                _storable(log),
                seconds,
            )
            for place, (x, purpose, (values, failure, log, seconds)) in runs
        ]
        with _explained(self._path):
            if flush != self._flushing:
                self._database.execute(f"PRAGMA synchronous = {'FULL' if flush else 'OFF'}")
                self._flushing = flush
            with self._database:
                if not self._proven and self._problem["named"]:
                    unchanged = self._problem["named"].items() & self._identity.named().items()
                    self._problem["named"] = dict(unchanged)
                    self._describe()
                self._database.executemany(
                    "DELETE FROM runs WHERE id = ?", [[id_] for id_ in replacing]
                )
                columns = "purpose, place, inputs, outputs, failure, log, seconds"
                self._database.executemany(
                    f"INSERT INTO runs ({columns}) VALUES (?,?,?,?,?,?,?)", rows
                )
        self._proven = self._proven or any(not run.outcome.failure for _, run in runs)


@contextmanager
def opened(path: Path, identity: Identity, *, fresh: bool) -> Iterator[Journal]:
    """Open or make a journal, and hold off other writers. With `fresh`, an old one is set aside."""
    with ExitStack() as stack:
        with _explained(path):
            if path.exists() and (path.is_dir() or path.stat().st_size) and not is_journal(path):
                raise InputError(
                    f"{path} is not a journal of landform's; name another with --journal"
                )
            # A lock of SQLite's dies with its process, and is not handed to children.
            lock = stack.enter_context(
                closing(sqlite3.connect(f"{path.resolve()}.lock", timeout=0.5))
            )
            try:
                lock.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                raise InputError(
                    f"the journal {path} is in use by another job; wait for it, or name another "
                    "with --journal"
                ) from None
            if fresh and path.exists():
                _set_aside(path)
            database = stack.enter_context(closing(sqlite3.connect(path, timeout=30)))
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                database.executescript(_SCHEMA)
            journal = Journal(database, path, identity)
        yield journal


def _set_aside(path: Path) -> None:
    """As brake.1.journal, or the next number that is free, with any unfinished write."""
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    if (unfinished := Path(f"{path}-journal")).exists():
        unfinished.rename(f"{kept}-journal")
    path.rename(kept)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise RunError(
            f"cannot use the journal {path}: {error}. Check that its folder exists and can be "
            "written to, and that the disk is not full. The runs in it are safe, and the same "
            "command resumes."
        ) from None
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise InputError(
            f"the journal {path} is damaged ({error}); --fresh starts a new one"
        ) from None


def _stored_problem(database: sqlite3.Connection, path: Path) -> Any:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError(f"{path} is not a journal of landform's")
    if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise InputError(f"the journal {path} comes from a newer landform; upgrade to use it")
    return json.loads(database.execute("SELECT description FROM problem").fetchone()[0])


def _runs(database: sqlite3.Connection, order: str) -> list[tuple[int, Run]]:
    columns = "id, inputs, purpose, outputs, failure, log, seconds"
    rows = database.execute(f"SELECT {columns} FROM runs ORDER BY {order}").fetchall()
    return [
        (id_, Run(tuple(json.loads(x)), purpose, Outcome(tuple(json.loads(values)), *rest)))
        for id_, x, purpose, values, *rest in rows
    ]


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    before, after = (
        old["facts"] | old["named"],
        new["facts"] | {name: new["named"].get(name) for name in old["named"]},
    )
    return [name for name in before | after if before.get(name) != after.get(name)]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
