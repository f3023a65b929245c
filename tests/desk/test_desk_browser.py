"""The desk as markers meet it: the real command, a real browser, and mostly the keyboard."""

import base64
import json
import socket
import time
import zipfile
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from optgrade.errors import UserError
from optgrade.model.results import WrittenAnswer
from tests.desk.markers import EXPORT, WHY, essays, keys, settled
from tests.support import BIASED, RIGHT, zipped
from tests.term import staff as stand_ins

NEXT = f"{WHY}/next"
RAN = "document.title = window.top.ran = 'ran'"
HOSTILE = [
    f'<script>{RAN}</script><img src=x onerror="{RAN}"><svg onload="{RAN}"></svg>',
    f"[click](javascript:{RAN}) <javascript:{RAN}> ![picture](/elsewhere.png) [a][b]\n\n[b]: javascript:{RAN}",
    f"$\\href{{javascript:{RAN}}}{{x}}$ $\\text{{<img src=x onerror=alert(1)>}}$ $\\style{{position:fixed}}{{y}}$",
    "$$\\text{&lt;/math&gt;&lt;script&gt;alert(1)&lt;/script&gt;}$$ $\\class{busy}{z}$ {{ 7 * 191 }}",
]


def test_answers_are_marked_with_two_keys_each_and_a_rubric_edit_moves_them(staff, server):
    essays(staff, ann=" The mean costs one: $\\frac{1}{n-1}$.", bo=" b", cy=" c", di=" d")
    page = server.page("Tam", NEXT)
    expect(page.locator("#answer math mfrac")).to_be_visible()
    expect(page.locator(".model")).to_contain_text("It removes the bias.")
    keys(page, "1n12nfn")
    keys(page, "cSay more.")
    page.keyboard.press("Escape")
    keys(page, "2")
    expect(page.locator("#progress")).to_contain_text("4 of 4 marked")
    keys(page, "kk3k")
    keys(page, "u")  # it goes to the answer that it changes
    expect(page.locator("#answer h2")).to_have_text("bo")
    expect(page.locator(".score")).to_have_text("5 / 5")

    keys(page, "r")
    page.keyboard.press("Tab")
    page.keyboard.type("1,5\n")
    expect(page.locator(".score")).to_have_text("3.5 / 5")
    keys(page, "h")
    expect(page.locator("#answer h2")).to_contain_text("Student ")
    assert "bo" not in page.title().split()
    server.stop()
    assert staff.marks("samples") == {"ann": 11.5, "bo": 13.5, "cy": 15, "di": 12}
    assert all(text in staff.text("samples/feedback/di.html") for text in ("degrees of freedom", "Say more.", "Tam"))


def test_two_markers_are_kept_apart_and_neither_overwrites_the_other_unawares(staff, server):
    essays(staff, ann=" a", bo=" b")
    tam = server.page("Tam", NEXT)
    uma = server.page("Uma", NEXT)
    assert (tam.inner_text("#answer h2"), uma.inner_text("#answer h2")) == ("ann", "bo")
    keys(uma, "k")
    expect(uma.locator("#answer")).to_contain_text("Tam has this open")
    keys(tam, "1")
    keys(uma, "2n")
    expect(uma.locator("#refusal")).to_contain_text("by Tam")
    uma.get_by_text("Show what is saved").click()
    expect(uma.locator("#score")).to_contain_text("Saved by Tam")
    assert uma.inner_text("#answer h2") == "ann"

    keys(uma, "2")
    keys(tam, "3")
    tam.get_by_text("Replace it with mine").click()
    expect(tam.locator(".score")).to_have_text("2 / 5")
    keys(uma, "u")
    expect(uma.locator("#toast")).to_contain_text("Not undone")
    server.stop()
    assert staff.marks("samples") == {"ann": 12, "bo": "held"}


def test_a_desk_that_is_killed_loses_no_mark_and_its_open_page_carries_on(staff, server):
    essays(staff, ann=" a", bo=" b")
    page = server.page("Tam", NEXT)
    address = server.address
    keys(page, "1n")
    server.kill()
    page.keyboard.type("2")
    expect(page.locator("#toast")).to_contain_text("Not saved yet")
    deadline = time.monotonic() + 30
    while staff.marks("samples")["ann"] == "held" and time.monotonic() < deadline:
        time.sleep(0.1)
    assert staff.marks("samples") == {"ann": 13, "bo": "held"}  # with no desk running

    server.start()
    assert server.address == address
    expect(page.locator("#score")).to_contain_text("Saved by Tam", timeout=20_000)
    keys(page, "uu")
    keys(page, "f")
    server.stop()
    assert staff.marks("samples") == {"ann": 15, "bo": "held"}


def test_nothing_that_a_student_wrote_runs_loads_or_links(staff, server, monkeypatch):
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>{RAN}</script></svg>'.encode()
    grade = stand_ins.stand_in

    def with_outputs(job, files):
        answer = WrittenAnswer("why", "\n\n".join(HOSTILE), output=HOSTILE[0], images=(("image/svg+xml", picture),))
        return replace(grade(job, files), written=(answer,), flags=(HOSTILE[0],))

    monkeypatch.setattr(stand_ins, "stand_in", with_outputs)
    name = "<img src=x onerror=alert(1)>"
    roster = staff.roster(f"id,name,section\nann,{name},{name}\nbo,Bo,A\n")
    essays(staff, *roster, code=f"{BIASED}'''{HOSTILE[0]}'''\n", ann=" a", bo=" b", **{name: " c"})
    page = server.page(name, NEXT)
    keys(page, f"1c{name}")
    expect(page.locator("#answer .prose")).to_contain_text("<script>")
    assert page.locator("#answer math").count() == 5
    assert page.locator("#answer .prose :is(a, img, svg, script, [href], [style], .busy)").count() == 0
    assert "1337" not in page.inner_text("#answer")
    page.keyboard.press("Escape")
    settled(page)

    seen, waiting = set(), [server.address, page.locator(".plot").evaluate("image => image.src")]
    while waiting:
        seen.add(address := waiting.pop())
        assert page.goto(address).ok, page.content()
        assert page.evaluate("window.ran") is None and page.locator("[onerror], [onload]").count() == 0, address
        links = page.locator("a[href]:not([download])").evaluate_all("links => links.map(link => link.href)")
        wanted = {link.partition("#")[0] for link in links if "/name?" not in link}
        waiting += sorted(wanted - seen - set(waiting))
    assert len(seen) > 25


def test_a_dropped_download_is_graded_marked_and_sent_without_a_terminal(staff, server):
    staff.run("build", "samples")
    stub = (staff.root / "assignments/samples/samples.ipynb").read_text()

    def work(code):
        notebook = json.loads(stub)
        for cell in notebook["cells"]:
            if cell["metadata"].get("answer"):
                cell["source"] = "It removes the bias."
            elif cell["source"].startswith("def "):
                cell["source"] = code if "def variance" in cell["source"] else ""
        return json.dumps(notebook)

    download = zipped({"quillann_4101_901_samples.ipynb": work(RIGHT), "vexbo_4102_902_samples.ipynb": work(BIASED)})
    files = {"submissions.zip": download, "export.csv": EXPORT.encode()}
    page = server.page("Tam")
    page.get_by_text("Grade a download").first.click()
    page.wait_for_selector(".drop")
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, content] of Object.entries(files))
                dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        {name: base64.b64encode(content).decode() for name, content in files.items()},
    )
    expect(page.locator("progress")).to_be_visible()
    page.get_by_text("Mark by hand").click(timeout=90_000)
    page.get_by_text("Groups of alike answers").click()
    page.get_by_text("Mark 2").click()
    settled(page)
    keys(page, "1s")
    page.get_by_role("link", name="Overview").click()
    page.get_by_text("Vex, Bo").click()
    page.locator(".code [data-line]", has_text="/ len(x)").click()
    page.keyboard.type("Divide by one less.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".code .said")).to_have_text("Tam Divide by one less.")

    page.get_by_role("link", name="Send").click()
    expect(page.locator("#changes")).to_contain_text("Quill, Ann 4101none13", timeout=30_000)
    with page.expect_download() as saved:
        page.get_by_role("link", name="canvas-feedback.zip").click()
    with zipfile.ZipFile(saved.value.path()) as feedback:
        bo = feedback.read(next(name for name in feedback.namelist() if "4102" in name)).decode()
    assert "Divide by one less." in bo and "Names the bias" in bo


def test_a_push_sends_the_rubric_and_only_what_was_previewed(staff, server, canvas):
    staff.run("build", "samples")
    for login in ("nquill", "o_vex"):
        canvas.hand_in(login, {"samples.py": RIGHT.encode()}, datetime(2027, 3, 1, tzinfo=UTC))
    page = server.page("Tam", "assignments/samples")
    page.get_by_text("Pull from Canvas").click()
    page.get_by_text("Mark by hand").click(timeout=90_000)
    page.get_by_text("Start marking").click()
    page.wait_for_selector("#verdict")
    keys(page, "12n")
    page.get_by_role("link", name="Send").click()
    page.get_by_text("Show what would change").click()
    expect(page.locator("#job")).to_contain_text("1 to send", timeout=30_000)
    keys(server.page("Uma", NEXT), "1")
    assert canvas.marks() == {}
    page.get_by_text("Send 1 mark").click()
    expect(page.locator("#job")).to_contain_text("Sent and read back: 1", timeout=30_000)
    assert canvas.marks() == {"nquill": 20}
    assert "Counts the degrees of freedom" in canvas.feedback("nquill")[0]


def test_only_the_link_on_this_machine_gets_in(staff, server):
    essays(staff, ann=" a")
    server.start()
    link, port = server.address, urlsplit(server.address).port
    listening = [each.laddr for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", port)]
    with httpx.Client(trust_env=False) as client:

        def status(address, **headers):
            return client.post(f"{address}name", data={"name": "Tam"}, headers=headers).status_code

        assert status(link) == status(link, Host="localhost:9000", Origin="http://localhost:9000") == 303
        assert status(f"http://127.0.0.1:{port}/") == status(f"{link[:-2]}/") == 403
        assert status(link, Host="elsewhere.test") == status(link, Host="127.0.0.1.elsewhere.test") == 403
        assert status(link, Origin="http://127.0.0.1:1") == status(link, Origin="null") == 403
        assert status(link, **{"Sec-Fetch-Site": "same-site"}) == 403
        server.stop()
        server.start("--new-link")
        assert (status(link), status(server.address)) == (403, 303)
    [kept] = staff.results.glob(".desk-link-*")
    assert kept.stat().st_mode & 0o077 == 0


def test_a_port_that_is_taken_is_named(staff):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="Choose another with --port"):
        staff.run("serve", "--port", taken.getsockname()[1])
