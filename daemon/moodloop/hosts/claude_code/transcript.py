"""Claude Code: a tree of `user`, `assistant`, `attachment` and `system` records among much bookkeeping."""

import re
from collections import deque
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from moodloop.hosts.claude_code import HOST
from moodloop.hosts.claude_code.calls import JOB_TOOLS, is_denial, is_refusal, steps_of
from moodloop.hosts.claude_code.prompts import is_a_plugins, is_headless, is_prompt, is_typed_mid_turn, typed_part
from moodloop.hosts.claude_code.records import Attachment, Block, ClaudeMessage, ClaudeRecord, Details
from moodloop.read.jsonl import JsonlReader
from moodloop.read.parser import MAX_CODE, HistoryNeeded, Parser, ParserState
from moodloop.read.values import digest, has_image, inside, mapping, moment, string, text_of
from moodloop_hook.hosts.claude_code import SCHEDULERS, TASK_FIRED

_INTERRUPT = "[Request interrupted by user"
_FEEDBACK = re.compile(r"(?:the user said|following reason for the rejection):\s(?!The user wants to clarify)")
_STARTED_IN_BACKGROUND = re.compile(r"Command [^\n]{0,80}?background[^\n]{0,20}? ID: (\w+)")
_EXIT_CODE = re.compile(r"exit code (-?\d{1,9})\)?$")
_LONGEST_QUEUE = 100

_MOST_SCHEDULED = 50  # the client's own limit for a session
_SAVED_PROMPTS = ("<scheduled-task", "[SCHEDULED TASK - ")  # the app and the cloud start a run with one

# Older versions write no stop reason, so only silence shows that a text was the last.
_SILENCE = timedelta(minutes=1)


class ClaudeState(ParserState):
    automation: bool = False  # a plugin sends the prompts
    scheduled: list[str] = msgspec.field(default_factory=list)  # digests of the texts that are to be sent later


class ClaudeCodeParser(Parser):
    host = HOST.name
    record_types = frozenset({"user", "assistant"})
    decoder = msgspec.json.Decoder(ClaudeRecord)
    state_type = ClaudeState
    context: ClaudeState

    started: object = None  # the time of the first record read
    in_main_thread = False

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return "type" in record and ("parentUuid" in record or {"sessionId", "message"} <= record.keys())

    def reset(self) -> None:
        super().reset()
        self.queue: deque[str] = deque(maxlen=_LONGEST_QUEUE)
        self.message_id: str | None = None
        self.may_be_final = False
        self.timer_fired = False

    def feed(self, record: ClaudeRecord) -> None:
        kind, uuid = record.type, record.uuid
        if not uuid and not record.message:
            if kind == "queue-operation":
                self.queue_changed(record)
            return
        if uuid in self.turn_of or not self.enter(record):  # history is sometimes written out a second time
            return
        if kind == "assistant" and record.message:
            self.assistant(record, record.message)
        elif kind == "user" and record.message and record.message.content:
            self.user(record, record.message)
        elif record.attachment and record.attachment.type == "queued_command":
            self.queued(record.attachment)
        elif record.subtype in ("stop_hook_summary", "turn_duration"):
            self.finish()
        elif record.subtype == TASK_FIRED:
            self.timer_fired = not record.prompt  # one that names its text may be blocked, and never arrive
            self.schedule(string(record.prompt))
        if uuid:
            self.remember(uuid)

    def enter(self, record: ClaudeRecord) -> bool:
        """Takes note of where a record stands. False for a subagent's, which old versions mix into the main file."""
        context = self.context
        context.cwd = record.cwd or context.cwd
        context.session_id = record.session_id or context.session_id
        self.in_main_thread |= not record.is_sidechain
        context.subagent = not self.in_main_thread
        if record.is_sidechain:
            return False
        self.now = record.timestamp
        if self.start_offset and record.message:
            self.started = self.started or self.now
            if string(self.now) < string(self.started):  # perhaps a second copy of a record before the bookmark
                raise HistoryNeeded
        if record.parent_uuid:
            self.follow(record.parent_uuid)
        return True

    def end_of_file(self, cut: bool) -> None:
        self.close(self.may_be_final and not cut and datetime.now(UTC) - moment(self.last_time) > _SILENCE)

    def assistant(self, record: ClaudeRecord, body: ClaudeMessage) -> None:
        if body.model == "<synthetic>" or record.is_api_error_message:  # the client's words, not the agent's
            self.finish()
            return
        turn = self.working(record.uuid or "", body.model)
        if not (turn.parent_id or turn.steps or turn.reply) and record.uuid != turn.id:
            self.machine_written.add(record.uuid or "")  # a reader that missed the prompt began a turn here
        blocks = _blocks(body)
        for block in blocks:
            if block.type == "text":
                self.say(block.text or "", record.uuid or "", continued=bool(body.id) and body.id == self.message_id)
                self.message_id = body.id
            elif block.type == "tool_use":
                steps = steps_of(block.name or "", mapping(block.input))
                for step in steps if turn.cwd != self.context.cwd else ():
                    step.cwd = self.context.cwd  # the shell stays where an earlier call's `cd` left it
                self.call(block.id or "", block.name or "", steps)
                if block.name in SCHEDULERS:
                    self.schedule(string(mapping(block.input).get("prompt")))
        # Each block is a record, and all may carry the message's stop reason: a thought is never the end.
        ends_in_text = not blocks or blocks[-1].type == "text"
        self.may_be_final = ends_in_text and body.stop_reason is None
        turn.complete = ends_in_text and body.stop_reason not in (None, "tool_use", "pause_turn")

    def schedule(self, text: str) -> None:
        """Notes a text as scheduled, since neither the queue's log nor older versions' prompts name their sender."""
        if text and not self.is_scheduled(text):
            self.context.scheduled = [*self.context.scheduled[1 - _MOST_SCHEDULED :], digest(text.strip())]

    def is_scheduled(self, text: str) -> bool:
        return bool(self.context.scheduled) and digest(text.strip()) in self.context.scheduled

    def is_due(self, text: str) -> bool:
        return self.timer_fired or self.is_scheduled(text)

    def wake(self, record: ClaudeRecord, text: str) -> None:
        """Starts a turn with nothing typed for scheduled text, so that its reply does not replace the one before."""
        if self.timer_fired:  # a reading that starts from this turn will not have seen that
            self.schedule(text)
        self.timer_fired = False
        self.machine_written.add(record.uuid or "")
        if not self.turn or self.turn.complete or self.may_be_final:
            self.begin(record.uuid or digest(self.context.session_id, self.offset), text)

    def user(self, record: ClaudeRecord, body: ClaudeMessage) -> None:
        texts, has_results = [], False
        for block in _blocks(body):
            if block.type == "tool_result":
                self.tool_result(record, block)
                has_results = True
            elif block.text:
                texts.append(block.text)
        if texts or not has_results:
            self.user_text(record, "\n".join(texts).strip(), has_results)

    def user_text(self, record: ClaudeRecord, text: str, beside_result: bool) -> None:
        if text.startswith(_INTERRUPT):
            self.finish(interrupted=True)
            text = text.partition("]")[2].strip()
            if not text:
                return
        if record.is_compact_summary:
            return
        if record.scheduled_task_id or record.turn_origin == "scheduled" or (record.is_meta and self.is_due(text)):
            self.wake(record, text)
        elif record.is_meta:
            return
        elif beside_result:  # a comment that came with an approval
            self.aside(typed_part(text), _is_pictured(record), text)
        elif text.startswith("<task-notification>"):
            self.notified(text)
        elif is_prompt(record, text):
            self.prompt(record, text)
        else:
            self.machine_written.add(record.uuid or "")

    def prompt(self, record: ClaudeRecord, text: str) -> None:
        # `claude -p` run from an agent's shell inherits the entrypoint "cli", but its first prompt is still queued.
        piped = self.context.headless and not self.context.parent_id and record.entrypoint == "cli"
        observing = self.context.automation or (not self.context.parent_id and is_a_plugins(record, text))
        typed = "" if text.startswith(_SAVED_PROMPTS) else typed_part(text)
        if text.startswith("<command-message>"):
            name, arguments = inside(text, "command-name"), inside(text, "command-args")
            # The name stays, or the 3 of "/review 3" would pass for a rating.
            text = f"{name} {arguments}".strip()
            typed = text if arguments else ""
        if not record.origin and self.is_due(text):
            self.wake(record, text)
            return
        self.context.automation = observing and not record.origin
        self.context.headless = is_headless(record) or ((piped or observing) and not record.origin)
        turn_id = record.uuid or digest(self.context.session_id, self.offset)
        self.begin(turn_id, text, typed, _is_pictured(record))

    def tool_result(self, record: ClaudeRecord, block: Block) -> None:
        output = text_of(block.content)
        details = record.tool_use_result if isinstance(record.tool_use_result, Details) else Details()
        steps = self.result(block.tool_use_id or "", output, not block.is_error, details.original_file)
        if not steps:
            return
        step = steps[0]
        if block.is_error and is_refusal(record, output):
            self.refuse(steps, by_person=True)
            if feedback := _FEEDBACK.search(output, 0, 500):
                self.aside(typed_part(output[feedback.end() :].partition("\n\nNote: The user's next message")[0]))
        elif block.is_error and is_denial(record, step, output):
            self.refuse(steps)
        elif step.tool == "shell" and (started := _STARTED_IN_BACKGROUND.match(output)):
            step.ok = None
            self.background[started[1]] = step
        elif step.name in JOB_TOOLS:
            code = inside(output, "exit_code")
            printed = inside(output, "output") or f"{inside(output, 'stdout')}\n{inside(output, 'stderr')}".strip()
            self.background_result(step.path, printed, code == "0" if code else None)
        elif step.tool == "read" and step.path.endswith(".output") and step.ok:
            self.background_result(Path(step.path).stem, re.sub(r"(?m)^ *\d+[\t→]", "", step.output), None)
        elif step.name == "NotebookEdit":
            step.old = self.keep(string(details.old_source), MAX_CODE)
        elif step.name == "AskUserQuestion":
            self.answered(mapping(details.answers).values(), details.questions)

    def notified(self, text: str) -> None:
        if code := _EXIT_CODE.search(inside(text, "summary")):
            self.background_result(inside(text, "task-id"), "", code[1] == "0")

    def queued(self, attachment: Attachment) -> None:
        text = text_of(attachment.prompt)
        if text.startswith("<task-notification>"):
            self.notified(text)
        elif is_typed_mid_turn(attachment) and (attachment.origin or not self.is_scheduled(text)):
            self.aside(typed_part(text), has_image(attachment.prompt), text)
        elif self.turn:  # the queue's log, which does not name the sender, may have passed it for a person's
            self.aside("", whole=text)
            self.turn.messages = [
                kept for kept in self.turn.messages if kept.id != digest(self.turn.id, typed_part(text))
            ]

    def queue_changed(self, record: ClaudeRecord) -> None:
        """Follows the queue's log, which in older versions is the only trace of text typed mid-turn.

        "remove" hands the oldest entry to the running turn; "dequeue" makes it the next prompt.
        """
        text = text_of(record.content)
        if not self.context.session_id:
            self.context.headless = True
        elif record.operation == "enqueue":
            if text.startswith("<task-notification>"):
                self.notified(text)
            elif (typed := typed_part(text)) and not typed.startswith("/"):
                self.queue.append(typed)
            else:
                self.aside("", whole=text)
        elif record.operation == "popAll":
            self.queue.clear()
        elif self.queue and (not text or typed_part(text) in self.queue):
            typed = typed_part(text) or self.queue[0]
            self.queue.remove(typed)
            if record.operation == "remove":
                self.now = record.timestamp
                self.aside("" if self.is_scheduled(typed) else typed, whole=typed)


def _blocks(body: ClaudeMessage) -> list[Block]:
    return [Block("text", body.content)] if isinstance(body.content, str) else body.content or []


def _is_pictured(record: ClaudeRecord) -> bool:
    return record.message is not None and any(block.type == "image" for block in _blocks(record.message))


READER = JsonlReader(ClaudeCodeParser, lambda: [HOST.folder() / "projects"])
