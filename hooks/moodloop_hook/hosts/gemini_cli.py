import os

from moodloop_hook.delivery import SEND_BACK
from moodloop_hook.events import PERSON, SCRIPT, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import first_record, map_file, read_text, record_at, records_with
from moodloop_hook.hosts import Adapter, common_answer, event_output, replacements, whole_write
from moodloop_hook.project import checkout_of, project_folders
from moodloop_hook.quick_json import Object, parse_object, text_at

# Gemini CLI escapes both signs in all context from a hook, and a model would copy the escapes into code.
_ESCAPES = "In the text above, read &lt; as the less-than sign and &gt; as the greater-than sign, and write them so."
_TOOLS = "run_shell_command|replace|write_file"
_IMPORTED = "Imported session from "
_COPYING_SECONDS = 2


class GeminiCliAdapter(Adapter):
    EVENTS = (
        ("SessionStart", "start", ""),
        ("BeforeAgent", "prompt", ""),
        ("BeforeTool", "subagent", "invoke_agent"),
        ("AfterTool", "tool", _TOOLS),
        ("AfterAgent", "stop", ""),
        ("SessionEnd", "end", ""),
    )
    BLOCKING_EVENT = ("BeforeTool", _TOOLS)
    # Context from SessionStart is lost after /clear, and a headless resume drops the person's prompt along with it.
    CONTEXT_FROM = "prompt"
    # PreCompress fires before every request, whether or not anything is then compressed.
    LOST_CONTEXT_MARKS = (b"<state_snapshot>", b'"$rewindTo"')

    def sender(self, event: HookEvent) -> str:
        # Neither the payload nor the transcript shows a headless run, so this decides as Gemini CLI does.
        if event.kind == "start" or "GEMINI_SESSION_ID" not in os.environ:  # nothing is sent yet, or by no client
            return PERSON
        from moodloop_hook.processes import client_process

        words, on_terminal = client_process()
        for option in (word.partition("=")[0] for word in words if word.startswith("-")):
            letters = "" if option.startswith("--") else option
            if option in ("--acp", "--experimental-acp", "--prompt-interactive", "-i"):  # the first two are an editor's
                return PERSON
            if option == "--prompt" or "p" in letters:
                return SCRIPT
        return PERSON if on_terminal else SCRIPT

    def is_typed(self, event: HookEvent) -> bool:
        # A command comes as the text that it expands to. Only the log shows that its name was typed instead.
        log = _typed(os.path.dirname(event.transcript))
        own = [each for each in log if text_at(each, "sessionId") == event.session_id]
        last = text_at(own[-1], "message") if own else ""
        return not last.startswith("/") or last.strip() == event.text.strip()

    def kind_of(self, payload: Object) -> str | None:
        kind = super().kind_of(payload)
        if kind == "prompt" and text_at(payload, "prompt").startswith(SEND_BACK):
            return None  # the text that sent a turn back comes round as a prompt, but begins no new turn
        return "call" if kind == "subagent" and text_at(payload, "tool_name") in _TOOLS.split("|") else kind

    def read_call(self, event: HookEvent) -> ToolCall:
        tool, path = event.field("tool_name"), event.field("tool_input", "file_path")
        if tool in ("replace", "write_file") and event.field("tool_response", "error", "message"):
            return ToolCall()
        if tool == "replace":
            return ToolCall(edits=replacements(event, path))
        if tool == "write_file":
            old = event.field("tool_response", "returnDisplay", "originalContent")
            return ToolCall(edits=[whole_write(event, path, event.field("tool_input", "content"), old)])
        if tool != "run_shell_command":
            return ToolCall()
        command, folder = event.field("tool_input", "command"), event.field("tool_input", "dir_path")
        if event.kind == "call":
            return ToolCall(command, cwd=folder)
        result = event.field("tool_response", "llmContent")
        output = result.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
        _, reported, status = result.rpartition("\nExit Code: ")  # the only sign of failure
        return ToolCall(command, output, ok=not reported or status.startswith("0"), cwd=folder)

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        if answer.reply:  # "continue": false reads better on the screen, but sends the text with the next prompt
            return {"decision": "deny", "reason": f"moodloop answered.\n{answer.reply}"}
        if event.kind == "subagent":  # no event carries context to one, but its task can be added to
            task = event.field("tool_input", "prompt")
            if not (answer.context and task and event.field("tool_name") == "invoke_agent"):
                return {}
            arguments = event.payload["tool_input"] | {"prompt": f"{task}\n\n{answer.context}"}
            return event_output(event, tool_input=arguments)  # they replace the model's
        if reason := answer.denial or answer.send_back:
            return {"decision": "deny", "reason": reason} | common_answer(event, HookAnswer(), answer.notice)
        escaped = "<" in answer.context or ">" in answer.context
        context = f"{answer.context}\n\n{_ESCAPES}" if escaped else answer.context
        return common_answer(event, HookAnswer(context=context), answer.notice_with_labels())

    def handler(self, kind: str, command: str, seconds: int) -> Object:
        return {"name": "moodloop", **super().handler(kind, command, seconds * 1000)}  # it counts milliseconds

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        # `/chat resume TAG` and `--session-file` copy a conversation, and neither keeps the id of its session.
        with open(transcript, "rb") as file:
            lines = file.readlines()
        # Loading a checkpoint replaces the history. Only the log of what was typed tells it from a compression.
        stamps = (parse_object(lines[at - 1]) for at, line in enumerate(lines) if b'"removeIds"' in line)
        replaced = [when for stamp in stamps if (when := text_at(stamp, "$set", "lastUpdated"))]
        chats = os.path.dirname(transcript)
        for tag, when in reversed(_checkpoints_loaded(chats, replaced)):
            if parent := _saver_of(chats, tag, when):
                return parent, when
        opening = parse_object(b"".join(lines[1:2]))
        source = text_at(opening, "content").partition(_IMPORTED)[2] if text_at(opening, "type") == "info" else ""
        if os.path.isfile(source):
            return text_at(first_record(source), "sessionId"), text_at(opening, "timestamp")
        return "", ""

    def recorded_instructions(self, event: HookEvent) -> str | None:
        with map_file(event.transcript) as transcript:  # the files come in an opening message, which a resume replaces
            if (at := transcript.rfind(b'{"text":"<session_context>')) < 0:
                return None
            record = record_at(transcript, at)
        messages = record.get("$set", {}).get("messages") or [record]
        texts = [text_at(part, "text") for message in messages for part in message.get("content") or ()]
        return "\n".join(text for text in texts if text.startswith("<session_context>"))

    def expected_instructions(self, cwd: str) -> list[str]:
        from moodloop_hook.exported import settings_text, with_imports

        if '"context"' in settings_text(_settings_files(project_folders(cwd))):
            return []
        top = checkout_of(cwd) or os.path.realpath(cwd)
        return with_imports(f"{top}/GEMINI.md", top)

    def may_load_other_files(self, folders: list[str]) -> bool:
        return any('"fileName"' in read_text(file) for file in _settings_files(folders))


def _settings_files(folders: list[str]) -> list[str]:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return [f"{folder}/.gemini/settings.json" for folder in (home, *folders)]


def _typed(chats: str) -> list[Object]:
    """The client's log of what was typed in its terminal, in every session of the project."""
    log = os.path.join(chats, "../logs.json")
    if not os.path.isfile(log):
        return []
    with open(log, "rb") as file:
        return (parse_object(b'{"entries":' + file.read() + b"}") or {}).get("entries") or []


def _checkpoints_loaded(chats: str, times: list[str]) -> list[tuple[str, str]]:
    """The tag and the time of each load that was typed just before one of these times."""
    if not times:
        return []
    from datetime import datetime

    loaded = []
    for entry in _typed(chats):
        match text_at(entry, "message").split(maxsplit=2):
            case ["/chat" | "/resume", "resume" | "load", tag]:
                typed = datetime.fromisoformat(text_at(entry, "timestamp"))
                gaps = ((datetime.fromisoformat(when) - typed).total_seconds() for when in times)
                if any(0 <= gap < _COPYING_SECONDS for gap in gaps):
                    loaded.append((tag.strip(), entry["timestamp"]))
    return loaded


def _saver_of(chats: str, tag: str, before: str) -> str:
    """The session that last saved a checkpoint under this tag."""
    saves = [("", "")]
    for path in (entry.path for entry in os.scandir(chats)):
        notes = records_with(path, b"checkpoint saved with tag")
        times = (text_at(note, "timestamp") for note in notes if text_at(note, "content").endswith(f"tag: {tag}."))
        saves += [(when, text_at(first_record(path), "sessionId")) for when in times if when <= before]
    return max(saves)[1]


ADAPTER = GeminiCliAdapter()
