"""Whether a black box has changed since its runs were stored: for certain, or perhaps."""

import json
import math
import os
import time
import zlib
from collections import ChainMap
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from landform.blackbox.fingerprint import FILE, digests, label
from landform.blackbox.identity import Identity
from landform.blackbox.surroundings import Stamp, stamp, stamps, stamps_of_named

NO_TELLING = "landform cannot check whether the model has changed"
_MOST_STATES = 20  # Tuned.
_MOST_SCRATCH = 1_000  # Tuned.
_RESTS = 20  # The time between two looks at the files, over that of one.
_QUICK_LOOK = 0.1  # Seconds.
_FIRST_LOOK = 0.3  # Seconds. Up to this, the look after the first run is never put off.


class Changes:
    """Compares a black box with a journal's `stored` record of it, and makes the next record.

    `certain` names what has changed, and `perhaps` is the first sign that something else may have.
    """

    def __init__(
        self, identity: Identity, version: str | None, stored: dict[str, Any], own: list[str]
    ) -> None:
        self._identity, self._version, self._folder = identity, version, identity.around.folder
        self._short = identity.around.short
        self._source_stamps = _stamps_of(identity.sources)
        self._contents = digests(identity.sources, self._folder)
        self._named = digests(identity.named, self._folder)
        self._named_stamps = dict(zip(identity.named, _stamps_of(identity.named), strict=True))
        self._parts: dict[str, Any] = stored.get("parts", {})
        self._states: list[str | None] = stored.get("states", [])
        self._state = None if version else identity.state()
        # What the job's own printing is redirected to.
        printed = {os.path.realpath(f"/dev/{name}") for name in ("stdout", "stderr")}
        self._printed = {self._short(path) for path in printed if Path(path).is_file()}
        self._printed.update(stored.get("printed", []))
        self._ignored = {*map(self._short, [*own, *map(str, identity.sources)]), *self._printed}
        self._scratch: dict[str, None] = dict.fromkeys(stored.get("scratch", {}))
        self._first_changes: set[str] | None = None
        self.has_run_since_look = False
        self._unsettled: dict[str, Stamp] = {}  # Changed during the job, with their old stamps.
        self._cost = self._next_look = 0.0
        self._apart: dict[str, None] = {}  # Files that count only because it names them.
        self._files = self._look()
        self._digest: tuple[Any, int] | None = None
        self.certain = self._certain(stored) if stored else []
        self.perhaps = self._perhaps(stored) if not version else None
        if stored and not self.certain:  # A file that has appeared since is one that runs write.
            self._named = {n: d for n, d in self._named.items() if n in stored["named"]}

    def _certain(self, stored: dict[str, Any]) -> list[str]:
        if self._version is not None and stored.get("version") is not None:
            return [] if self._version == stored["version"] else ["the function"]
        before, after = dict(stored["facts"]), self._facts
        if "python" in after and before.get("python", after["python"]) != after["python"]:
            self._parts = {}
            return []
        if "python" in after and not before:  # Its journal is of version 1.
            return [] if stored["version"] in (None, self._version) else ["the function"]
        before |= stored["named"]
        after |= {name: self._named.get(name) for name in stored["named"]}
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        parts = _as_stored(self._identity.parts)
        return changed or [
            name for name in parts if self._parts.get(name, parts[name]) != parts[name]
        ]

    @property
    def _facts(self) -> dict[str, Any]:
        return _as_stored(self._identity.facts) | self._contents

    def _perhaps(self, stored: dict[str, Any]) -> str | None:
        if self._state is None or self._files is None or stored.get("files") is None:
            return NO_TELLING
        if self._state not in self._states:
            return "values that the model holds have changed"
        if self._variables != stored["variables"]:
            return "a variable of the environment has changed"
        # A job that was killed could not note what its last runs wrote.
        for name, old in () if stored["owner"] else stored["scratch"].items():
            now = self._files.get(name)
            if now and now[0] and list(now) != old:
                return f"{name} has changed"
        # What it names may differ with what it holds, so those files are compared one by one.
        for name in (self._apart | stored["apart"]).keys() - self._scratch.keys() - self._ignored:
            (now,) = _stamps_of([self._folder / name])
            if name in stored["apart"]:
                has_changed = list(now or ()) != stored["apart"][name]
            else:
                has_changed = bool(now and now[2] > stored["time"])
            if has_changed:
                return f"{name} has changed"
        if self._sum(self._files, self._scratch) == stored["files"]:
            return None
        others = [name for name in self._files if name not in self._scratch]
        newest = max(others, key=lambda name: self._files[name][2], default="")  # type: ignore[index]
        is_new = newest and self._files[newest][2] > stored["time"]
        return f"{newest} has changed" if is_new else "files around the model have changed"

    def edited(self) -> list[str]:
        """The sources that have been edited during the job."""
        if (now := _stamps_of(self._identity.sources)) == self._source_stamps:
            return []
        found = digests(self._identity.sources, self._folder)
        edited = [name for name in self._contents if self._contents[name] != found.get(name)]
        self._source_stamps = self._source_stamps if edited else now
        return edited

    def meanwhile(self, *, final: bool = False) -> str | None:
        """After some runs: a sign that the model has changed since the last look.

        The black box's own files are those that are new, or that change from the first run on.
        """
        before, is_due = self._files, time.monotonic() >= self._next_look
        # All that changes before the first look is taken for the black box's own writing.
        is_due = is_due or (self._first_changes is None and self._cost < _FIRST_LOOK)
        if before is None or not (is_due or final):
            return None
        if is_due or self._cost < _QUICK_LOOK:
            self._files = self._look()
            if self._files is None:
                return None
            changed = {name for name, _ in before.items() ^ self._files.items()}
        else:  # The folder is large, so only the files that it names are looked at.
            named = self._without_ignored(stamps_of_named(self._identity.around))
            changed = {name for name in named if named[name] != before.get(name)}
            self._files = before | named if changed else before
        first, suspect = self._first_changes, None
        self._first_changes = changed if first is None else first
        for name in sorted(changed):
            if name in self._scratch:
                continue
            if name not in before or not before[name][0] or (first and name in first):
                self._scratch[name] = None
                self._unsettled.pop(name, None)
            else:
                # A process that is still running may hold its old contents, so whatever a repeated
                # run shows now, the next job must check again.
                self._unsettled.setdefault(name, before[name])
                suspect = suspect or (None if first is None else f"{name} changed during the job")
        if first and self.has_run_since_look:
            # What changed during the first run alone was not written by it, but edited.
            edited = sorted((first - changed) & self._unsettled.keys())
            suspect = suspect or next((f"{name} changed during the job" for name in edited), None)
            first.difference_update(edited)
        self.has_run_since_look = False
        return suspect

    def record(self, owner: str | None) -> dict[str, Any]:
        """`owner` names the processes of a job that has not ended."""
        states = [*self._states, self._state]
        if not owner and not self._version:
            states.append(self._identity.state())  # Its own runs may have changed what it holds.
        for path, old in self._named_stamps.items():
            name = self._short(str(path))
            if _stamps_of([path]) != [old] and (name in self._scratch or name in self._unsettled):
                self._named.pop(label(path, self._folder), None)
        files, settled = self._files, ChainMap(self._unsettled, self._files or {})
        scratch = dict.fromkeys(islice(self._scratch, _MOST_SCRATCH))
        return {
            "facts": self._facts,
            "version": self._version,
            "parts": self._parts | self._identity.parts,
            "named": self._named,
            "states": list(dict.fromkeys(filter(None, reversed(states))))[_MOST_STATES::-1],
            "variables": self._variables,
            "files": None if files is None else self._sum(files, scratch),
            "scratch": {name: (files or {}).get(name) for name in scratch},
            "apart": {name: settled[name] for name in self._apart if name in settled},
            "printed": sorted(self._printed),
            "time": time.time_ns(),
            "owner": owner,
        }

    @property
    def _variables(self) -> int:
        return zlib.crc32(ascii(self._identity.around.variables).encode())

    def _look(self) -> dict[str, Stamp] | None:
        began, around = time.monotonic(), self._identity.around
        found = None if self._version else stamps(around, self._identity.skipped)
        if found is not None:
            named = stamps_of_named(around)
            self._apart = dict.fromkeys(named.keys() - found.keys())
            found = self._without_ignored(found | named)
        # The least so far, since a busy moment says nothing of the folder.
        self._cost = min(self._cost or math.inf, time.monotonic() - began)
        self._next_look = began + _RESTS * self._cost if self._cost > _QUICK_LOOK / 20 else 0.0
        return found

    def _without_ignored(self, files: dict[str, Stamp]) -> dict[str, Stamp]:
        for name in self._ignored:
            files.pop(name, None)
        return files

    def _sum(self, files: dict[str, Stamp], scratch: dict[str, None]) -> int:
        def part(name: str, each: Stamp) -> int:
            return hash((zlib.crc32(name.encode(errors="replace")), each))

        if not self._digest or self._digest[0] is not files:
            self._digest = files, sum(map(part, files, files.values()))
        total = self._digest[1] + sum(
            part(n, old) for n, old in self._unsettled.items() if n not in self._apart
        )
        return total - sum(
            part(n, files[n]) for n in scratch | self._unsettled | self._apart if n in files
        )


def edited_sources(stored: dict[str, Any], folder: Path) -> list[str]:
    """Those files of a journal's record that are here, but with other contents."""
    here = [folder / name.removeprefix(FILE) for name in stored["facts"] if name.startswith(FILE)]
    return [n for n, now in digests(here, folder).items() if stored["facts"].get(n, now) != now]


def _as_stored(facts: dict[str, Any]) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(json.dumps(facts))
    return stored


def _stamps_of(paths: list[Path]) -> list[Stamp | None]:
    def of(path: Path) -> Stamp | None:
        with suppress(OSError):
            return stamp(path.stat())
        return None

    return list(map(of, paths))
