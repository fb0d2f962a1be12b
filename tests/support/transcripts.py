"""Writes conversations in each host's own transcript format.

    session = write_transcript(tmp_path / "a.jsonl", [
        exchange("Fix the tests", shell("pytest", "1 failed", ok=False), edit("a.py", "x", "y"), reply="Fixed."),
        exchange("No, they still fail"),
    ], host="pi", cwd="/work/shop")
    session.append(exchange("Try again", reply=None))  # a turn that is still running
    session.finish("Done.")

Ids derive from the session id, which defaults to the file's stem, so give each session its own name.
"""

import difflib
from dataclasses import dataclass
from datetime import datetime

from moodloop.hosts.transcripts import find_transcripts
from moodloop.read.turns import Step
from support.copilot_cli import CopilotTranscript
from support.opencode import OpenCodeTranscript, restored
from support.sandbox import ROOT
from support.writer import Transcript

JSONL_HOSTS = ("claude-code", "codex", "pi", "gemini-cli", "copilot-cli")
HOSTS = (*JSONL_HOSTS, "opencode")


def shell(command, output="", ok=True, text="", rejected=False):
    return Step("shell", command=command, output=output, ok=ok and not rejected, text=text, rejected=rejected)


def edit(path, old, new, text="", original=None, ok=True):
    return Step("edit", path=path, old=old, new=new, ok=ok, text=text, original=original)


def write(path, content, text=""):
    return Step("write", path=path, new=content, ok=True, text=text)


def read(path, output="", text=""):
    return Step("read", path=path, output=output, ok=True, text=text)


@dataclass
class Exchange:
    prompt: str
    steps: tuple
    reply: str | None
    interrupted: bool
    at: datetime | None


def exchange(prompt, *steps, reply="Done.", interrupted=False, at=None):
    """One turn. A string among the steps is typed mid-turn. With `reply=None` the turn is still running."""
    return Exchange(prompt, steps, reply, interrupted, at)


def write_transcript(path, exchanges=(), host="claude-code", **options):
    """The options are those of `Transcript`."""
    writers = {"claude-code": ClaudeCode, "codex": Codex, "pi": Pi, "gemini-cli": Gemini}
    writers |= {"copilot-cli": CopilotTranscript, "opencode": OpenCodeTranscript}
    return writers[host](path, **options).append(*exchanges)


def recording(name, folder, change=lambda text: text):
    """The transcript that a fixture, such as "blocked/pi", becomes in the folder."""
    (source,) = (ROOT / "tests/fixtures").glob(f"{name}.*")
    path, text = folder / source.name, change(source.read_text())
    if source.suffix == ".sql":
        path = restored(text, folder)
    else:
        path.write_text(text)
    (transcript,) = find_transcripts(path)
    return transcript._replace(path=path)


class ClaudeCode(Transcript):
    def record(self, kind, **fields):
        parent, self.last_id = self.last_id, self.new_id()
        common = {"parentUuid": parent, "isSidechain": False, "type": kind, "uuid": self.last_id}
        self.raw(common | {"timestamp": self.tick(), "cwd": self.cwd, "sessionId": self.session_id} | fields)

    def user(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, stop_reason, **fields):
        message = {"id": f"msg_{self.new_id()}", "role": "assistant", "model": self.model, "content": [block]}
        self.record("assistant", message=message | {"stop_reason": stop_reason}, **fields)

    def prompt(self, text):
        typed = {"promptSource": "typed", "origin": {"kind": "human"}, "entrypoint": "cli"}
        self.user(text, **({"promptSource": "sdk", "entrypoint": "sdk-cli"} if self.headless else typed))

    def aside(self, text):
        self.record("attachment", attachment={"type": "queued_command", "prompt": text, "origin": {"kind": "human"}})

    def call(self, name, arguments, output, failed=False, **fields):
        call_id = f"toolu_{self.new_id()}"
        self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, "tool_use")
        self.user([{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}], **fields)
        return call_id

    def step(self, step):
        if step.text:
            self.assistant({"type": "text", "text": step.text}, "tool_use")
        name, arguments = {
            "shell": ("Bash", {"command": step.command}),
            "edit": ("Edit", {"file_path": step.path, "old_string": step.old, "new_string": step.new}),
            "write": ("Write", {"file_path": step.path, "content": step.new}),
            "read": ("Read", {"file_path": step.path}),
        }[step.tool]
        if step.rejected:
            refusal = "The user doesn't want to proceed with this tool use."
            self.call(name, arguments, refusal, True, toolDenialKind="user-rejected", toolDenialByPerson=True)
        else:
            output = f"Exit code 1\n{step.output}" if step.tool == "shell" and not step.ok else step.output
            self.call(name, arguments, output, not step.ok, toolUseResult={"originalFile": step.original})

    def finish(self, reply):
        self.assistant({"type": "text", "text": reply}, "end_turn")

    def interrupt(self):
        self.user([{"type": "text", "text": "[Request interrupted by user]"}])


class Codex(Transcript):
    def record(self, kind, **payload):
        self.raw({"timestamp": self.tick(), "type": kind, "payload": payload})

    def item(self, kind, **fields):
        item = {"type": kind, "id": self.new_id(), **fields}
        self.record("event_msg", type="item_completed", turn_id=self.last_id, item=item)

    def header(self):
        originator = "codex_exec" if self.headless else "codex-tui"
        git = {"repository_url": self.remote} if self.remote else {}
        meta = {"id": self.session_id, "cwd": self.cwd, "originator": originator, "git": git}
        self.record("session_meta", **meta, history_mode="paginated")

    def prompt(self, text):
        self.last_id = self.new_id()
        self.record("event_msg", type="task_started", turn_id=self.last_id)
        self.record("turn_context", turn_id=self.last_id, cwd=self.cwd, model=self.model)
        self.aside(text)

    def aside(self, text):
        self.record("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def step(self, step):
        if step.text:
            self.item("AgentMessage", content=[{"type": "Text", "text": step.text}], phase="commentary")
        status = "declined" if step.rejected else "completed" if step.ok else "failed"
        if step.tool in ("shell", "read"):
            command = ["/bin/bash", "-lc", step.command or f"cat {step.path}"]
            result = {} if step.rejected else {"aggregated_output": step.output, "exit_code": int(not step.ok)}
            self.item("CommandExecution", command=command, status=status, **result)
            return
        lines = difflib.unified_diff(step.old.splitlines(), step.new.splitlines(), lineterm="", n=1000)
        update = {"type": "update", "unified_diff": "\n".join([*lines][2:]) + "\n"}
        change = update if step.tool == "edit" else {"type": "add", "content": step.new}
        self.item("FileChange", changes={step.path: change}, status=status)

    def finish(self, reply):
        self.item("AgentMessage", content=[{"type": "Text", "text": reply}], phase="final_answer")
        self.record("event_msg", type="task_complete", turn_id=self.last_id, last_agent_message=reply)

    def interrupt(self):
        self.record("event_msg", type="turn_aborted", turn_id=self.last_id, reason="interrupted")


class Pi(Transcript):
    """Set `last_id` to an earlier value to start a branch there. Pi has no headless mark and no rejections."""

    def record(self, kind, **fields):
        parent, self.last_id = self.last_id, self.new_id()[:8]
        self.raw({"type": kind, "id": self.last_id, "parentId": parent, "timestamp": self.tick(), **fields})

    def message(self, role, *content, **fields):
        self.record("message", message={"role": role, "content": content, **fields})

    def header(self):
        self.raw({"type": "session", "version": 3, "id": self.session_id, "timestamp": self.tick(), "cwd": self.cwd})

    def prompt(self, text):
        self.message("user", {"type": "text", "text": text})

    def step(self, step):
        name, arguments = {
            "shell": ("bash", {"command": step.command}),
            "edit": ("edit", {"path": step.path, "edits": [{"oldText": step.old, "newText": step.new}]}),
            "write": ("write", {"path": step.path, "content": step.new}),
            "read": ("read", {"path": step.path}),
        }[step.tool]
        call = {"type": "toolCall", "id": self.new_id(), "name": name, "arguments": arguments}
        self.message("assistant", {"type": "text", "text": step.text}, call, model=self.model, stopReason="toolUse")
        output = step.output + ("\n\nCommand exited with code 1" if step.tool == "shell" and not step.ok else "")
        self.message("toolResult", {"type": "text", "text": output}, toolCallId=call["id"], isError=not step.ok)

    def finish(self, reply):
        self.message("assistant", {"type": "text", "text": reply}, model=self.model, stopReason="stop")

    def interrupt(self):
        self.message("assistant", model=self.model, stopReason="aborted")


class Gemini(Transcript):
    """Gemini CLI has no headless mark."""

    def record(self, kind, content, **fields):
        record = {"id": self.new_id(), "timestamp": self.tick(), "type": kind, "content": content, **fields}
        self.raw(record)
        return record

    def header(self):
        self.raw({"sessionId": self.session_id, "projectHash": "0" * 64, "startTime": self.tick(), "kind": "main"})
        context = f"<session_context>\n- **Workspace Directories:**\n  - {self.cwd}\n</session_context>"
        self.record("user", [{"text": context}])

    def prompt(self, text):
        self.record("user", [{"text": text}])

    def step(self, step):
        name, arguments = {
            "shell": ("run_shell_command", {"command": step.command}),
            "edit": ("replace", {"file_path": step.path, "old_string": step.old, "new_string": step.new}),
            "write": ("write_file", {"file_path": step.path, "content": step.new}),
            "read": ("read_file", {"file_path": step.path}),
        }[step.tool]
        is_shell = step.tool == "shell"
        output = f"Output: {step.output}" + ("" if step.ok else "\nExit Code: 1") if is_shell else step.output
        status = "cancelled" if step.rejected else "success" if step.ok or is_shell else "error"
        response = {"error": "[Operation Cancelled] Reason: User denied"} if step.rejected else {"output": output}
        result = [{"functionResponse": {"name": name, "response": response}}]
        call = {"id": self.new_id(), "name": name, "args": arguments}
        done = {"status": status, "result": result, "resultDisplay": {"originalContent": step.original}}
        record = self.record("gemini", step.text, model=self.model)
        self.raw(record | {"toolCalls": [call | {"status": "scheduled"}]})
        self.raw(record | {"toolCalls": [call | done]})
        self.record("user", result)

    def finish(self, reply):
        self.record("gemini", reply, model=self.model)

    def interrupt(self):
        self.record("info", "Request cancelled.")
