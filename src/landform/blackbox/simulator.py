"""What an external command and a Python function in its own process have in common."""

import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from landform.blackbox import processes
from landform.runs import Floats


@dataclass(frozen=True, kw_only=True)
class Simulator(ABC):
    """A callable that any thread, process or Dask worker can run, and that can be stopped."""

    folder: Path
    timeout: float | None
    files: tuple[Path, ...]  # Further files that the answers depend on.
    owner: str = field(default_factory=lambda: secrets.token_hex(8))

    @abstractmethod
    def __call__(self, x: Floats) -> Any: ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What decides the answers, apart from files, by the name that a message gives it."""

    @abstractmethod
    def sources(self) -> list[Path]:
        """The files that decide the answers."""

    def named_files(self) -> list[Path]:
        """Files that it is given, and may read or write."""
        return []

    def for_one_job(self) -> Self:
        return replace(self, owner=secrets.token_hex(8))

    def stop(self) -> None:
        """End this job's processes on this machine."""
        processes.stop(self.owner)
