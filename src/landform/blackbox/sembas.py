"""A simulator that speaks SEMBAS's TCP protocol, as a black box.

The client connects and sends its number of inputs, as 8 bytes with the highest first. It is told
"OK\\n", then sent points of the unit cube as native doubles, and answers each with the byte 1 (it
is inside the region, so it fails) or 0. "END\\n" ends the job.
"""

import secrets
import socket
import threading
import time
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

from landform.arrays import Floats
from landform.blackbox.answers import Stopped
from landform.blackbox.folders import Place
from landform.blackbox.simulator import Simulator
from landform.errors import InputError, RunError, check_number
from landform.space import Bounds, as_space

DEFAULT_TIMEOUT = 600.0  # Tuned. Seconds.
_GREETING_PAUSE = 0.5
"""Seconds. SEMBAS's client takes all that has arrived for the greeting, and never confirms it."""


class ConnectionLost(Stopped, RunError):
    """It ends the job, since no later run could work; the runs so far are kept."""


class SembasServer:
    """Waits for one SEMBAS client, and then acts as a function from a point to pass or fail.

    Args:
        bounds: The input ranges that the client's unit cube stands for.
        host: The address to listen on. The protocol has no authentication, so by default only
            this machine can connect.
        port: The port to listen on. With 0, a free one is chosen; read it from `.port`.
        timeout: Seconds to wait for the client to connect, and for each answer.

    Examples:
        >>> with SembasServer(bounds, port=2000) as simulator:  # doctest: +SKIP
        ...     found = map_boundary(simulator, bounds, budget=300)
    """

    def __init__(
        self,
        bounds: Bounds,
        *,
        host: str = "127.0.0.1",
        port: int = 2000,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        check_number("port", port, "from 0 to 65535", lambda n: 0 <= n < 2**16 and n % 1 == 0)
        check_number("timeout", timeout, "of seconds from above 0 to 1e7", lambda t: 0 < t <= 1e7)
        self._space, self._lock, self._open = as_space(bounds), threading.Lock(), ExitStack()
        if self._space.whole:
            raise InputError("a SEMBAS client takes only continuous inputs")
        self._address, self._timeout = (host, int(port)), timeout
        self.token = secrets.token_hex(8)
        self._listener: socket.socket | None = None
        self._client: socket.socket | None = None
        self._finish = weakref.finalize(self, self._open.close)

    @property
    def port(self) -> int:
        """The port in use. Reading it starts the server if necessary."""
        return int(self._listening().getsockname()[1])

    def __enter__(self) -> Self:
        self._listening()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Tell the client that the job has ended."""
        self._finish()

    def __call__(self, x: Floats) -> bool:
        point = self._space.to_unit(self._space.point("x", x)).clip(0, 1).tobytes()
        with self._lock:
            try:
                client = self._client or self._accept()
                client.sendall(point)
                answer = self._read(client, 1)
                if answer not in (b"\0", b"\1"):
                    raise ConnectionError(f"it answered {answer!r}, which is neither 0 nor 1")
            except OSError as error:
                # The stream has no framing, so a late answer would be taken for the next point's.
                self.close()
                waited = f"nothing came within {self._timeout:g} s"
                raise ConnectionLost(
                    f"the SEMBAS client at {self._address[0]}:{self._address[1]} "
                    f"{'stopped answering' if self._client else 'did not connect'}: "
                    f"{waited if isinstance(error, TimeoutError) else error}"
                ) from None
        return answer == b"\1"

    def _listening(self) -> socket.socket:
        if not self._finish.alive:
            raise ConnectionLost("the connection to the SEMBAS client has been closed")
        if not self._listener:
            try:
                self._listener = self._open.enter_context(socket.create_server(self._address))
            except (OSError, TypeError) as error:
                raise ConnectionLost(f"cannot listen at {self._address}: {error}") from None
            self._address = self._listener.getsockname()
        return self._listener

    def _accept(self) -> socket.socket:
        listener = self._listening()
        listener.settimeout(self._timeout)
        client = self._open.enter_context(listener.accept()[0])
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        inputs, wanted = int.from_bytes(self._read(client, 8)), len(self._space.low)
        if inputs != wanted:
            client.sendall(b"%d\n" % wanted)
            raise ConnectionError(f"it has {inputs} inputs, and the bounds have {wanted}")
        client.sendall(b"OK\n")
        time.sleep(_GREETING_PAUSE)
        self._open.callback(_say_end, client)
        self._client = client
        return client

    def _read(self, client: socket.socket, length: int) -> bytes:
        """Exactly so many bytes, however they are split into packets."""
        data, deadline = b"", time.monotonic() + self._timeout
        while len(data) < length:
            client.settimeout(max(deadline - time.monotonic(), 1e-3))
            if not (piece := client.recv(length - len(data))):
                raise ConnectionError("it closed the connection")
            data += piece
        return data


def _say_end(client: socket.socket) -> None:
    with suppress(OSError):  # It may have gone already.
        client.sendall(b"END\n")
        client.shutdown(socket.SHUT_RDWR)


@dataclass(frozen=True, kw_only=True)
class SembasClient(Simulator):
    """For a problem file. One connection serves all its jobs, and ends with the problem."""

    server: SembasServer

    @staticmethod
    def at(address: str, bounds: Bounds, **common: Any) -> "SembasClient":
        host, _, port = address.rpartition(":")
        if not port.isdecimal():
            raise InputError(f'sembas must look like "127.0.0.1:2000": got {address!r}')
        timeout = common["timeout"] or DEFAULT_TIMEOUT
        server = SembasServer(bounds, host=host or "127.0.0.1", port=int(port), timeout=timeout)
        return SembasClient(server=server, **common)

    def run(self, x: Any, place: Place) -> bool:
        return self.server(x)

    def settings(self) -> dict[str, Any]:
        return {"the black box": "a SEMBAS client"}

    def state(self) -> str:
        return self.server.token  # Each connection may be another simulator's.

    @property
    def needs_copy(self) -> bool:
        return False
