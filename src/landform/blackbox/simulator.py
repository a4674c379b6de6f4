"""What the black boxes that run in processes of their own have in common."""

import os
import secrets
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from landform.blackbox import processes
from landform.blackbox.answers import Stopped
from landform.blackbox.folders import Place, private_copy
from landform.errors import RunError

_FREE: dict[tuple[str, bool], list[Place]] = defaultdict(list)
_TEMPORARY: dict[str, list[Path]] = defaultdict(list)
_NUMBERS = count()


class NotPrivate(Stopped, RunError):
    """Runs cannot be kept apart, for the reason given, and must be made one at a time."""


@dataclass(frozen=True, kw_only=True)
class Simulator(ABC):
    """A callable that any thread, process or Dask worker can run, and that can be stopped."""

    folder: Path
    timeout: float | None = None
    files: tuple[Path, ...] = ()  # Further files that the answers depend on.
    problem: Path | None = None  # The file that describes it.
    owner: str = field(default_factory=lambda: secrets.token_hex(8))
    private: bool = False  # Whether runs may overlap, so that each needs a place of its own.

    def __call__(self, /, *point: Any, **by_name: Any) -> Any:
        free = _FREE[self.owner, self.private]
        try:
            place = free.pop()
        except IndexError:
            place = self._new_place()
        try:
            return self.run(point[0] if point else by_name, place)
        finally:
            free.append(place)

    def _new_place(self) -> Place:
        if processes.is_stopped(self.owner):
            raise Stopped
        if not self.private:
            return Place(self.folder, None, next(_NUMBERS))
        try:
            temporary = Path(tempfile.mkdtemp(prefix="landform-"))
            _TEMPORARY[self.owner].append(temporary)
            folder = private_copy(self.folder, self.owner) if self.needs_copy else self.folder
        except OSError as error:
            raise NotPrivate(f"{self.folder} could not be copied ({error})") from None
        return Place(folder, temporary, next(_NUMBERS))

    @property
    def needs_copy(self) -> bool:
        """Whether its runs could meet in its folder."""
        return os.access(self.folder, os.W_OK)

    @abstractmethod
    def run(self, x: Any, place: Place) -> Any: ...

    def check(self) -> None:
        """Raise if no run can be made."""
        return

    def settings(self) -> dict[str, Any]:
        """What decides the answers, apart from files, by the name that a message gives it."""
        return {}

    def parts(self) -> dict[str, Any]:
        """Settings that count only for as long as they are there."""
        return {}

    def sources(self) -> list[Path]:
        """The files that decide the answers."""
        return list(self.files)

    def named_files(self) -> list[Path]:
        """Files that it is given, and may read or write."""
        return []

    def texts(self) -> list[str]:
        """Text of its own, in which it may name further files and programs."""
        return []

    def state(self) -> str | None:
        """Whatever else may decide the answers; None where that cannot be told."""
        return "none"

    def stop(self) -> None:
        """End this job's processes on this machine."""
        processes.stop(self.owner)
        for private in (False, True):
            _FREE.pop((self.owner, private), None)
        for folder in _TEMPORARY.pop(self.owner, []):
            shutil.rmtree(folder, ignore_errors=True)
