import asyncio
import os
import subprocess

import pytest

from moodloop.backends.contract import ModelError
from moodloop.model.ask import ask, check_settings
from moodloop.model.request import compose_request
from moodloop.propose.model_pass.answer import ModelAnswer
from moodloop.store.config import ModelSettings
from support.interrupts import heed_ctrl_c
from support.sandbox import BIN, wait_until
from support.scripted_command import ScriptedCommand, is_running

# The grandchild shrugs off a polite signal, and keeps the child's stdout open.
START_A_GRANDCHILD = """
grandchild = subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 600"])
with open(LOG + ".new", "w") as file:
    file.write(str(grandchild.pid))
os.rename(LOG + ".new", LOG + ".grandchild")
"""


def call(command, material=None, backend="command", **settings):
    request = compose_request("You are asked.", material or {}, ModelAnswer, 3)
    return asyncio.run(ask(ModelSettings(backend=backend, command=command, **settings), request, ModelAnswer))


def family(model):
    note = model.log.with_suffix(".jsonl.grandchild")
    wait_until(note.exists, "the grandchild")
    return model.calls()[0]["pid"], int(note.read_text())


def assert_ended(pids):
    wait_until(lambda: not any(map(is_running, pids)), "the model's processes to end", seconds=10)


def test_the_child_is_marked_and_works_in_an_empty_folder_that_is_then_removed(box):
    model = ScriptedCommand(box, "open('litter', 'w'); answer(ratings=[])")
    os.environ["CLAUDECODE"] = "1"
    assert call(model.command, {"text": "naïve 🎭 \ud83d"}).ratings == []
    (seen,) = model.calls()
    assert seen["material"] == {"text": "naïve 🎭 ?"}
    assert seen["files"] == []
    assert seen["env"]["MOODLOOP_CHILD"] == "1"
    assert "CLAUDECODE" not in seen["env"]
    assert list((box.root / "tmp").iterdir()) == []
    assert not os.path.exists(seen["folder"])


def test_the_deadline_ends_the_whole_group(box):
    model = ScriptedCommand(box, START_A_GRANDCHILD + "time.sleep(600)")
    with pytest.raises(ModelError, match="no answer within 2 s"):
        call(model.command, timeout_seconds=2)
    assert_ended(family(model))


def test_a_child_that_makes_a_group_of_its_own_is_ended_too(box):
    model = ScriptedCommand(box, "os.setpgid(0, 0)" + START_A_GRANDCHILD + "time.sleep(600)")
    with pytest.raises(ModelError, match="no answer"):
        call(model.command, timeout_seconds=2)
    assert_ended(family(model))


def test_a_grandchild_that_lingers_neither_holds_up_the_answer_nor_survives_it(box):
    model = ScriptedCommand(box, START_A_GRANDCHILD + "answer(ratings=[])")
    assert call(model.command).ratings == []
    assert_ended(family(model))


@pytest.mark.parametrize("signal", [2, 9], ids=["interrupted", "killed"])
def test_the_model_does_not_outlive_moodloop(box, signal):
    model = ScriptedCommand(box, START_A_GRANDCHILD + "time.sleep(600)").turn_on()
    command = [BIN / "moodloop", "feelings", "joy"]
    options = {"env": box.env, "cwd": box.project, "stderr": subprocess.PIPE, "text": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen(command, **options) as moodloop:
        pids = family(model)
        moodloop.send_signal(signal)
        assert "Traceback" not in moodloop.communicate(timeout=60)[1]
    assert_ended(pids)


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("print('I apologise, but I cannot do that.')", "no JSON with ratings.*I apologise"),
        ("sys.stdout.buffer.write(bytes(range(128, 256)) + b'\\x1b[2J')", "no JSON"),
        ("pass", "empty"),
        ("answer(ratings=[]); sys.exit('the prompt, echoed\\nnot logged in')", "status 1: not logged in$"),
        ("os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("while True: print('y' * 9999)", "more than 2 MB"),
    ],
)
def test_each_way_of_failing_is_named(box, behaviour, cause):
    with pytest.raises(ModelError, match=cause) as failure:
        call(ScriptedCommand(box, behaviour).command)
    assert "\x1b" not in str(failure.value)


def test_a_program_need_not_read_a_long_prompt():
    assert call(["echo", '{"ratings": []}'], {"text": "word " * 50_000}).ratings == []


def test_a_program_that_cannot_run_is_named(box):
    with pytest.raises(ModelError, match="cannot find a program `no-such-model`"):
        call(["no-such-model"])
    with pytest.raises(ModelError, match="needs a program"):
        check_settings(ModelSettings(backend="command"))
    (box.home / "model").write_bytes(b"\0\1")
    (box.home / "model").chmod(0o755)
    with pytest.raises(ModelError, match="cannot run model: Exec format error"):
        call(["~/model"])


def test_a_service_finds_a_client_and_its_interpreter_without_the_shells_path(box):
    folder = box.home / ".nvm/versions/node/v24.1.0/bin"
    folder.mkdir(parents=True)
    (folder / "codex").write_text("#!/usr/bin/env node\n")
    (folder / "node").write_text("#!/bin/sh\necho '{\"ratings\": []}'\n")
    for program in folder.iterdir():
        program.chmod(0o755)
    os.environ["PATH"] = str(box.root / "tmp")
    assert call([], backend="codex").ratings == []
