"""GitHub Copilot CLI. It shows the person no field of an answer, but it does show lines of progress before one."""

import os

from moodloop_hook import paths
from moodloop_hook.delivery import SEND_BACK, paragraphs
from moodloop_hook.events import PERSON, SCHEDULE, SCRIPT, FileEdit, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import append_lines, map_file, read_text, record_at, records_with
from moodloop_hook.hosts import Adapter, patch_edits, replacements, sender_of
from moodloop_hook.project import checkout_of
from moodloop_hook.quick_json import Object, dumps, text_at
from moodloop_hook.sessions import SESSIONS, file_stem
from moodloop_hook.trace import note_error

INSTRUCTION_FILES = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
# What the conversation keeps of a command. A prompt that is blocked leaves nothing, but the screen then shows every
# later prompt in the place of the one before.
COMMAND_STAND_IN, ANSWER_STAND_IN = "(A command for moodloop.)", "(Answered by moodloop.)"

_TOOLS = "Bash|Edit|Write"
_OUR_SKILL = "moodloop's hook "  # in our commands for this host and for Claude Code, which it loads from a project
_INVOKED, _REVIEW = 'The user explicitly invoked the "/', "The user has requested a "
_PLANNING, _SCHEDULED, _FORKED = "[[PLAN]] ", "[Scheduled prompt #", "Forked from"
# These come as prompts, but carry on the turn before.
_CONTINUATIONS = (SEND_BACK, "<system_notification>", "You have not yet marked the task as complete")
_MARKDOWN = {ord(sign): f"\\{sign}" for sign in "\\`*_~<>&[]|"}


class CopilotCliAdapter(Adapter):
    EVENTS = (  # under these spellings, the payloads name their event
        ("SessionStart", "start", None),  # it would race with the first prompt, which so stands in for it
        ("UserPromptSubmit", "prompt", ""),
        ("SubagentStart", "subagent", ""),
        ("PreToolUse", "call", None),
        ("PostToolUse", "tool", _TOOLS),
        ("", "status", None),  # the status line's payload names no event
        ("Stop", "stop", ""),
        ("SessionEnd", "end", ""),
    )
    BLOCKING_EVENT = ("PreToolUse", _TOOLS)
    CONTEXT_FROM = "prompt"
    LOST_CONTEXT_MARKS = (b'"session.compaction_complete"', b'"session.truncation"', b'"infoType":"rewind"')
    READING_WAIT_SECONDS = 0.0  # the status line picks the reading up
    OWN_VARIABLE = "COPILOT_CLI"
    EXPORT_FILES = (*Adapter.EXPORT_FILES, INSTRUCTION_FILES[0])

    def sender(self, event: HookEvent) -> str:
        if event.text.startswith(_SCHEDULED):
            return SCHEDULE
        if self.OWN_VARIABLE not in os.environ:  # sent by no client
            return PERSON
        from moodloop_hook.processes import client_process

        words, on_terminal = client_process()
        options = {word.partition("=")[0] for word in words if word.startswith("-")}
        if "--acp" in options:  # an editor
            return PERSON
        has_prompt = "--prompt" in options or any(each[1:].isalpha() and "p" in each for each in options)
        return PERSON if on_terminal and not has_prompt else SCRIPT

    def is_typed(self, event: HookEvent) -> bool:
        return not event.text.startswith((_SCHEDULED, _REVIEW))

    def kind_of(self, payload: Object) -> str | None:
        kind = "subagent" if "agentName" in payload else super().kind_of(payload)
        is_subagents = kind in ("prompt", "stop") and text_at(payload, "agent_id")
        if kind is None or is_subagents or text_at(payload, "prompt").startswith(_CONTINUATIONS):
            return None
        payload |= _usual_fields(kind, payload)
        return kind

    def read_call(self, event: HookEvent) -> ToolCall:
        tool = event.field("tool_name")
        if tool != "Bash":
            return ToolCall(edits=_edits(event) if tool in _TOOLS.split("|") else [])
        command = event.field("tool_input", "command")
        if event.kind == "call":
            return ToolCall(command)
        return ToolCall(command, *shell_result(event.field("tool_result", "text_result_for_llm")))

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        if event.kind == "status":
            return answer.coloured_footer()
        # Progress is drawn as Markdown. In a scripted run it would end up in the output.
        shown = answer.notice.translate(_MARKDOWN) if answer.notice and sender_of(event) != SCRIPT else ""
        output: Object = {"additionalContext": answer.context} if answer.context else {}
        if answer.reply:
            fence = "```" + "`" * answer.reply.count("`")
            shown = paragraphs(shown, f"{fence}\n{answer.reply}\n{fence}")
            output = {"handled": True, "modifiedPrompt": COMMAND_STAND_IN, "responseContent": ANSWER_STAND_IN}
        elif answer.denial:
            output = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        elif answer.send_back:
            output = {"decision": "block", "reason": answer.send_back}
        return f"{dumps({'type': 'progress', 'message': shown})}\n{dumps(output)}" if shown else output

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        # As in 'Forked from "NAME" (ID) as "NAME" (ID).' A fork of a fork has the earlier note too.
        for record in records_with(transcript, b'"infoType":"fork"'):
            note = text_at(record, "data", "message")
            if note.startswith(_FORKED) and session_id in note:
                words = (word.strip("().") for word in note.split())
                ids = (word for word in words if len(word) == 36 and word.count("-") == 4 and word != session_id)
                return next(ids, ""), text_at(record, "timestamp")
        return "", ""

    def recorded_instructions(self, event: HookEvent) -> str | None:
        if event.kind == "start":
            return None  # it records them with the first request
        if event.kind == "subagent" and event.field("agent_type") != "general-purpose":
            return ""  # the other kinds go without the files
        records = records_with(event.transcript, b'"type":"system.message"')
        texts = [text_at(record, "data", "content") for record in records if "agentId" not in record]
        if event.kind == "subagent" and not texts:  # a session's first records are written late
            return "\n".join(self.expected_instructions(event.cwd))
        return texts[-1] if texts else None

    def expected_instructions(self, cwd: str) -> list[str]:
        from moodloop_hook.exported import settings_text

        if "--no-custom-instructions" in settings_text([]):
            return []
        top = checkout_of(cwd) or cwd
        return [read_text(f"{top}/{name}") for name in self.EXPORT_FILES]


def shell_result(text: str) -> tuple[str, bool | None]:
    """A command's output, and whether it succeeded. That is None while it runs."""
    output, _, last = text.rpartition("\n")
    if last.startswith(("<shellId: ", "<exited ")) and " with exit code " in last:
        return output, last.endswith(" 0>")
    return text, None


def _usual_fields(kind: str, payload: Object) -> Object:
    """Those that the payload lacks, or has in another sense."""
    session_id = _session_of(payload) if "parent_agent_id" in payload else text_at(payload, "session_id")
    if not (transcript := text_at(payload, "transcript_path")).endswith(".jsonl"):
        folder = os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")
        transcript = f"{folder}/session-state/{session_id}/events.jsonl"
    fields = {"session_id": session_id, "transcript_path": transcript}
    if kind == "prompt":
        fields |= {"prompt": _as_typed(text_at(payload, "prompt")), **_run(transcript)}
    elif kind == "stop":  # its reply may not be written yet
        fields["last_assistant_message"] = text_at(
            _last(transcript, "assistant.message", "assistant.turn_start"), "data", "content"
        )
    return fields


def _session_of(payload: Object) -> str:
    """The session that a subagent works in. Only its first event tells, so its memory file is made then."""
    agent, folder = file_stem(text_at(payload, "agent_id")), os.path.join(paths.home(), SESSIONS)
    try:
        if session_id := os.path.basename(os.path.dirname(text_at(payload, "transcriptPath"))):
            append_lines(f"{folder}/{file_stem(session_id)}.memory{agent}", b"")
            return session_id
        for name in os.listdir(folder):
            if name.endswith(f".memory{agent}"):
                return name.partition(".")[0]
    except OSError as error:
        note_error("copilot-cli", error)
    return text_at(payload, "parent_agent_id")  # which is the session's, unless that is a subagent too


def _run(transcript: str) -> dict[str, str]:
    """Which process has the session open, by the name of its lock, and what the session was when it opened it."""
    folder = os.path.dirname(transcript)
    locks = [name for name in os.listdir(folder) if name.startswith("inuse.")] if os.path.isdir(folder) else []
    note = _last(transcript, "session.info", "user.message")
    is_fork = text_at(note, "data", "message").startswith(_FORKED)
    source = "fork" if is_fork else "resume" if _last(transcript, "user.message") else "new"
    return {"run_id": " ".join(sorted(locks)), "source": source}


def _last(transcript: str, kind: str, after: str = "") -> Object:
    """The last record of a kind, unless one of the kind `after` follows it."""
    try:
        with map_file(transcript) as records:
            since = records.rfind(f'"type":"{after}"'.encode()) if after else 0
            return record_at(records, records.rfind(f'"type":"{kind}"'.encode(), max(since, 0)))
    except (OSError, ValueError):  # missing or empty
        return {}


def _as_typed(prompt: str) -> str:
    """The prompt without what plan mode puts before it. A skill is its name and arguments, and ours a command."""
    if prompt.startswith(_PLANNING):
        prompt = prompt.partition("\n\nMy request: ")[2] or prompt
    skill, _, arguments = prompt.removesuffix("\n</skill-context>").partition("\n\nARGUMENTS: ")
    if skill.startswith(_INVOKED):
        name = skill.removeprefix(_INVOKED).partition('"')[0]
        return f"{'/' if _OUR_SKILL in skill else ''}{name} {arguments}"
    return prompt


def _edits(event: HookEvent) -> list[FileEdit]:
    """Each family of models has its own tools, which come under the same names."""
    if patch := event.field("tool_input") or event.field("tool_input", "input"):
        return patch_edits(event, patch)
    path = event.field("tool_input", "path")
    if event.field("tool_name") == "Write":  # it refuses a file that is there
        return [(path, "", event.field("tool_input", "file_text"))]
    return replacements(event, path, "old_str", "new_str")


ADAPTER = CopilotCliAdapter()
