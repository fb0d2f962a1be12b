"""Codex: two interleaved streams, `response_item` (what the model sees) and `event_msg` (what happened).

Which of them holds what has changed between versions. Prompts are taken from events alone, since injected context
also has the user's role. A call that both streams report is matched by its id. The oldest files have no events: a
bare header, then bare response items with no times.
"""

import os
import re
import shlex
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import unquote

import msgspec

from moodloop.hosts.codex import HOST
from moodloop.hosts.codex.prompts import AUTOMATION, NOTICES, typed_part
from moodloop.hosts.codex.records import CodexRecord, Payload
from moodloop.read.jsonl import JsonlReader
from moodloop.read.parser import Parser, ParserState
from moodloop.read.steps import diff_steps, patch_steps
from moodloop.read.turns import Step, Turn
from moodloop.read.values import digest, has_image, json_object, mapping, moment, string, text_of, unwrapped

_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell")
_SCRIPT_TOOLS = ("exec", "wait")  # they run a script, whose commands and patches are reported as events
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_NO_ERROR = (None, 0, "0")
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_REFUSAL = re.compile(r"[^\n]{0,80}rejected by user")
_DENIAL = re.compile(
    r"(?:Command|Tool call) blocked by \w+ hook|(?:patch|exec command|command) rejected|approval policy is "
    r"|(?:exec_command failed|execution error)[^\n]{0,300}?Rejected\("
)
_FAILURE = re.compile(r"apply_patch verification failed|failed |error|execution error|exec_command failed|aborted")
_IMPORTED_TURN = "external-import-turn-"  # numbered from 1 in every thread
_END_OF_IMPORT = "<EXTERNAL SESSION IMPORTED>"
_SCRIPTED_ORIGINATORS = ("codex_exec", "codex_sdk_ts", "Claude Code")
_APPS = ("Codex Desktop", "codex_vscode")
_OWN_SOURCES = ("subagent", "internal")
_OWN_THREADS = ("guardian_review", "memory_consolidation")
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")
_LINES_BEFORE_AN_EVENT = 1000  # an early fork copied its history without the events


class CodexState(ParserState):
    task_id: str = ""  # a turn is announced before its prompt
    first_session_id: str = ""  # a fork copies its origin's header
    scripted: bool = False  # the header says so, which a later turn may overrule
    in_app: bool = False  # the session was opened in the app or the editor extension
    automation: bool = False  # a timer sends the next prompt
    started: float = 0.0  # in seconds since the epoch, for a file whose records have no time


class CodexParser(Parser):
    host = HOST.name
    record_types = frozenset({"session_meta", "turn_context", "response_item", "event_msg"})
    decoder = msgspec.json.Decoder(CodexRecord)
    state_type = CodexState
    context: CodexState

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if "type" not in record:
            return {"id", "timestamp", "instructions"} <= record.keys() or record.get("record_type") == "state"
        return "payload" in record and string(record["type"]) in CodexParser.record_types

    @cached_property
    def has_events(self) -> bool:
        return any(b'"event_msg"' in line for _, line in islice(READER.lines(self.path), _LINES_BEFORE_AN_EVENT))

    def reset(self) -> None:
        super().reset()
        self.speaking_stream = ""
        self.polls: dict[str, str] = {}
        self.questions: object = None

    def feed(self, record: CodexRecord) -> None:
        if not (payload := record.payload):
            self.bare(record)
            return
        self.now = record.timestamp
        if record.type == "session_meta":
            self.header(payload)
        elif record.type == "turn_context":
            self.context.cwd = string(payload.cwd) or self.context.cwd
            self.context.model = string(payload.model) or self.context.model
        elif record.type == "event_msg":
            self.event(payload.item if payload.type == "item_completed" and payload.item else payload)
        elif record.type == "response_item":
            self.response(payload)

    def bare(self, record: CodexRecord) -> None:
        if not record.type and record.id and record.timestamp:
            self.header(record)
            self.context.started = moment(record.timestamp).timestamp()
        elif not self.has_events:
            self.now = self.context.started + self.offset / 1e6  # which keeps the turns in order
            self.response(record)

    def header(self, meta: Payload) -> None:
        context = self.context
        context.first_session_id = string(meta.id)
        if context.session_id:  # a later header is a resume's, or was copied with a fork's history
            return
        context.session_id, context.cwd = string(meta.id), string(meta.cwd)
        context.remote = string(mapping(meta.git).get("repository_url"))
        context.headless = context.scripted = meta.originator in _SCRIPTED_ORIGINATORS or meta.source in ("exec", "mcp")
        # The desktop app also says "subagent" of a thread that an agent opened for the person to carry on in.
        spawned = meta.thread_source == "subagent" and meta.originator != "Codex Desktop"
        internal = meta.thread_source in _OWN_THREADS or not mapping(meta.source).keys().isdisjoint(_OWN_SOURCES)
        context.subagent = spawned or internal
        context.automation, context.in_app = meta.thread_source == "automation", meta.originator in _APPS

    def event(self, event: Payload) -> None:
        match event.type:
            case "task_started":
                self.start_task(string(event.turn_id), string(mapping(event.turn_attribution).get("turn_trigger")))
            case "user_message" | "UserMessage":
                pictured = bool(event.images or event.local_images) or has_image(event.content)
                self.prompt(event.message or event.content, pictured)
            case "agent_message" | "AgentMessage" | "Plan":
                self.speak(event, "events")
            case "exec_command_end" | "CommandExecution" if event.source != "user_shell":
                folder = string(event.cwd)
                folder = unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder
                steps = _command_steps(event.command, folder)
                self.report(event, "exec_command", steps, string(event.aggregated_output))
            case "HookPrompt" if self.turn:  # a hook has sent the turn back
                self.turn.complete = False
            case "patch_apply_end" | "FileChange":
                output = string(event.stdout) + string(event.stderr)
                self.report(event, "apply_patch", _change_steps(mapping(event.changes)), output)
            case "task_complete" | "turn_aborted":
                self.end_task(event)

    def start_task(self, task_id: str, trigger: str) -> None:
        context = self.context
        # A script can resume a person's session, and a person a script's.
        context.headless = trigger.startswith("exec") or (context.scripted and trigger not in ("user", "composer"))
        # The app queues what a person types while the agent works. In a terminal, only `codex queue` does that.
        queued = trigger.startswith("queue") and not context.in_app
        context.automation |= queued or trigger.startswith("automation")
        if task_id.startswith(_IMPORTED_TURN):
            self.machine_written.add(task_id)
            task_id = f"{task_id}:{context.session_id}"
        context.task_id = task_id

    def begin(self, turn_id: str, prompt: str = "", typed: str = "", pictured: bool = False) -> Turn:
        turn = super().begin(turn_id, prompt, typed, pictured)
        if turn_id.startswith(_IMPORTED_TURN):
            turn.imported, turn.messages = True, []
        return turn

    def end_task(self, event: Payload) -> None:
        if self.turn and not self.turn.reply:
            self.say(string(event.last_agent_message))
        is_this_turn = self.turn is not None and self.context.task_id in ("", self.turn.id)
        self.finish(interrupted=is_this_turn and event.reason == "interrupted")
        self.context.task_id, self.context.automation = "", False

    def response(self, item: Payload) -> None:
        match item.type:
            case "message" if item.role == "assistant":
                self.speak(item, "responses")
            case "message" if item.role == "user" and not self.has_events:
                self.eventless_prompt(item)
            case "function_call" | "custom_tool_call" | "local_shell_call" if item.name not in _SCRIPT_TOOLS:
                self.tool_call(item)
            case "function_call_output" | "custom_tool_call_output":
                self.tool_output(string(item.call_id), text_of(item.output))

    def eventless_prompt(self, item: Payload) -> None:
        text = text_of(item.content)
        if folder := _FOLDER.search(text):
            self.context.cwd = folder[1].strip()
        if unwrapped(text) and not text.startswith("# AGENTS.md instructions"):
            self.prompt(item.content, has_image(item.content))

    def prompt(self, content: object, pictured: bool) -> None:
        context, text = self.context, text_of(content)
        # A person may carry on in an automation's thread, so only its saved prompt is the machine's.
        scheduled = bool(AUTOMATION.match(text)) or context.automation
        typed = "" if scheduled else typed_part(content)
        if self.turn and self.turn.id == context.task_id:
            if not self.turn.imported and (self.turn.steps or text != self.turn.prompt):
                self.turn.headless &= context.headless or not typed
                self.aside(typed, pictured, text)
        elif not text.startswith(NOTICES):
            # Old versions have no turn ids, and their forks give the copied records new times.
            turn_id = context.task_id or digest(context.first_session_id, context.parent_id, text)
            self.begin(turn_id, text, typed, pictured).headless |= scheduled
            context.automation = False

    def speak(self, message: Payload, stream: str) -> None:
        text = text_of(message.message or message.content or message.text)
        if self.speaking_stream not in ("", stream) or text == _END_OF_IMPORT:
            return
        turn = self.working(self.context.task_id)
        self.speaking_stream = stream
        self.say(text, string(message.id))
        # Old versions mark neither the phase of a message nor the end of a task.
        turn.complete = message.phase == "final_answer" or not (message.phase or self.context.task_id)

    def tool_call(self, item: Payload) -> None:
        self.working(self.context.task_id)
        name, call_id = string(item.name) or "local_shell", string(item.call_id)
        arguments = json_object(item.arguments or item.action)
        steps = []
        if name in _SHELL_TOOLS:
            steps = _command_steps(arguments.get("cmd") or arguments.get("command"), string(arguments.get("workdir")))
        elif name == "apply_patch":
            steps = patch_steps(string(item.input or arguments.get("input")))
        elif name == "write_stdin":
            self.polls[call_id] = str(arguments.get("session_id"))
        elif name == "request_user_input":
            self.questions = arguments.get("questions")
        for step in steps:
            step.path = step.path and os.path.join(string(arguments.get("workdir")) or self.context.cwd, step.path)
        self.call(call_id, name, steps)

    def tool_output(self, call_id: str, text: str) -> None:
        steps = self.calls.get(call_id)
        if not steps or steps[0].ok is not None:  # an event has told it better
            return
        output, ok, job = _outcome(text)
        self.result(call_id, output, ok)
        if started := self.background.get(self.polls.get(call_id, "")):
            if started.ok is None:
                self.background_result(self.polls[call_id], started.output + output, ok)
        elif job:
            self.background[job] = steps[0]
        elif _REFUSAL.match(text) or _DENIAL.match(text):
            self.refuse(steps, by_person=bool(_REFUSAL.match(text)))
        elif steps[0].name == "request_user_input":
            for question in mapping(json_object(text).get("answers")).values():
                if isinstance(answers := mapping(question).get("answers"), list):
                    self.answered((string(one).removeprefix("user_note: ") for one in answers), self.questions)

    def report(self, event: Payload, name: str, steps: list[Step], output: str) -> None:
        """Takes a finished command or patch. One that ran in the background may end after its turn has."""
        turn = self.turn or self.working(self.context.task_id)
        call_id = string(event.call_id or event.id) or str(self.offset)
        if turn.complete:
            self.said = []  # its reply did not lead up to this call
        self.call(call_id, name, steps)
        ok = event.status not in ("failed", "declined") and event.success is not False and event.exit_code in _NO_ERROR
        steps = self.result(call_id, output, ok)
        never_started = event.status == "failed" and event.command and event.exit_code is None and not event.process_id
        if event.status == "declined" or (never_started and not output):
            self.refuse(steps, by_person=event.status == "declined")


def _outcome(text: str) -> tuple[str, bool | None, str]:
    """A tool's output without its envelope, whether it succeeded, and the id of a process that is still running."""
    if text.startswith('{"output"') and "metadata" in (envelope := json_object(text)):
        return string(envelope.get("output")), mapping(envelope["metadata"]).get("exit_code") in _NO_ERROR, ""
    head, found, output = text.partition("\nOutput:\n")
    if code := _EXIT_CODE.search(head, 0, 300):
        return output, code[1] == "0", ""
    if running := _STILL_RUNNING.search(head, 0, 300):
        return output, None, running[1]
    return output if found and head.startswith("Wall time") else text, not _FAILURE.match(text), ""


def _command_steps(command: object, folder: str) -> list[Step]:
    if isinstance(command, list):
        words = [string(word) for word in command]
        through_shell = len(words) == 3 and words[1] in ("-lc", "-c", "-Command")
        command = words[2] if through_shell else " ".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)
    script = string(command)
    patches = patch_steps(script) if script.startswith("apply_patch") else []
    return patches or [Step("shell", command=script, cwd=folder)]


def _change_steps(changes: dict[str, Any]) -> list[Step]:
    steps = []
    for path, value in changes.items():
        change = mapping(value)
        if change.get("type") == "add":
            steps.append(Step("write", path=path, new=string(change.get("content"))))
        elif change.get("type") == "delete":
            steps.append(Step("edit", path=path, old=string(change.get("content"))))
        else:
            steps += diff_steps(path, string(change.get("unified_diff")))
    return steps


READER = JsonlReader(CodexParser, lambda: [HOST.folder() / "sessions", HOST.folder() / "archived_sessions"])
