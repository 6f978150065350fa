"""A real dashboard server, and a browser tab on it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import ROOT, free_port, is_listening, until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # for what a page cannot abort
]
#: The address bar's pop-ups cost each new window seconds of work. Naming any feature replaces
#: Playwright's own list, from which the rest are.
_UNWANTED = """WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup AimEnabled LensOverlay
    AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsUpgrades MediaRouter
    HttpsFirstBalancedModeAutoEnable NetworkTimeServiceQuerying OptimizationHints PaintHolding
    PreconnectToSearch ThirdPartyStoragePartitioning"""
_STREAMLIT = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.port")
_PATIENCE = 60_000  # milliseconds
#: No run is under way, no part of an earlier one is left, and every chart has been drawn.
IS_DRAWN = """!!document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]")
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
    && [...document.querySelectorAll(".stPlotlyChart")].every(c => c.querySelector(".main-svg"))"""
_CATCH_UP = """async () => {
    for (const animation of document.getAnimations()) {
        if (isFinite(animation.effect.getComputedTiming().endTime)) animation.finish();
    }
    for (const next of [requestAnimationFrame, setTimeout, requestAnimationFrame, setTimeout]) {
        await new Promise(done => next(done));
    }
}"""
#: The browser itself fetches the page's icon, so it is not among the page's requests.
_LINKED = "[...document.querySelectorAll('link[href]')].map(link => link.href)"
_POINTS = """name => [...document.querySelectorAll(".st-key-front .scatterlayer .trace")]
    .filter(trace => trace.__data__[0].trace.name === name)
    .flatMap(trace => [...trace.querySelectorAll(".point")])
    .map(point => [point.getBoundingClientRect(), point.__data__.data[0]])
    .filter(([box]) => box.width)  // a chart that is being replaced is hidden
    .map(([box, candidate]) => [box.x + box.width / 2, box.y + box.height / 2, candidate])"""


def launch(playwright, flags=()):
    expect.set_options(timeout=_PATIENCE)
    features = f"--disable-features={','.join(_UNWANTED.split())}"
    return playwright.chromium.launch(executable_path=CHROMIUM, args=[*_OFFLINE, features, *flags])


@contextmanager
def serve(log, command=_STREAMLIT, folder=ROOT, environment=None):
    """Run the dashboard on the current workspace, and give its address."""
    port = free_port()
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **(environment or {})}
    with log.open("a") as output:
        process = subprocess.Popen(
            [*command, str(port)], cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        until(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def points_of(page, trace):
    """The middle of each point of one trace of the front, with the number of its candidate."""
    return until(lambda: page.evaluate(_POINTS, trace))


class Runs:
    """The runs that a page asks its server for, as seen on their socket.

    The page itself looks idle until the server has begun a run, which may take any time.
    """

    def __init__(self, socket):
        self._socket, self._request, self._has_begun, self.count = socket, None, False, 0
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    @property
    def is_pending(self):
        return self._request is not None

    def wait(self):
        if self.is_pending:
            self._socket.wait_for_event("framereceived", lambda _: not self.is_pending)

    def wait_for_more_than(self, count):
        if self.count <= count:
            self._socket.wait_for_event("framesent", lambda _: self.count > count)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self._request, self._has_begun = message.rerun_script, False
            self.count += 1

    def _received(self, frame):
        if not self.is_pending:
            return
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self._has_begun = True
        elif self._has_begun and message.HasField("script_finished"):
            endings = [ForwardMsg.FINISHED_SUCCESSFULLY]
            if self._request.fragment_id:
                endings.append(ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)
            if message.script_finished in endings:
                self._request = None


class Tab:
    """Each action waits for the page to settle, and fails on any exception shown there.

    A request for anything but the server is aborted, and fails the action too.
    """

    def __init__(self, page, address):
        self.page, self.address = page, address
        page.set_default_timeout(_PATIENCE)
        page.goto("about:blank")  # it may still be calling an earlier server
        page.unroute_all()
        own = re.escape(address.removeprefix("http://"))
        self._elsewhere, self._asked = re.compile(rf"^(http|ws)s?://(?!{own}/)"), []
        page.route(self._elsewhere, lambda route: route.abort())
        for event in ("request", "websocket"):
            page.on(event, lambda request: self._asked.append(request.url))
        page.on("websocket", self._follow)

    def _follow(self, socket):
        self._runs = Runs(socket)

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        self.catch_up()
        while self._runs.is_pending or not self.page.evaluate(IS_DRAWN):
            self._runs.wait()
            self.catch_up()
            self.page.wait_for_function(IS_DRAWN, polling=25)  # by default, it has frames drawn
        assert not self.page.get_by_test_id("stException").count(), "an exception is on the page"
        assert self.asked_elsewhere() == []

    def catch_up(self):
        """Let the browser finish what it has queued, such as a message, a fold or a scroll event.

        A scroll event closes any list of options that has been opened meanwhile.
        """
        self.page.evaluate(_CATCH_UP)

    @contextmanager
    def causing_a_run(self):
        """For an action that the page reports only after a pause, as a table or an upload does."""
        before = self._runs.count
        yield
        self._runs.wait_for_more_than(before)
        self.settle()

    def asked_elsewhere(self):
        return list(filter(self._elsewhere.match, self._asked + self.page.evaluate(_LINKED)))

    def see(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def see_without_scrolling(self, text):
        found = self.main.get_by_text(text).locator("visible=true").first
        expect(found).to_be_in_viewport(ratio=1)

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def selection(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def reload(self):
        self.page.reload()
        self.page.locator("h1").first.wait_for()
        self.settle()

    def unfold(self, title):
        self.main.locator("summary").filter(has_text=title).first.click()
        self.settle()

    def upload(self, label, name, content):
        box = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        is_in_form = self.page.get_by_test_id("stForm").filter(has=box).count()
        with nullcontext() if is_in_form else self.causing_a_run():
            with self.page.expect_request_finished(lambda request: request.method == "PUT"):
                box.locator("input").set_input_files(file)
            box.get_by_role("progressbar").wait_for(state="detached")

    def field(self, label):
        """The first field with this very label or, failing that, with one that contains it."""
        fields = self.page.locator("input:not([type=radio])")
        exact = fields.and_(self.page.get_by_label(label, exact=True))
        return (exact if exact.count() else fields.and_(self.page.get_by_label(label))).first

    def shows(self, label, value):
        expect(self.field(label)).to_have_value(value)

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.settle()

    def fill(self, label, value):
        self.field(label).fill(str(value))
        self.field(label).press("Enter")
        self.settle()

    def pick(self, label, option, within=None):
        """Choose in a select box, or add to a multiple one. ``within`` is a part of the page."""
        field = (
            (within or self.page).get_by_role("combobox", name=re.compile(re.escape(label))).first
        )
        field.scroll_into_view_if_needed()
        self.catch_up()
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        field.blur()  # closes the list. Escape would also empty a box that may be empty.
        self.settle()

    def tick(self, label):
        self.page.get_by_test_id("stCheckbox").get_by_text(label).click()
        self.settle()

    def choose(self, option):
        self.page.get_by_test_id("stRadio").get_by_text(option, exact=True).click()
        self.settle()

    def state_rule(self, side, cut_off, score=None):
        """Fill in the sentence "Approve where [score] is [side] [cut-off]"."""
        if score is not None:
            self.pick("Score", score)
        self.pick("Side of the cut-off", side)
        self.fill("Cut-off", cut_off)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).first.click()
        return download.value.path()

    def download_csv(self, name):
        return pd.read_csv(self.download(name), keep_default_na=False, na_values=[""])
