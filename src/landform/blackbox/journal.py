"""The journal: one SQLite file that holds each run soon after it ends.

While another program's reader blocks that file, runs go into a second one of the same form beside
it, whose rows count over the first's and are moved there as soon as they can be.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from landform.blackbox.records import Outcome, Output, Run, Runs
from landform.errors import InputError, RunError
from landform.files import PathLike
from landform.space import LogScale, as_box

FORMAT_VERSION = 2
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
_COLUMNS = "id, purpose, place, inputs, outputs, failure, log, seconds"
_WAITING = "-waiting"
_BRIEF_READER = 0.25  # Seconds.


class Entry(NamedTuple):
    """A run, with its place in the job that made it."""

    id: int
    place: int
    run: Run


def is_journal(path: PathLike) -> bool:
    """Whether a file is SQLite's, whatever it is called."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False


def files_of(path: Path) -> list[str]:
    """A journal, and the files that may lie beside it."""
    endings = ("", ".lock", "-journal", _WAITING, f"{_WAITING}-journal")
    return [f"{name}{ending}" for name in (path, path.resolve()) for ending in endings]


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
    stored, entries, _ = _read(path)
    if not stored:
        raise InputError(f"the journal {path} has no runs")
    entries.sort(key=lambda entry: (entry.run.purpose, entry.place, entry.run.x, entry.id))
    runs = [entry.run for entry in entries if purpose in (None, entry.run.purpose)]
    box = as_box({name: LogScale(*ends) if log else ends for name, ends, log in stored["inputs"]})
    return Runs.of(box, tuple(Output(*output) for output in stored["outputs"]), runs)


class Journal:
    """The one writer of a journal file; see `opened`. `description` is empty in a new one."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self.path = database, path
        self.description, self.entries, self._waiting = _read(path)
        self.last_id = max((entry.id for entry in self.entries), default=0)

    @property
    def is_blocked(self) -> bool:
        return _beside(self.path).exists()

    def write(self, description: dict[str, Any], entries: list[Entry]) -> None:
        """One commit, which a power cut does not undo. An entry replaces that of the same id."""
        text = json.dumps(description)
        with _explained(self.path):
            try:
                _commit(self._database, text, [*self._waiting, *entries])
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                self._database.execute("PRAGMA busy_timeout = 0")
                with closing(_connect(_beside(self.path))) as beside:
                    _commit(beside, text, entries)
                self._waiting += entries
            else:
                self._waiting = []
                _beside(self.path).unlink(missing_ok=True)
        self.description = description

    def clear(self) -> None:
        with _explained(self.path), self._database:
            self._database.execute("DELETE FROM runs")
            _beside(self.path).unlink(missing_ok=True)
        self.entries, self._waiting, self.last_id = [], [], 0


@contextmanager
def opened(path: Path, *, fresh: bool) -> Iterator[Journal]:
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
            if not path.exists():
                _beside(path).unlink(missing_ok=True)  # Its journal has been deleted.
            database = stack.enter_context(closing(_connect(path)))
            database.execute(f"PRAGMA busy_timeout = {1000 * _BRIEF_READER:.0f}")
        yield Journal(database, path)


def _beside(path: Path) -> Path:
    return Path(f"{path.resolve()}{_WAITING}")


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30)
    try:
        if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            database.executescript(_SCHEMA)
    except BaseException:
        database.close()
        raise
    return database


def _commit(database: sqlite3.Connection, description: str, entries: list[Entry]) -> None:
    rows = (
        (
            id_,
            run.purpose,
            place,
            json.dumps(run.x),
            json.dumps(run.outcome.values),
            run.outcome.failure and _storable(run.outcome.failure),
            _storable(run.outcome.log),
            run.outcome.seconds,
        )
        for id_, place, run in entries
    )
    with database:
        database.execute("BEGIN EXCLUSIVE")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute("UPDATE problem SET description = ?", [description])
        database.executemany(f"REPLACE INTO runs ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?)", rows)


def _set_aside(path: Path) -> None:
    """As brake.1.journal, or the next number that is free, with any unfinished write."""
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    for ending in ("-journal", _WAITING):
        if (unfinished := Path(f"{path}{ending}")).exists():
            unfinished.rename(f"{kept}{ending}")
    path.rename(kept)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (sqlite3.OperationalError, OSError) as error:
        raise RunError(
            f"cannot use the journal {path}: {error}. Check that its folder exists and can be "
            "written to, and that the disk is not full. The runs in it are safe."
        ) from None
    except (sqlite3.DatabaseError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"the journal {path} is damaged ({error}); --fresh starts a new one"
        ) from None


def _read(path: Path) -> tuple[dict[str, Any], list[Entry], list[Entry]]:
    """The description, all entries in order of id, and those that wait beside the journal."""
    with _explained(path):
        # The waiting ones first, since they may be moved at any moment.
        latest, waiting = _read_file(_beside(path)) if is_journal(_beside(path)) else ({}, [])
        description, entries = _read_file(path)
    by_id = {entry.id: entry for entry in [*entries, *waiting]}
    return latest or description, [by_id[id_] for id_ in sorted(by_id)], waiting


def _read_file(path: Path) -> tuple[dict[str, Any], list[Entry]]:
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute("BEGIN")
        application, version, pages, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count", "page_size")
        )
        if application != _APPLICATION:
            raise InputError(f"{path} is not a journal of landform's")
        if version > FORMAT_VERSION:
            raise InputError(f"the journal {path} comes from a newer landform; upgrade to use it")
        if path.stat().st_size < pages * size:
            raise ValueError("it is cut short")
        description = json.loads(database.execute("SELECT description FROM problem").fetchone()[0])
        rows = database.execute(f"SELECT {_COLUMNS} FROM runs").fetchall()
    entries = [
        Entry(id_, place, Run(tuple(json.loads(x)), purpose, Outcome(tuple(json.loads(y)), *rest)))
        for id_, purpose, place, x, y, *rest in rows
    ]
    if description and version == 1:
        description = _from_version_1(description)
    return description or {}, entries


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """Its digest of a callable cannot be made again, and it has no signs, so a run is repeated."""
    own = ("the inputs", "the outputs", "the bounds of ")
    model = {name: fact for name, fact in old["facts"].items() if not name.startswith(own)}
    version = None
    if list(model) == ["the function"] and not re.fullmatch(
        r"[\w.]+:[\w.]+", model["the function"]
    ):
        known_by = model.pop("the function")
        version = None if re.fullmatch("[0-9a-f]{64}", known_by) else known_by
    record = {"model": model, "named": old["named"], "version": version}
    declared = old["facts"]["the outputs"]
    return {"inputs": old["inputs"], "outputs": old["outputs"], "declared": declared} | record


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
