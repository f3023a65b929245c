"""Running the desk on the loopback address."""

import logging
import signal
import socket
from collections.abc import Callable

from waitress.server import create_server

from optgrade.errors import UserError
from optgrade.services.desk.desk import Desk
from optgrade.web.app import MAX_DROP_BYTES, create_app

LOOPBACK, USUAL_PORT = "127.0.0.1", 8642
THREADS = 8


def serve(desk: Desk, port: int | None, secret: str, announce: Callable[[str], None]) -> None:
    """Returns after Ctrl-C, `kill`, or the end of the SSH session."""
    with _listener(port) as listener:
        app = create_app(desk, secret)
        desk.prepare()
        server = create_server(app, sockets=[listener], threads=THREADS, max_request_body_size=MAX_DROP_BYTES)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # under nohup it is not
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{secret}/")
        server.run()


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listener(0)
        raise UserError(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
