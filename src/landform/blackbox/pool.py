"""A Python callable in processes of loky's, where its objects, modules and folder are private."""

import io
import os
import pickle
import secrets
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import loky
import psutil

from landform.blackbox import guardian, processes
from landform.blackbox.answers import Failure, Stopped, as_failure, call
from landform.blackbox.folders import Place, check_room
from landform.blackbox.simulator import NotPrivate, Simulator
from landform.blackbox.state import held_by, own_variables
from landform.plain import plain

Variable = tuple[str, str]
"""A module's name, and a name in it."""
_RUNNING: dict[str, dict[Place, "_Worker"]] = defaultdict(dict)
_LOADED: list[Any] = []  # In a worker: the function, and the options that it may be given.


class _Worker:
    """One process an executor, so that a crash is known to be that of its own run."""

    def __init__(self, owner: str, place: Place) -> None:
        self._owner, self._name, self._pid = owner, secrets.token_hex(8), 0
        environment = place.environment | processes.marks(owner, self._name)
        self._executor = loky.ProcessPoolExecutor(1, env=environment)
        self._pid = self.call(_enter, place.folder, [str(Path(p).absolute()) for p in sys.path])

    def call(self, work: Any, *arguments: Any) -> Any:
        try:
            future: Future[Any] = self._executor.submit(work, *arguments)
            # Loky does not see a crash while the function's own children are alive.
            while not wait([future], timeout=0.2).done:
                if processes.is_stopped(self._owner) or (self._pid and _has_ended(self._pid)):
                    raise BrokenExecutor
            return future.result()
        except BrokenExecutor:
            guardian.kill_marked(self._name)
            self._executor.shutdown(wait=False)
            if processes.is_stopped(self._owner):
                raise Stopped from None
            raise Failure("its process crashed or was killed", "") from None

    def close(self) -> None:
        self._executor.shutdown(wait=False)  # It exits, and flushes what it wrote.

    def bury(self) -> None:
        with suppress(psutil.Error):
            psutil.Process(self._pid).wait(2)
        guardian.kill_marked(self._name)


def _has_ended(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    return True


@dataclass(frozen=True, kw_only=True)
class Pooled(Simulator):
    f: Any
    options: Sequence[Any] = ()  # Sent once with f, which may know them by their identity.

    def run(self, x: Any, place: Place) -> Any:
        worker = _RUNNING[self.owner].pop(place, None) or self._start(place)
        answer = worker.call(_run, _dumps(x, self._places))
        _RUNNING[self.owner][place] = worker
        if isinstance(answer, Failure):
            raise answer
        check_room(place.folder)
        return answer

    def _start(self, place: Place) -> _Worker:
        """A worker imports the user's modules afresh, so it is sent what has been set in them."""
        worker = None
        try:
            worker = _Worker(self.owner, place)
            differing = worker.call(_differing, self._digests)
            worker.call(_load, _pack((self.f, self.options), self._variables, differing))
            if torch := sys.modules.get("torch"):
                dtype = torch.get_default_dtype()
                if dtype != torch.float32:
                    worker.call(torch.set_default_dtype, dtype)
        except Stopped:
            raise
        except Exception as error:
            if worker:
                _RUNNING[self.owner][place] = worker
            cause = error.args[0] if isinstance(error, Failure) else error
            raise NotPrivate(f"f cannot be sent to another process ({cause})") from None
        return worker

    @cached_property
    def _places(self) -> dict[int, bytes]:
        return {id(option): b"%d" % at for at, option in enumerate(self.options)}

    @cached_property
    def _variables(self) -> dict[Variable, Any]:
        modules = held_by((self.f, self.options)).modules
        return {
            (module, name): value
            for module in modules
            for name, value in own_variables(modules[module]).items()
        }

    @cached_property
    def _digests(self) -> dict[Variable, str | None]:
        return {key: held_by(value, follow=False).state for key, value in self._variables.items()}

    def stop(self) -> None:
        idle = _RUNNING.pop(self.owner, {}).values()
        processes.stop(self.owner)
        for worker in idle:
            worker.close()
        for worker in idle:
            worker.bury()
        super().stop()


def _pack(f: Any, variables: dict[Variable, Any], differing: list[Variable]) -> bytes:
    """What the worker has too is sent by name, so that f and its modules share it there as here."""
    changed = {key: variables[key] for key in differing}
    for (module, name), value in changed.items():
        is_code = isinstance(value, type | FunctionType)
        if is_code and (value.__module__, value.__qualname__) == (module, name):
            raise ValueError(f"{module}.{name} differs from what its file gives")
    sent = set(map(id, changed.values()))
    shared = {
        id(value): ":".join(key).encode()
        for key, value in variables.items()
        if id(value) not in sent and not isinstance(value, str | int | float | ModuleType | None)
    }
    return _dumps((changed, f), shared)


def _dumps(value: Any, names: Mapping[int, bytes]) -> bytes:
    """With a name in place of each object whose id has one."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> bytes | None:
            return names.get(id(value))

    Pickler(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


def _loads(packed: bytes, named: Callable[[str], Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: bytes) -> Any:
            return named(name.decode())

    return Unpickler(io.BytesIO(packed)).load()


def _enter(folder: Path, path: list[str]) -> int:
    if hasattr(os, "setsid"):
        os.setsid()  # So that Ctrl-C does not reach it and look like a crash.
    os.chdir(folder)
    sys.path[:] = path
    return os.getpid()


def _differing(digests: dict[Variable, str | None]) -> list[Variable]:
    differing = []
    for (module, name), digest in digests.items():
        variables = vars(import_module(module))
        if name not in variables or held_by(variables[name], follow=False).state != digest:
            differing.append((module, name))
    return differing


def _load(packed: bytes) -> None:
    changed, loaded = _loads(packed, resolve_name)
    for (module, name), value in changed.items():
        setattr(sys.modules[module], name, value)
    _LOADED[:] = loaded


def _run(packed: bytes) -> Any:
    f, options = _LOADED
    try:
        return plain(call(f, _loads(packed, lambda at: options[int(at)])))
    except (Exception, SystemExit) as error:
        return as_failure(error)
