"""Who gets in: only requests to this machine, below the secret link, from the desk's own pages.

The secret is the first part of every path. A cookie would not do, as browsers send it to every port of a host.
"""

import hmac
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Request, Response

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)  # a tunnel may have any port
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: WSGIApplication, secret: str) -> None:
        self.app, self.secret = app, secret

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given, slash, path = environ["PATH_INFO"].removeprefix("/").partition("/")
        if refusal := self._refusal(Request(environ), given):
            return Response(refusal, 403, HEADERS)(environ, start_response)
        return self.app(environ | {"SCRIPT_NAME": f"/{self.secret}", "PATH_INFO": slash + path}, start_response)

    def _refusal(self, request: Request, given: str) -> str:
        host = request.headers.get("Host", "")
        if not OWN_HOST.fullmatch(host):
            return "The desk answers only at 127.0.0.1 or localhost. From another machine, use an SSH tunnel."
        if not hmac.compare_digest(given.encode(), self.secret.encode()):
            return "Open the whole link that `optgrade serve` printed."
        follows_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        own_site = request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        if request.headers.get("Origin") not in (None, f"http://{host}") or not (own_site or follows_a_link):
            return "The desk takes no requests from other sites."
        return ""
