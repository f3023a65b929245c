"""Moodle's way of calling: forms in, and errors out with status 200."""

from typing import Any, TypeVar

import httpx

from optgrade.errors import UserError
from optgrade.lms.api import moodle_replies as replies
from optgrade.lms.api.connection import Connection
from optgrade.lms.api.records import Refused

T = TypeVar("T")
BAD_TOKEN = ("invalidtoken", "accessexception")
NOTHING_FOUND = "3"


class WebService:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def call(self, function: str, kind: type[T], arguments: dict[str, Any], *, repeatable: bool = True) -> T:
        form = {"wstoken": self._connection.token, "wsfunction": f"mod_assign_{function}", "moodlewsrestformat": "json"}
        return self._post("webservice/rest/server.php", kind, repeatable, data=form | arguments)

    def rows(self, function: str, assignment: int, **filters: int) -> replies.Rows:
        listing = self.call(function, replies.Listing, {"assignmentids[0]": assignment} | filters)
        if listing.assignments:
            return listing.assignments[0]
        self.raise_warnings(listing.warnings, f"assignment {assignment}")
        return replies.Rows()

    def raise_warnings(self, warnings: list[replies.Notice], subject: str) -> None:
        for warning in warnings:
            if str(warning.warningcode) != NOTHING_FOUND:
                raise UserError(f"Moodle does not show {subject} to you: {self._connection.quote(warning.message)}")

    def upload(self, name: str, content: bytes, *, area: int = 0, folder: str = "/") -> int:
        """Puts a file in a draft area, by default a new one, and returns the area."""
        form = {"token": self._connection.token, "itemid": area, "filepath": folder}
        uploaded = self._post(
            "webservice/upload.php", list[replies.Uploaded], not area, data=form, files={"file_1": (name, content)}
        )
        if not uploaded or uploaded[0].error:
            cause = self._connection.quote(uploaded[0].error) if uploaded else "it gives no reason"
            raise Refused(f"Moodle did not take {name}: {cause}")
        return uploaded[0].itemid

    def _post(self, script: str, kind: type[T], repeatable: bool, **options: Any) -> T:
        response = self._connection.request(
            "POST", f"{self._connection.site}/{script}", repeatable=repeatable, **options
        )
        self._raise_error(response)
        return self._connection.decode(response, kind)

    def _raise_error(self, response: httpx.Response) -> None:
        if not response.content.lstrip().startswith(b"{"):
            return
        error = self._connection.decode(response, replies.Error)
        cause = error.message or error.error
        if error.errorcode in BAD_TOKEN:
            raise self._connection.bad_token(f"{cause} (its service must also have the assignment functions).")
        if error.errorcode:
            raise Refused(f"Moodle refuses ({self._connection.quote(f'{error.errorcode}: {cause}')}).")
