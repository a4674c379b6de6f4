"""The journal: one SQLite file that holds each run soon after it ends.

While another program's reader blocks that file, runs go into a second one of the same form beside
it, whose rows count over the first's and are moved there as soon as they can be.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from landform.errors import InputError, RunError
from landform.files import PathLike
from landform.runs.records import SPACE_FILLING, Outcome, Run
from landform.space import LogScale, Space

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
    finished TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, job TEXT NOT NULL DEFAULT '', design INTEGER
);
COMMIT;
"""
_COLUMNS_OF_VERSION_1 = "id", "purpose", "place", "inputs", "outputs", "failure", "log", "seconds"
_COLUMNS = (*_COLUMNS_OF_VERSION_1, "job", "design")
_STORE = f"""
INSERT INTO runs ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" * len(_COLUMNS))})
ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])},
    finished = CASE WHEN (outputs, seconds) = (excluded.outputs, excluded.seconds)
    THEN finished ELSE CURRENT_TIMESTAMP END
"""
_WAITING = "-waiting"
_BRIEF_READER = 0.25  # Seconds.
_BESIDE = (".lock", "-journal", _WAITING, f"{_WAITING}-journal")
_OPEN: list[str] = []  # The files of the journals that this process is writing to.


def is_journal(path: PathLike) -> bool:
    """Whether a file is SQLite's, whatever it is called."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False


def files_of(path: Path) -> list[str]:
    """A journal, and the files that may lie beside it."""
    return [f"{name}{ending}" for name in (path, path.resolve()) for ending in ("", *_BESIDE)]


def belongs_to_a_journal(path: str) -> bool:
    """Whether it is a journal or a file beside one. A solver's own script.journal is not.

    Those of an open journal must never be read or copied: closing any handle to a file releases all
    of this process's locks on it.
    """
    if path in _OPEN:
        return True
    if ".journal" not in path:
        return False
    if path.endswith(".journal"):
        return not Path(path).exists() or is_journal(path)
    return path.rpartition(".journal")[2] in _BESIDE


def job_name(purpose: str, settings: str) -> str:
    return f"{purpose} {zlib.crc32(settings.encode(errors='replace')):08x}"


def read(path: Path) -> tuple[dict[str, Any], list[Run]]:
    """A journal's description, and its runs in order of id."""
    if not is_journal(path):
        raise InputError(
            f"{path} is not a landform journal" if path.exists() else f"there is no journal {path}"
        )
    description, runs, _ = _read(path)
    if not description:
        raise InputError(f"the journal {path} has no runs")
    return description, runs


class Journal:
    """The one writer of a journal file; see `opened`.

    `description` and `runs` are what it held when it was opened, and are empty in a new one.
    """

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self.path = database, path
        self.description, self.runs, self._waiting = _read(path)
        if self.description.pop("is_migrated", False):
            self._waiting = self.runs  # Their new columns are written with the first commit.

    @property
    def is_blocked(self) -> bool:
        return _beside(self.path).exists()

    def write(self, description: dict[str, Any], runs: Iterable[Run]) -> None:
        """One commit, which a power cut does not undo. A run replaces that of the same id."""
        text, runs = json.dumps(description), list(runs)
        with explained(self.path):
            try:
                _commit(self._database, text, [*self._waiting, *runs])
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                self._database.execute("PRAGMA busy_timeout = 0")
                unwritten = runs if self.is_blocked else [*self._waiting, *runs]
                with closing(_connect(_beside(self.path))) as beside:
                    _commit(beside, text, unwritten)
                self._waiting = [*self._waiting, *runs]
            else:
                self._waiting = []
                _beside(self.path).unlink(missing_ok=True)

    def clear(self) -> None:
        with explained(self.path), self._database:
            self._database.execute("DELETE FROM runs")
            _beside(self.path).unlink(missing_ok=True)
        self.description, self.runs, self._waiting = {}, [], []


@contextmanager
def opened(path: Path, *, fresh: bool) -> Iterator[Journal]:
    """Open or make a journal, and hold off other writers. With `fresh`, an old one is set aside."""
    with ExitStack() as stack:
        for name in files_of(path):
            _OPEN.append(name)
            stack.callback(_OPEN.remove, name)
        with explained(path):
            if path.exists() and (path.is_dir() or path.stat().st_size) and not is_journal(path):
                raise InputError(f"{path} is not a landform journal; name another with --journal")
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


def _commit(database: sqlite3.Connection, description: str, runs: list[Run]) -> None:
    with database:
        database.execute("BEGIN EXCLUSIVE")
        if database.execute("PRAGMA user_version").fetchone()[0] == 1:
            database.execute("ALTER TABLE runs ADD COLUMN job TEXT NOT NULL DEFAULT ''")
            database.execute("ALTER TABLE runs ADD COLUMN design INTEGER")
            database.execute("DROP TABLE IF EXISTS jobs")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute("UPDATE problem SET description = ?", [description])
        database.executemany(_STORE, map(_as_row, runs))


def _as_row(run: Run) -> tuple[Any, ...]:
    outcome = run.outcome
    answer = json.dumps(outcome.by_name if outcome.names else outcome.values)
    failure = _storable(outcome.failure) if outcome.failure else None
    made = json.dumps(run.x), answer, failure, _storable(outcome.log), outcome.seconds
    return run.id, run.purpose, run.place, *made, run.job, run.design


def _as_run(row: tuple[Any, ...]) -> Run:
    id_, purpose, place, x, answer, failure, log, seconds, job, design = row
    answer = json.loads(answer)
    names = tuple(answer) if isinstance(answer, dict) else ()
    outcome = Outcome(tuple(answer.values() if names else answer), failure, log, seconds, names)
    return Run(tuple(json.loads(x)), purpose, outcome, id_, job, place, design)


def _set_aside(path: Path) -> None:
    """As brake.1.journal, or the next number that is free, with any unfinished write."""
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    for ending in ("-journal", _WAITING):
        if (unfinished := Path(f"{path}{ending}")).exists():
            unfinished.rename(f"{kept}{ending}")
    path.rename(kept)


@contextmanager
def explained(path: Path) -> Iterator[None]:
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


def _read(path: Path) -> tuple[dict[str, Any], list[Run], list[Run]]:
    """The description, all runs in order of id, and those that wait beside the journal."""
    with explained(path):
        # The waiting ones first, since they may be moved at any moment.
        latest, waiting = _read_file(_beside(path)) if is_journal(_beside(path)) else ({}, [])
        description, runs = _read_file(path)
    by_id = {run.id: run for run in [*runs, *waiting]}
    return latest or description, [by_id[id_] for id_ in sorted(by_id)], waiting


def _read_file(path: Path) -> tuple[dict[str, Any], list[Run]]:
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute("BEGIN")
        application, version, pages, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count", "page_size")
        )
        if application != _APPLICATION:
            raise InputError(f"{path} is not a landform journal")
        if version > FORMAT_VERSION:
            raise InputError(f"the journal {path} comes from a newer landform; upgrade to use it")
        if path.stat().st_size < pages * size:
            raise ValueError("it is cut short")
        description = json.loads(database.execute("SELECT description FROM problem").fetchone()[0])
        if version == 1 and description:
            return _from_version_1(database, description)
        rows = database.execute(f"SELECT {', '.join(_COLUMNS)} FROM runs") if description else ()
        return description or {}, list(map(_as_run, rows))


def _from_version_1(
    database: sqlite3.Connection, old: dict[str, Any]
) -> tuple[dict[str, Any], list[Run]]:
    """It had plain ranges, answers as lists, and a table of when each boundary search began."""
    jobs = {}
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'jobs'").fetchone():
        rows = database.execute("SELECT job, after, batch FROM jobs ORDER BY after, rowid")
        jobs = {job_name("boundary", settings): [after, batch] for settings, after, batch in rows}
    runs = []
    for row in database.execute(f"SELECT {', '.join(_COLUMNS_OF_VERSION_1)}, '', NULL FROM runs"):
        run = _as_run(row)
        begun = [job for job in jobs if jobs[job][0] < run.id and run.purpose == "boundary"]
        design = 0 if run.purpose == SPACE_FILLING else None
        runs.append(run._replace(job=begun[-1] if begun else "", design=design))
    bounds = {name: LogScale(*ends) if log else ends for name, ends, log in old["inputs"]}
    space, names = Space(bounds).to_dict(), old["facts"]["the outputs"]
    problem = {"space": space, "designs": [space], "outputs": old["outputs"], "positional": names}
    return problem | {"jobs": jobs, "model": _model_of(old, names), "is_migrated": True}, runs


def _model_of(old: dict[str, Any], outputs: list[str]) -> dict[str, Any]:
    """Version 1's digest of a callable cannot be made again, so one of its runs is repeated."""
    own = ("the inputs", "the outputs", "the bounds of ")
    facts = {name: fact for name, fact in old["facts"].items() if not name.startswith(own)}
    version, parts = None, {}
    if list(facts) == ["the function"] and not re.fullmatch(
        r"[\w.]+:[\w.]+", facts["the function"]
    ):
        known_by = facts.pop("the function")
        version = None if re.fullmatch("[0-9a-f]{64}", known_by) else known_by
    if "the patterns" in facts:
        readings = zip(outputs, facts["the patterns"], strict=False)
        parts = {f"the pattern of {name}": reading for name, reading in readings}
        facts["the patterns"] = bool(parts)
    return {"facts": facts, "parts": parts, "named": old["named"], "version": version}


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
