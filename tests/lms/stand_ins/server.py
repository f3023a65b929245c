"""A local HTTP server for the stand-in LMSs: it logs each request, and fails when it is told to."""

import io
import json
import re
import socket
import sys
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from werkzeug.wrappers import Request, Response

TOKEN = "7~made-up-token-Zx81kQ"
DROP_BEFORE, DROP_AFTER = "drop the connection before", "drop the connection after"


@dataclass
class Attempt:
    files: dict[str, bytes]
    time: datetime
    status: str = "submitted"
    ids: dict[str, int] = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str  # of the request's name in the log
    action: object  # one of the drops, or a function that may give a reply in place of the usual one
    skip: int = 0
    times: int = 1


def reply(content, status=200, **headers):
    return Response(json.dumps(content), status, {name.replace("_", "-"): value for name, value in headers.items()})


class Server:
    def __init__(self):
        self.log, self.faults, self.latency = [], [], 0
        self.lock, self.ids = threading.RLock(), count(1000)
        self.http = _Http(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.http.shutdown()
        self.http.server_close()

    def fail(self, pattern, action, **options):
        self.faults.append(Fault(pattern, action, **options))

    def requests(self, pattern=""):
        return [name for name in self.log if re.search(pattern, name)]

    def name(self, request):
        return f"{request.method} {request.path}"

    def serve(self, request):
        """None drops the connection."""
        time.sleep(self.latency)
        with self.lock:
            self.log.append(name := self.name(request))
            action = self._due_fault(name)
            if action == DROP_BEFORE:
                return None
            response = (callable(action) and action()) or self.handle(request)
            return None if action == DROP_AFTER else response

    def _due_fault(self, name):
        for fault in self.faults:
            if fault.times and re.search(fault.pattern, name):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault.action
        return None


class Storage(Server):
    """Another origin, which holds the files and must never see the token."""

    def __init__(self):
        super().__init__()
        self.files, self.saw_token, self.on_upload = {}, False, None

    def handle(self, request):
        self.saw_token |= TOKEN in f"{request.url} {request.headers} {request.get_data()}"
        if request.method == "POST":
            return self.on_upload(request)
        return Response(self.files[request.path])


class _Http(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may be killed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        path, _, query = self.path.partition("?")
        request = Request.from_values(
            path, query_string=query, method=self.command, headers=list(self.headers.items()),
            input_stream=io.BytesIO(body), content_length=length, content_type=self.headers.get("Content-Type"),
        )  # fmt: skip
        request.get_data()
        response = self.server.owner.serve(request) if len(body) == length else None
        if response is None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response(response.status_code)
        for name, value in response.headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.get_data())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *args):
        pass
