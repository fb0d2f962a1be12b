"""Opens the report in Chromium, inside a page that looks at how it was laid out."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from moodloop.measure.report import render_report
from support.measuring import Past

pytestmark = pytest.mark.browser

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
REQUIRED = os.environ.get("MOODLOOP_REQUIRE_BROWSER") == "1"
FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)
MARKUP = "</style></svg><script>document.title = 'ran'</script><img src=picture.png> {{ 6 * 7 }}"
OBSERVER = """<!doctype html><link rel="icon" href="data:,">
<iframe src="report.html" width="%d" height="800" style="border: 0"></iframe><pre></pre>
<script>
onload = () => {
  const view = frames[0], page = view.document, style = element => view.getComputedStyle(element);
  const shown = selector => [...page.querySelectorAll(selector)].filter(element => element.getClientRects().length);
  const box = element => element.getBoundingClientRect();
  const labels = shown("svg text").filter(text => text.textContent);
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    requests: view.performance.getEntriesByType("resource").map(entry => entry.name),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    card: style(page.querySelector("section")).backgroundColor,
    inks: [...shown("h1, p, td, .verdict").map(each => style(each).color), ...labels.map(each => style(each).fill)],
    lines: shown(".trend .series .line").map(line => [box(line).width, box(line).height, style(line).stroke]),
    marks: shown(".trend .label").map(label => label.textContent),
    bars: shown(".rates rect[data-side]").map(bar => [bar.dataset.side, box(bar).width]),
    smallest: Math.min(...labels.map(text => box(text).height)),
    clipped: labels.filter(text => {
      const inner = box(text), outer = box(text.closest("svg"));
      return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 1;
    }).map(text => text.textContent),
  });
};
</script>"""


@pytest.fixture
def look(box, home):
    if not CHROMIUM:
        (pytest.fail if REQUIRED else pytest.skip)("Chromium is not on PATH")
    site = box.root / "site"
    site.mkdir()

    def look(width, scheme):
        # The page's own policy would hide a request or a script that should not be there at all.
        page = re.sub(r'<meta http-equiv="Content-Security-Policy".*', "", render_report(home))
        (site / "report.html").write_text(page, encoding="utf-8")
        (site / "index.html").write_text(OBSERVER % width)
        command = [
            CHROMIUM,
            *FLAGS,
            f"--user-data-dir={box.root / 'profile'}",
            f"--blink-settings=preferredColorScheme={('dark', 'light').index(scheme)}",
            "--dump-dom",
            f"http://127.0.0.1:{server.server_port}/",
        ]
        # Chromium keeps a socket in TMPDIR, and the sandbox's is too long a path for one.
        done = subprocess.run(command, env=box.env | {"TMPDIR": "/tmp"}, capture_output=True, text=True, timeout=180)
        seen = re.search(r"<pre>(.+)</pre>", done.stdout)
        assert seen, done.stderr
        return json.loads(html.unescape(seen[1]))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield look
        server.shutdown()


def luminance(colour):
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)]
    return sum(weight * channel**2.2 for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_the_report_is_drawn_legibly_and_peoples_text_stays_text(box, look, width, scheme):
    past = Past(box).sessions(30, 4, complaints=2)
    past.approve("a1", title="Show the output")
    past.sessions(30, 1, rules=("a1",)).approve("b2", MARKUP + " x" + "x" * 300, title=MARKUP)
    past.sessions(10, 1, rules=("a1", "b2")).sessions(2, model=MARKUP, project="/work/<i>" + "p" * 80)
    seen = look(width, scheme)

    assert (seen["requests"], seen["title"]) == ([], "moodloop report: 2 projects")
    assert seen["text"].count(MARKUP) == 4
    assert (seen["overflow"], seen["clipped"]) == (0, [])
    assert seen["smallest"] >= 11
    assert (luminance(seen["card"]) < 0.5) == (scheme == "dark")
    assert min(contrast(ink, seen["card"]) for ink in seen["inks"]) >= 4.5

    complaints, paradoxes, *approvals = seen["lines"]
    assert min(complaints[0], paradoxes[0]) > width / 2
    assert len({complaints[2], paradoxes[2], "none"}) == 3
    assert [(across, down > 100) for across, down, _ in approvals] == [(0, True), (0, True)]
    assert seen["marks"] == ["1", "2"]
    first_rule = dict(seen["bars"][:2])
    assert first_rule["before"] == pytest.approx(4 * first_rule["after"], rel=0.1)


def test_an_empty_report_says_what_to_do(look):
    seen = look(360, "light")
    assert "moodloop learn" in seen["text"]
    assert (seen["overflow"], seen["requests"], seen["lines"]) == (0, [], [])
