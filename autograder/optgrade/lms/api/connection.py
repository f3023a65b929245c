"""HTTP to one LMS: time-outs, retries, and a token that goes to no other origin."""

import ipaddress
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import unquote

import httpx
import msgspec
import tenacity

from optgrade.errors import UserError
from optgrade.lms.api.records import File, NoAnswer, Refused
from optgrade.lms.api.token import find_token, how_to_set

T = TypeVar("T")
TIMEOUT = httpx.Timeout(120, connect=15)
MOST_REDIRECTS = 8
MOST_TRIES = 5
MOST_TRIES_THROTTLED = 12  # with these pauses, about two minutes
PAUSES = tenacity.wait_exponential(multiplier=0.25, max=20) + tenacity.wait_random(0, 0.25)
LARGEST_REPLY = 256 << 20


class Unreachable(UserError):
    """Nothing was sent."""


class Throttled(UserError):
    """Nothing was carried out."""


class Connection:
    def __init__(self, url: str) -> None:
        self.site = url.rstrip("/")
        self._url = _site_url(self.site)
        self.token = find_token(self.site)
        logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL, and Moodle's hold the token
        # Plain HTTP must not go through a proxy, which could read it.
        self._http = httpx.Client(timeout=TIMEOUT, trust_env=self._url.scheme == "https")

    def close(self) -> None:
        self._http.close()

    def is_ours(self, url: httpx.URL) -> bool:
        return (url.scheme, url.host, url.port) == (self._url.scheme, self._url.host, self._url.port)

    def request(
        self, method: str, url: str | httpx.URL, *, repeatable: bool, most: int = LARGEST_REPLY, **options: Any
    ) -> httpx.Response:
        """One request, tried again where that is safe. Without an answer, only a `repeatable` one is."""
        passing = (Unreachable, Throttled, NoAnswer) if repeatable else (Unreachable, Throttled)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(passing), wait=PAUSES, stop=_has_tried_enough, reraise=True
        )
        return retrying(self._request_once, method, url, most, options)

    def _request_once(self, method: str, url: str | httpx.URL, most: int, options: dict[str, Any]) -> httpx.Response:
        with self._plain_errors():
            request = self._http.build_request(method, url, **options)
            self._check_destination(request)
            streamed = self._http.send(request, stream=True)
            try:
                content = _read_at_most(streamed, most + 1)
            finally:
                streamed.close()
        headers = [(name, value) for name, value in streamed.headers.multi_items() if name != "content-encoding"]
        response = httpx.Response(streamed.status_code, headers=headers, content=content, request=request)
        status = response.status_code
        if status == 429 or (status == 403 and b"Rate Limit Exceeded" in content):
            raise Throttled(f"{self.site} keeps saying that it gets too many requests. Try again in a few minutes.")
        if status >= 500:
            raise NoAnswer(f"{request.url.host} fails with status {status}. Try again later.")
        return response

    def _check_destination(self, request: httpx.Request) -> None:
        """The last guard, for addresses that the LMS itself names: next pages, files and redirects."""
        if not is_private(request.url):
            raise Refused(f"The LMS points to {request.url.host} without HTTPS, which is not followed.")
        carries_token = "authorization" in request.headers or self.token in unquote(str(request.url))
        if carries_token and not self.is_ours(request.url):
            raise Refused(
                f"The LMS points to {request.url.netloc.decode()}, and the token goes only to {self.site}. "
                "If that is the LMS's real address, put it under lms.url in grading.yml."
            )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """The library's errors hold the request, and so the token."""
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unreachable(f"Cannot reach {error.request.url.host}: {self.quote(error)}.") from None
        except httpx.RequestError as error:
            raise NoAnswer(f"{error.request.url.host} gave no answer: {self.quote(error)}") from None
        except httpx.InvalidURL:
            raise Refused("The LMS gave an address that is not valid.") from None

    def download(
        self, file: File, *, headers: dict[str, str] | None = None, query: dict[str, str] | None = None
    ) -> bytes:
        """Follows redirects. The headers and the query go only to the LMS itself."""
        with self._plain_errors():
            url = self._url.join(file.url)
        for _ in range(MOST_REDIRECTS):
            ours = self.is_ours(url)
            url = url.copy_merge_params(query) if ours and query else url
            most = max(file.size, 1 << 16)  # an error is read whole
            response = self.request("GET", url, repeatable=True, most=most, headers=headers if ours else None)
            if not response.has_redirect_location:
                break
            url = url.join(response.headers["location"])
        if response.status_code != 200:
            raise Refused(f"{file.name} was not handed over (status {response.status_code}).")
        if len(response.content) != file.size:  # a login page or an error may come with status 200
            raise Refused(f"What came for {file.name} is not of its size, so it is not that file.")
        return response.content

    def decode(self, response: httpx.Response, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind, strict=False)
        except msgspec.DecodeError as error:
            raise UserError(
                f"{self.site} did not answer as expected (status {response.status_code}; {self.quote(error)}). "
                "Check lms.kind and lms.url in grading.yml."
            ) from None

    def quote(self, text: object) -> str:
        """Somebody else's words, fit for a message of ours."""
        return str(text).replace(self.token, "…")[:300] or type(text).__name__

    def bad_token(self, cause: str) -> UserError:
        return UserError(
            f"{self.site} does not accept the token, which may have expired: {self.quote(cause)} "
            f"{how_to_set(self.site)} Then run the same command to carry on."
        )


def _has_tried_enough(state: tenacity.RetryCallState) -> bool:
    throttled = state.outcome is not None and isinstance(state.outcome.exception(), Throttled)
    return state.attempt_number >= (MOST_TRIES_THROTTLED if throttled else MOST_TRIES)


def _read_at_most(response: httpx.Response, size: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) >= size:
            break
    return bytes(content)


def _site_url(site: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(site)
        if url.host and is_private(url) and not url.userinfo and not url.query:
            return url
    raise UserError(
        "lms.url in grading.yml should be the site's address and no more, such as https://lms.example.edu. "
        "Without https, the token could be read on the way."
    )


def is_private(url: httpx.URL) -> bool:
    """Whether nobody on the way can read a request."""
    if url.scheme != "http":
        return url.scheme == "https"
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
