"""What the grader says to the warm process and its sandboxes, and what they answer."""

import socket
import struct
from typing import Any

import msgspec
from msgspec import Struct

from optkit.settings import Limits

OPEN, QUIT = b"O", b"Q"  # to the warm process
FORK, REAP = b"F", b"R"  # to a sandbox


class Setup(Struct):
    confined: bool
    limits: Limits
    imports: list[str]
    warm_up: str  # the assignment's code that readies its libraries
    data: dict[str, bytes]  # by path, from the folder that the code runs in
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
