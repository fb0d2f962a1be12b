"""A host is added to the hook with one short file and one line."""

import json
import shutil

from moodloop.deliver.prepared import prepare
from support.hooks import context_of, nudges
from support.rules import write_rule
from support.sandbox import ROOT

ADAPTER = """
from moodloop_hook.events import PERSON
from moodloop_hook.hosts import Adapter


class PlainAdapter(Adapter):
    EVENTS = (("Open", "start", ""), ("Ask", "prompt", ""), ("Done", "stop", ""))

    def sender(self, event):
        return PERSON


ADAPTER = PlainAdapter()
"""


def test_an_adapter_with_only_the_required_parts_delivers_rules_and_reports_turns(box, home, no_worker):
    package = shutil.copytree(ROOT / "hooks/moodloop_hook", box.root / "copy/moodloop_hook")
    (package / "hosts/plain.py").write_text(ADAPTER)
    registry = package / "hosts/__init__.py"
    registry.write_text(registry.read_text().replace("MODULES = {", 'MODULES = {"plain": "plain",'))
    write_rule(box, "a", "Ask first.", box.project)
    prepare(home)

    def send(event):
        payload = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(box.project)})
        return box.run("-I", "-S", package / "launch.py", "plain", stdin=payload, program="python").stdout

    assert "Ask first." in context_of(json.loads(send("Open")))
    assert send("Ask") == send("Done") == ""
    assert [(nudge["host"], nudge["event"]) for nudge in nudges(box)] == [("plain", "start"), ("plain", "stop")]
    assert not (box.state / "logs/hook.error").exists()
