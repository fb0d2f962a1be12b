"""Copilot CLI: its real client, a writer of its transcripts, and the shapes of its hooks' payloads and answers."""

import json
import re

from support.client import Client
from support.model_server import Reply
from support.writer import Transcript


class CopilotCli(Client):
    host = "copilot-cli"
    folder = program = "copilot"
    interactive = ("--allow-all-tools", "--allow-all-paths")
    headless = (*interactive, "-p")
    ready = "/ commands"

    def shell(self, command, text="", **more):
        return Reply(text, "bash", {"command": command, "description": "Run it", **more})

    def write_file(self, name, text):
        return Reply("", "create", {"path": str(self.box.project / name), "file_text": text})

    def delegate(self, task, kind="general-purpose"):
        return Reply("", "task", {"description": "Help", "name": "help", "prompt": task, "agent_type": kind})

    def configure(self):
        self.box.env |= {"COPILOT_PROVIDER_BASE_URL": f"{self.server.url}/v1", "COPILOT_MODEL": "scripted-1"}
        self.box.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        # It unpacks 235 MB on its first run, so all the tests of one process share them.
        self.box.env["XDG_CACHE_HOME"] = str(self.box.root.parent / "cache")
        self.write(".copilot/config.json", {"trustedFolders": [str(self.box.project)]})


class CopilotTranscript(Transcript):
    def record(self, kind, /, agent=None, **data):
        parent, self.last_id = self.last_id, self.new_id()
        common = {"type": kind, "data": data, "id": self.last_id, "timestamp": self.tick(), "parentId": parent}
        self.raw(common | ({"agentId": agent} if agent else {}))

    def header(self):
        self.record("session.start", sessionId=self.session_id, context={"cwd": self.cwd})
        self.told_headless = None

    def prompt(self, text, **fields):
        sent = f"<current_datetime>{self.clock}</current_datetime>\n\n{text}"
        self.record("user.message", **{"content": text, "transformedContent": sent, "delivery": "idle"} | fields)
        if self.told_headless is not self.headless:
            mode = "running in non-interactive mode" if self.headless else "an interactive tool"
            self.record("system.message", role="system", content=f"You are the GitHub Copilot CLI. You are {mode}.")
            self.told_headless = self.headless

    def aside(self, text):
        self.record("user.message", content=text, delivery="steering")

    def call(self, name, arguments, output, text="", error=None):
        request = {"toolCallId": f"call_{self.new_id()}", "name": name, "arguments": arguments}
        self.record("assistant.message", model=self.model, content=text, toolRequests=[request])
        result = {"error": {"message": output, "code": error}} if error else {"result": {"content": output}}
        self.record("tool.execution_complete", toolCallId=request["toolCallId"], success=not error, **result)

    def step(self, step):
        name, arguments = {
            "shell": ("bash", {"command": step.command}),
            "edit": ("edit", {"path": step.path, "old_str": step.old, "new_str": step.new}),
            "write": ("create", {"path": step.path, "file_text": step.new}),
            "read": ("view", {"path": step.path}),
        }[step.tool]
        if step.rejected:
            self.call(name, arguments, "The user rejected this tool call.", step.text, "denied")
        elif step.tool == "shell":
            self.call(name, arguments, shell_result(step.output, step.ok)["text_result_for_llm"], step.text)
        else:
            self.call(name, arguments, step.output, step.text, None if step.ok else "failure")

    def finish(self, reply):
        self.record("assistant.message", model=self.model, content=reply, toolRequests=[])

    def interrupt(self):
        self.record("abort", reason="user_abort")


def shell_result(output, ok):
    text = f"{output}\n<shellId: 0 completed with exit code {0 if ok else 1}>"
    return {"result_type": "success", "text_result_for_llm": text}


def answer_in(output):
    """The hook's lines as one answer, under the names that tests use, with the Markdown as it is drawn."""
    *progress, answer = map(json.loads, output.splitlines())
    shown = "".join(line["message"] for line in progress)
    if answer.get("handled"):
        return {"reply": "\n".join(shown.split("\n")[1:-1])}
    names = {"additionalContext": "context", "permissionDecisionReason": "denial", "reason": "send_back"}
    parts = {names[field]: value for field, value in answer.items() if field in names}
    return parts | ({"notice": re.sub(r"\\(.)", r"\1", shown)} if shown else {})
