"""What the grader and the warm process say to each other."""

import socket
import struct
from typing import Any

import msgspec
from msgspec import Struct

MB = 2**20
SCRATCH_BYTES = 8 * MB
SCRATCH_FILES = 200
FORK, REAP = b"F", b"R"


class Setup(Struct):
    confined: bool
    memory_mb: float
    imports: list[str]
    data: dict[str, bytes]
    libraries: list[str]  # readable
    secrets: list[str]  # unreadable, even where they lie among the libraries


class Ready(Struct):
    route: str = ""
    scratch: str = ""
    canary: str = ""
    problem: str = ""


def send(control: socket.socket, message: object) -> None:
    body = msgspec.msgpack.encode(message)
    control.sendall(struct.pack("<I", len(body)) + body)


def receive(control: socket.socket) -> Any:
    header = control.recv(4, socket.MSG_WAITALL)
    if len(header) < 4:
        raise EOFError
    return msgspec.msgpack.decode(control.recv(struct.unpack("<I", header)[0], socket.MSG_WAITALL))
