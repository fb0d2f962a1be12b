"""GitHub Copilot CLI. It shows the person no field of an answer, but it does show lines of progress before one."""

import os

from moodloop_hook.delivery import SEND_BACK
from moodloop_hook.events import PERSON, SCHEDULE, SCRIPT, FileEdit, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import map_file, read_text, record_at, records_with
from moodloop_hook.hosts import Adapter, replacements, sender_of, whole_write
from moodloop_hook.project import checkout_of
from moodloop_hook.quick_json import Object, dumps, text_at

INSTRUCTION_FILES = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
# What the conversation keeps of a command. A prompt that is blocked leaves nothing, but the screen then shows every
# later prompt in the place of the one before.
COMMAND_STAND_IN, ANSWER_STAND_IN = "(A command for moodloop.)", "(Answered by moodloop.)"

_TOOLS = "Bash|Edit|Write"
_OUR_SKILL = "moodloop's hook answers this command"  # in both of the skills that install writes
_INVOKED = 'The user explicitly invoked the "/'
_PLANNING, _SCHEDULED = "[[PLAN]] ", "[Scheduled prompt #"
# These come as prompts, but carry on the turn before.
_CONTINUATIONS = (SEND_BACK, "<system_notification>", "You have not yet marked the task as complete")
_MARKDOWN = {ord(sign): f"\\{sign}" for sign in "\\`*_~<>&[]|"}


class CopilotCliAdapter(Adapter):
    EVENTS = (  # under these spellings, the payloads name their event
        ("SessionStart", "start", ""),
        ("UserPromptSubmit", "prompt", ""),
        ("SubagentStart", "subagent", ""),
        ("PreToolUse", "call", None),
        ("PostToolUse", "tool", _TOOLS),
        ("", "status", None),  # the status line's payload names no event
        ("Stop", "stop", ""),
        ("SessionEnd", "end", ""),
    )
    BLOCKING_EVENT = ("PreToolUse", _TOOLS)
    CONTEXT_FROM = "prompt"  # the start hook runs beside that of the first prompt, and not before it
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
        return not event.text.startswith(_SCHEDULED)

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
            shown = f"{fence}\n{answer.reply}\n{fence}"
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
            if note.startswith("Forked from") and session_id in note:
                words = (word.strip("().") for word in note.split())
                ids = (word for word in words if len(word) == 36 and word.count("-") == 4 and word != session_id)
                return next(ids, ""), text_at(record, "timestamp")
        return "", ""

    def recorded_instructions(self, event: HookEvent) -> str | None:
        if event.kind == "subagent":  # the other kinds go without the files
            return None if event.field("agent_type") == "general-purpose" else ""
        if event.kind == "start":
            return None  # it records them with the first request
        records = records_with(event.transcript, b'"type":"system.message"')
        texts = [text_at(record, "data", "content") for record in records if "agentId" not in record]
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
    session_id, transcript = text_at(payload, "session_id"), text_at(payload, "transcript_path")
    if parent := text_at(payload, "parent_agent_id"):  # a subagent gives its own id as the session's
        session_id = _session_of(parent)
    if not transcript.endswith(".jsonl"):
        transcript = _transcript(session_id)
    fields = {"session_id": session_id, "transcript_path": transcript}
    if kind == "prompt":
        fields["prompt"] = _as_typed(text_at(payload, "prompt"))
    elif kind == "stop" and (reply := _last_reply(transcript)):
        fields["last_assistant_message"] = reply
    return fields


def _transcript(session_id: str) -> str:
    folder = os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")
    return f"{folder}/session-state/{session_id}/events.jsonl"


def _session_of(agent_id: str) -> str:
    """The session that an agent works in. The first agent has the session's id, and a subagent can start others."""
    if os.path.isfile(_transcript(agent_id)):
        return agent_id
    from glob import glob

    locks = glob("*/inuse.*.lock", root_dir=os.path.dirname(_transcript("")))
    running = (os.path.dirname(lock) for lock in locks)
    mark = f'"agentId":"{agent_id}"'.encode(errors="replace")
    return next((each for each in running if any(records_with(_transcript(each), mark))), agent_id)


def _as_typed(prompt: str) -> str:
    """The prompt without what plan mode puts before it, and as a command if it is one of our skills."""
    if prompt.startswith(_PLANNING):
        prompt = prompt.partition("\n\nMy request: ")[2] or prompt
    skill, _, arguments = prompt.removesuffix("\n</skill-context>").partition("\n\nARGUMENTS: ")
    if skill.startswith(_INVOKED) and _OUR_SKILL in skill:
        name = skill.removeprefix(_INVOKED).partition('"')[0]
        return f"/{name} {arguments}"
    return prompt


def _last_reply(transcript: str) -> str:
    try:
        with map_file(transcript) as records:
            since = max(0, records.rfind(b'"type":"assistant.turn_start"'))  # the reply may not be written yet
            return text_at(record_at(records, records.rfind(b'"type":"assistant.message"', since)), "data", "content")
    except (OSError, ValueError):  # missing or empty
        return ""


def _edits(event: HookEvent) -> list[FileEdit]:
    """Each family of models has its own tools, which come under the same names."""
    if patch := event.field("tool_input") or event.field("tool_input", "input"):
        from moodloop_hook.patches import patch_changes

        return [
            whole_write(event, path, new, old) if action == "Add" else (path, old, new)
            for action, path, old, new in patch_changes(patch)
        ]
    path = event.field("tool_input", "path")
    if event.field("tool_name") == "Write":  # it refuses a file that is there
        return [(path, "", event.field("tool_input", "file_text"))]
    return replacements(event, path, "old_str", "new_str")


ADAPTER = CopilotCliAdapter()
