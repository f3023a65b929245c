"""A course with a written answer, and markers at its desk: in this process, or in a browser."""

import re
import subprocess
from urllib.parse import urlsplit

from bs4 import BeautifulSoup

from optgrade.services.desk.desk import Desk
from optgrade.services.desk.tasks import Place
from optgrade.web.app import create_app
from tests.support import COMMAND, RIGHT
from tests.term.staff import Staff, make_course

WHY = "assignments/samples/questions/why"
RUBRIC = {"Names the bias": 3, "Counts the degrees of freedom": 2, "Divides by n": -1}
QUESTION = """
# %% [markdown]
# Why $n - 1$?

# %% [markdown]
# ### BEGIN SOLUTION why
# It removes the bias.
# ### END SOLUTION
"""
EXPORT = """Student,ID,SIS User ID,SIS Login ID,Section,samples (31)
    Points Possible,,,,,15
"Quill, Ann",4101,,ann,A,
"Vex, Bo",4102,,bo,A,
"Marrow, Cy",4103,,cy,B,
"Oak, Di",4104,,di,B,
"""


def marking_staff(root):
    """`samples` is out of 15, of which the written answer `why` has 5."""
    staff = Staff(root)
    staff.settings["assignments"]["samples"]["exercises"]["why"] = {"points": 5, "manual": True, "rubric": dict(RUBRIC)}
    return staff


def make_marking_course(small_course, folder):
    make_course(small_course, folder)
    with (folder / "solutions/samples/master.py").open("a") as master:
        master.write(QUESTION)
    marking_staff(folder).run("build", "samples")
    return folder


def essays(staff, *options, code=RIGHT, **texts):
    return staff.grade("samples", *options, **{student: f"{code}# essay{text}" for student, text in texts.items()})


def open_desk(staff):
    """Its `close` returns once the files have every change."""
    return Desk(Place(staff.root))


class Marker:
    """Reads the desk's pages and sends their forms, as a browser would."""

    def __init__(self, desk, name="Tam"):
        self.client = create_app(desk, "secret").test_client()
        self.client.post("/secret/name", data={"name": name})
        self.page, self.address = None, ""

    def open(self, path):
        response = self.client.get(path if path.startswith("/") else f"/secret/{path}", follow_redirects=True)
        assert response.status_code == 200, response.text
        return self._show(response)

    def follow(self, text):
        return self.open(next(link["href"] for link in self.page("a") if text in link.get_text()))

    def send(self, action, *, about="", status=200, **typed):
        """Fills in the first form whose address ends so, in the case that names `about`. Returns what comes back."""
        forms = self.page.select(f"form[action$='{action}']")
        form = next(form for form in forms if about in (form.find_parent("article") or form).get_text())
        fields = {}
        for field in [*form.select("[name]"), *self.page.select(f"[form='{form.get('id')}']")]:
            if field.get("type") != "checkbox" or field.has_attr("checked"):
                chosen = field.select_one("option[selected]") or field.select_one("option") or field
                fields.setdefault(field["name"], []).append(chosen.get("value", chosen.get_text()))
        referrer = {"Referer": f"http://localhost{self.address}"}
        response = self.client.post(form["action"], data=fields | typed, headers=referrer, follow_redirects=True)
        assert response.status_code == status, response.text
        if status == 204:
            return self.open(self.address)
        return self._show(response) if status == 200 else response.text

    def tick(self, *numbers, status=204, **typed):
        items = [box["value"] for box in self.page.select("[name=item]")]
        return self.send("marks", status=status, item=[items[number - 1] for number in numbers], **typed)

    def _show(self, response):
        self.page, self.address = BeautifulSoup(response.text, "html.parser"), response.request.full_path
        return " ".join(self.page.body.get_text(" ").split())


class Server:
    """`optgrade serve`, and browsers that are signed in to it."""

    def __init__(self, staff, browser):
        self.staff, self.browser = staff, browser
        self.process, self.address, self.troubles, self.contexts = None, "", [], []

    def start(self, *options):
        """After the first time, on the same port."""
        port = str(urlsplit(self.address).port or 0)
        command = [*COMMAND, "serve", "--course", self.staff.root, "--port", port, *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = re.search(r"http\S+", self.process.stdout.readline())[0]

    def page(self, name, path=""):
        if self.process is None:
            self.start()
        self.contexts.append(self.browser.new_context())
        page = self.contexts[-1].new_page()
        page.on("dialog", lambda dialog: (self.troubles.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: self.troubles.append(error))
        page.route(lambda url: not url.startswith(self.address), self._stray_request)
        page.goto(self.address + path)
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        page.wait_for_selector(".top")
        return page

    def _stray_request(self, route):
        self.troubles.append(route.request.url)
        route.abort()

    def stop(self):
        self.process.terminate()
        assert "the files have every change" in self.process.communicate(timeout=60)[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def close(self):
        for context in self.contexts:
            context.close()
        if self.process and self.process.poll() is None:
            self.stop()


def keys(page, typed):
    """All at once, and then it waits for the page to catch up."""
    page.keyboard.type(typed)
    settled(page)


def settled(page):
    page.wait_for_selector("html:not(.busy)")
