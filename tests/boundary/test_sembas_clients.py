"""A simulator written for SEMBAS, on a loopback port that the test's own server picked."""

import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import landform as lf
from landform.boundary import SembasServer, map_problem

BOUNDS = [(0, 8), (10, 20)]


def client(port, inputs=2, answer=lambda u: bytes([u[0] + u[1] < 0.7]), quit_after=None):
    """Returns all that it received."""
    with socket.create_connection(("127.0.0.1", port), timeout=20) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in struct.pack(">q", inputs):  # The stream has no framing.
            link.sendall(bytes([byte]))
            time.sleep(0.002)
        # As SEMBAS's own client, which is slow at times: one read for the greeting, one a point.
        time.sleep(0.05)
        heard = [data := link.recv(1024)]
        if data != b"OK\n":
            return [*heard, link.recv(16)]
        while len(heard) != quit_after and len(data := link.recv(16)) == 16:
            heard.append(data)
            link.sendall(answer(struct.unpack("=2d", data)))
        return [*heard, data]


@pytest.fixture
def start():
    with ThreadPoolExecutor(1) as thread:
        yield lambda *arguments, **options: thread.submit(client, *arguments, **options)


def test_the_bytes_are_those_of_the_protocol(start):
    with SembasServer(BOUNDS, port=0) as server:
        assert server._listener.getsockname()[0] == "127.0.0.1"
        heard = start(server.port)
        assert [server([2, 15]), server([1, 15])] == [False, True]
    points = [struct.pack("=2d", 0.25, 0.5), struct.pack("=2d", 0.125, 0.5)]
    assert heard.result() == [b"OK\n", *points, b"END\n"]


def test_a_client_with_other_inputs_is_told_the_number(start):
    with SembasServer(BOUNDS, port=0) as server:
        heard = start(server.port, inputs=3)
        with pytest.raises(lf.RunError, match="it has 3 inputs"):
            lf.map_boundary(server, BOUNDS, budget=5)
    assert heard.result() == [b"2\n", b""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (None, "did not connect: nothing came within 0.3 s"),
        ({"answer": lambda u: b""}, "nothing came"),
        ({"answer": lambda u: b"\2"}, "neither 0 nor 1"),
    ],
)
def test_a_silent_or_garbled_client_stops_the_job(start, options, message):
    with SembasServer(BOUNDS, port=0, timeout=0.3) as server:
        if options:
            start(server.port, **options)
        with pytest.raises(lf.RunError, match=message):
            lf.map_boundary(server, BOUNDS, budget=50)


def test_a_problem_file_resumes_with_a_new_client(start, problem):
    path = problem("", blackbox='sembas = "127.0.0.1:0"')
    loaded = lf.Problem.load(path)
    start(loaded.blackbox.f.server.port, quit_after=11)
    with pytest.raises(lf.RunError, match="stopped answering"):
        map_problem(loaded, budget=30)
    loaded = lf.Problem.load(path)
    heard = start(loaded.blackbox.f.server.port)
    found = map_problem(loaded, budget=30)
    loaded.blackbox.f.server.close()
    assert len(heard.result()) == 1 + 1 + 20 + 1  # A new client may be another simulator.
    assert found.volume == pytest.approx(0.7**2 / 2, rel=0.15)
