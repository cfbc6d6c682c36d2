"""A real JupyterLab on loopback, used through Chromium as a reader would use it."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.clone import fresh_clone

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
PATIENCE = 600_000  # milliseconds; a guard against a hang, and no measure of speed

# Resolves to the milliseconds from the reader's input until the new picture is decoded.
WATCH_PICTURE = """box => {
    const picture = box.querySelector("img");
    let start;
    for (const kind of ["keydown", "change"])
        box.addEventListener(kind, () => start ??= performance.now(), {capture: true, once: true});
    window.redrawMs = undefined;
    picture.addEventListener("load", async () => {
        await picture.decode();
        window.redrawMs = performance.now() - start;
    }, {once: true});
}"""


@contextmanager
def jupyter_lab(folder: Path):
    """Start JupyterLab as `make lab` does, in a fresh clone, and yield a `Lab` showing it."""
    clone, token = fresh_clone(folder), secrets.token_hex()
    homes = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(folder / name) for name in homes}
    environment |= {"PYTHONPATH": str(clone / "lib"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--config=tools/jupyter_lab_config.py"]
    command += ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=WARN"]
    with subprocess.Popen(command, cwd=clone, env=environment) as server:
        try:
            url = _wait_for_url(server, folder / "JUPYTER_RUNTIME_DIR")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
                )
                page = browser.new_page(viewport={"width": 1280, "height": 1000})
                yield Lab(page, url, token, server.pid)
        finally:
            server.terminate()


def _wait_for_url(server, runtime_folder):
    deadline = time.monotonic() + PATIENCE / 1000
    while server.poll() is None and time.monotonic() < deadline:
        # The server writes its .html file after it has finished the .json.
        if any(runtime_folder.glob("jpserver-*.html")):
            return json.loads(next(runtime_folder.glob("jpserver-*.json")).read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError("JupyterLab did not start.")


class Lab:
    def __init__(self, page, url, token, server_pid):
        self.page, self.url, self.token, self.server_pid = page, url, token, server_pid
        self.cells = page.locator(".jp-Notebook .jp-Cell")
        self.explorers = page.locator(".jp-Notebook .widget-vbox:has(> img.widget-image)")
        self.outside_requests = []
        page.route(lambda address: not address.startswith(url), self._refuse)

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def open(self, chapter_name):
        path = f"lab/tree/chapters/{chapter_name}.ipynb"
        self.page.goto(f"{self.url}{path}?reset&token={self.token}", timeout=PATIENCE)
        self.page.get_by_text("(ipykernel) | Idle").wait_for(timeout=PATIENCE)

    def set_theme(self, name):
        self.page.get_by_role("menuitem", name="Settings", exact=True).click()
        for entry in ("Theme", name):
            self.page.locator(".lm-Menu").get_by_text(entry, exact=True).click()
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def run_all(self, code_cells, watched=1):
        """Choose Run All Cells. Returns the seconds until code cell `watched` has run, and all."""
        self.page.get_by_role("menuitem", name="Run", exact=True).click()
        self.page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        start = time.perf_counter()
        prompts = self.page.locator(".jp-CodeCell .jp-InputPrompt")
        running = prompts.filter(has_text="*")
        running.first.wait_for(state="attached", timeout=PATIENCE)
        expect(prompts.nth(watched - 1)).not_to_contain_text("*", timeout=PATIENCE)
        early = time.perf_counter() - start
        expect(running).to_have_count(0, timeout=PATIENCE)
        seconds = time.perf_counter() - start
        errors = self.page.locator(".jp-OutputArea-output").filter(has_text="Traceback")
        assert errors.all_text_contents() == []
        expect(prompts).to_have_text([f"[{n}]:" for n in range(1, code_cells + 1)])
        expect(self.page.get_by_text("Loading widget...")).to_have_count(0, timeout=PATIENCE)
        return early, seconds

    def controls(self, explorer):
        return explorer.locator("[role=slider], select, input[type=checkbox]").all()

    def move(self, explorer, control):
        """Send the control to its other end, and return the milliseconds until the redraw."""
        control.scroll_into_view_if_needed()
        explorer.evaluate(WATCH_PICTURE)
        if control.get_attribute("role") == "slider":
            now, top = (float(control.get_attribute(f"aria-value{k}")) for k in ("now", "max"))
            control.press("Home" if now == top else "End")
        elif control.get_attribute("type") == "checkbox":
            control.click()
        else:
            control.select_option(index=control.evaluate("s => (s.selectedIndex + 1) % s.length"))
        return self.page.wait_for_function("window.redrawMs").json_value()

    def solve(self, exercise):
        """Type the solution over the stub, run the cell, and return its output."""
        cell = self.cells.nth(exercise.position)
        cell.scroll_into_view_if_needed()
        expect(cell.locator(".jp-OutputArea")).to_contain_text("not attempted")
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(
            f'{exercise.solution}\ncheck("{exercise.name}", {exercise.function})'
        )
        self.page.keyboard.press("Shift+Enter")
        verdict = cell.locator(".jp-OutputArea").filter(has_text=re.compile("✓|✗|Traceback"))
        return verdict.inner_text(timeout=PATIENCE)
