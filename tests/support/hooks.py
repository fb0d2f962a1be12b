"""Plays a host's part: sends the real hook program the payloads of one session, in that host's shapes."""

import json
import re

from moodloop.store.lock import holding
from moodloop_hook.paths import DAEMON_LOCK
from moodloop_hook.worker import WORKER_LOCK, is_held
from support import copilot_cli
from support.sandbox import wait_until

HOSTS = ("claude-code", "codex", "pi", "gemini-cli", "copilot-cli", "opencode")
# The clients' spinners, as they are drawn: ordinary prose on the screen must not pass for one.
BUSY = re.compile(
    r"esc (again )?(to )?(interrupt|cancel)|── . Working ──|Executing Hook|\(running \w+ hook|· Running hook"
)
_USUAL = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "end": "SessionEnd"}
_USUAL |= {"call": "PreToolUse", "tool": "PostToolUse"}
_NAMES = {
    "claude-code": _USUAL,
    "codex": _USUAL,
    "copilot-cli": _USUAL,
    "gemini-cli": _USUAL | {"prompt": "BeforeAgent", "stop": "AfterAgent", "call": "BeforeTool", "tool": "AfterTool"},
    "pi": {"start": "session_start", "prompt": "before_agent_start", "stop": "agent_end", "end": "session_shutdown"}
    | {"call": "tool_call", "tool": "tool_result"},
}
_NAMES["opencode"] = _NAMES["pi"]


def idle_daemon(box):
    """While this is held the hook starts no worker, and its nudges stay in the inbox."""
    return holding(box.state / DAEMON_LOCK)


def nudges(box):
    return [json.loads(path.read_text()) for path in sorted((box.state / "cache/inbox").glob("[!.]*.json"))]


def context_of(answer):
    return answer.get("context") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def denial_of(answer):
    reason = answer.get("reason") if answer.get("decision") == "deny" else answer.get("denial")
    return reason or answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def send_back_of(answer):
    return answer.get("send_back") or answer.get("reason", "")


def notice_of(answer):
    return answer.get("notice") or answer.get("systemMessage", "")


class Hooked:
    def __init__(self, box, host="claude-code", session_id="s1", transcript=None, cwd=None):
        self.box, self.host = box, host
        self.common = {
            "session_id": session_id,
            "transcript_path": transcript and str(transcript),
            "cwd": str(cwd or box.project),
        }

    def raw(self, **fields):
        done = self.box.run(self.host, stdin=json.dumps(self.common | fields), program="moodloop-hook")
        assert done.stderr == ""
        return done.stdout

    def send(self, event, **fields):
        output = self.raw(hook_event_name=_NAMES[self.host].get(event, event), **fields) or "{}"
        return copilot_cli.answer_in(output) if self.host == "copilot-cli" else json.loads(output)

    def begin(self):
        """What the model is told by the time of its first request."""
        return context_of(self.send("start", source="startup")) + self.prompt()

    def prompt(self, **fields):
        return context_of(self.send("prompt", prompt="Go on.", **fields))

    def command(self, text):
        answer = self.send("prompt", prompt=text)
        return answer.get("reply") or answer["reason"]

    def finish_turn(self):
        answer = self.send("stop")
        wait_for_worker(self.box)
        return answer

    def status_line(self):
        return self.raw().strip()

    def shell(self, command, output="", ok=True, **fields):
        """What the model is told along with a command's result."""
        return context_of(self.ran(command, output, ok, **fields))

    def ran(self, command, output="", ok=True, **fields):
        """The whole answer to a command's result."""
        status = "" if ok else "\nExit Code: 1"
        event, tool, result = {
            "claude-code": ("PostToolUse", "Bash", {"tool_response": {"stdout": output, "stderr": ""}})
            if ok
            else ("PostToolUseFailure", "Bash", {"error": f"Exit code 1\n{output}"}),
            "codex": ("PostToolUse", "Bash", {"tool_response": output}),
            "gemini-cli": ("AfterTool", "run_shell_command", {"tool_response": {"llmContent": output + status}}),
            "copilot-cli": ("PostToolUse", "Bash", {"tool_result": copilot_cli.shell_result(output, ok)}),
            **dict.fromkeys(("pi", "opencode"), ("tool_result", "bash", {"output": output, "is_error": not ok})),
        }[self.host]
        return self.send(event, tool_name=tool, tool_input={"command": command}, **result, **fields)

    def edit(self, path):
        event, tool, arguments = {
            "claude-code": ("PostToolUse", "Edit", {"file_path": path}),
            "codex": ("PostToolUse", "apply_patch", {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n+x"}),
            "gemini-cli": ("AfterTool", "replace", {"file_path": path}),
            "copilot-cli": ("PostToolUse", "Edit", {"path": path}),
            "pi": ("tool_result", "edit", {"path": path}),
            "opencode": ("tool_result", "edit", {"filePath": path}),
        }[self.host]
        return context_of(self.send(event, tool_name=tool, tool_input=arguments))

    def before_shell(self, command, **fields):
        """The whole answer to a command that has yet to run."""
        tool = {"gemini-cli": "run_shell_command", "pi": "bash", "opencode": "bash"}.get(self.host, "Bash")
        return self.send("call", tool_name=tool, tool_input={"command": command}, **fields)

    def before_write(self, path, text, **fields):
        """The whole answer to the write of a file that has yet to happen."""
        return self.send("call", **self._writing(path, text), **fields)

    def write(self, path, text, old="", **fields):
        """The whole answer to the write of a file that held `old`. Codex does not report that."""
        result = {
            "claude-code": {"tool_response": {"type": "update" if old else "create", "originalFile": old or None}},
            "codex": {"tool_response": "Exit code: 0\nOutput:\nSuccess."},
            "gemini-cli": {"tool_response": {"returnDisplay": {"originalContent": old}}},
            "copilot-cli": {},
            "pi": {"original": old},
            "opencode": {"original": old},
        }[self.host]
        return self.send("tool", **self._writing(path, text), **result, **fields)

    def _writing(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        tool, arguments = {
            "claude-code": ("Write", {"file_path": path, "content": text}),
            "codex": ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"}),
            "gemini-cli": ("write_file", {"file_path": path, "content": text}),
            "copilot-cli": ("Write", {"path": path, "file_text": text}),
            "pi": ("write", {"path": path, "content": text}),
            "opencode": ("write", {"filePath": path, "content": text}),
        }[self.host]
        return {"tool_name": tool, "tool_input": arguments}


def wait_for_turn_end(client, terminal, reply):
    """Clients refuse a slash command until their stop hooks have returned, which is some time after the reply."""

    def is_idle():
        above, shown, below = terminal.screen().rpartition(reply)
        turn = above.rpartition("›")[2] + below  # Codex sums a turn up above the reply if it ran tools
        return shown and not BUSY.search(below) and (client.host != "codex" or "Worked for" in turn)

    wait_until(is_idle, lambda: f"the turn to end on this screen:\n{terminal.screen()}")


def play_turn(client, terminal, prompt, reply):
    """Returns the text of the turn's request."""
    client.server.script(reply)
    client.say(terminal, prompt)
    wait_for_turn_end(client, terminal, reply.partition("\n")[0])
    return client.server.agent_requests[-1].text


def wait_for_worker(box):
    wait_until(lambda: not any((box.state / "cache/inbox").glob("*.json")), "the worker")
    wait_until(lambda: not is_held(str(box.state / WORKER_LOCK)), "the worker to prepare the rules")
