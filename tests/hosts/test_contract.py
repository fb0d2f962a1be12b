"""What every host in the registry must do. A new one takes part once its recording is in tests/fixtures."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from moodloop.backends import programs
from moodloop.backends.contract import ClientBackend, ModelError
from moodloop.hosts import CLIENT_BACKENDS, HOSTS, Installer, installer, load_part
from moodloop.model.ask import check_settings, payer
from moodloop.read.reader import Reader
from moodloop.sense.instruction_files import always_loaded, loaded_files
from moodloop.store.config import ModelSettings
from moodloop_hook.hosts import MODULES, load_adapter
from moodloop_hook.trace import last_error_file, last_event_file
from moodloop_hook.wiring import hook_command
from support.files import snapshot
from support.hooks import idle_daemon
from support.rules import write_rule
from support.transcripts import recording

RULE = "Never skip a failing test."


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


def members(protocol):
    own = {name for base in protocol.__mro__ for name in (*vars(base), *getattr(base, "__annotations__", ()))}
    return {name for name in own if not name.startswith("_")}


def main_file(host):
    (edit,) = (edit for edit in installer(host).edits() if edit.essential)
    return edit.path


def test_it_has_all_its_parts(host):
    assert HOSTS[host.name] is host
    assert members(Installer) <= set(dir(installer(host)))
    assert members(Reader) <= set(dir(load_part(host, "transcript").READER))
    assert load_adapter(host.name).EVENTS
    assert bool(find_spec(f"moodloop.hosts.{MODULES[host.name]}.backend")) == host.has_backend
    assert not host.has_backend or members(ClientBackend) <= set(dir(load_part(host, "backend")))


def test_a_second_install_changes_nothing_and_uninstall_leaves_no_trace(box, host):
    before = snapshot(box)
    box.run("install", host.name, "--yes")
    installed, stored = snapshot(box), box.stored_bytes()
    assert main_file(host) in installed

    assert "Nothing was changed" in box.run("install", host.name).stdout
    assert (snapshot(box), box.stored_bytes()) == (installed, stored)
    box.run("uninstall")
    assert snapshot(box) == before


def test_its_own_variable_says_where_to_install(box, host):
    elsewhere, before = box.root / "other place", snapshot(box)
    box.run("install", host.name, "--yes", env={host.folder_variables[0]: str(elsewhere)})
    assert snapshot(box) == before
    assert (elsewhere / host.subfolder / main_file(host).relative_to(host.folder())).exists()


def test_the_installed_command_answers_a_turns_events_and_delivers_a_rule(box, host):
    write_rule(box, "a1", RULE, box.project)
    box.run("install", host.name, "--yes")
    command = hook_command(host.name)
    assert json.dumps(command) in main_file(host).read_text()

    names = {kind: name for name, kind, _ in reversed(load_adapter(host.name).EVENTS)}
    answers = {}
    with idle_daemon(box):
        for kind in ("start", "prompt", "tool", "stop"):
            payload = {"hook_event_name": names[kind], "session_id": "s1", "cwd": str(box.project), "prompt": "Go on."}
            done = box.sh(command, json.dumps(payload))
            assert (done.returncode, done.stderr) == (0, "")
            assert Path(last_event_file(str(box.state), host.name)).read_text().strip() == kind
            answers[kind] = json.dumps(json.loads(done.stdout or "{}"))
    assert (answers["start"] + answers["prompt"]).count(RULE) == 1
    assert not Path(last_error_file(str(box.state))).exists()


def test_its_recorded_transcript_is_recognised_and_read_as_turns(box, host):
    learned = box.json("learn", recording(host.name, box.root).path)
    assert (learned["sessions"], learned["bad_lines"]) == (1, 0)
    assert {reading["host"] for reading in box.signals("mood")} == {host.name}


def test_export_goes_to_a_file_that_it_loads(box, host):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", host.name)
    (written,) = (path for path in box.project.rglob("*") if path.is_file())
    assert RULE in written.read_text()
    assert written.resolve() in always_loaded(host, box.project)
    assert [file.path for file in loaded_files(box.project) if host.name in file.hosts] == [written.resolve()]


@pytest.mark.parametrize("name", CLIENT_BACKENDS)
@pytest.mark.parametrize("call", [check_settings, payer])
def test_its_backend_refuses_cleanly_with_no_client(box, monkeypatch, name, call):
    monkeypatch.setenv("PATH", str(box.root))
    monkeypatch.setattr(programs, "_SYSTEM_WIDE", ())  # where the developer's own client may be
    with pytest.raises(ModelError, match=f"cannot find a program `{HOSTS[name].program}` to run"):
        call(ModelSettings(backend=name))
