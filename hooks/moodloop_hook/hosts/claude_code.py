import os
import time

from moodloop_hook.events import PERSON, PROGRAM, SCHEDULE, UNPROVEN, FileEdit, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import map_file, read_text, record_at, records_with
from moodloop_hook.hosts import AGENT_VARIABLES, Adapter, common_answer, event_output, replacements, whole_write
from moodloop_hook.project import project_folders, with_parents
from moodloop_hook.quick_json import Object, dumps, parse_object, read_object, text_at

INSTRUCTION_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
TASK_FIRED = "scheduled_task_fire"  # the subtype of the record that scheduled text leaves when it is sent

# The tags around what other agents and background jobs send, which comes as a prompt too.
RELAYED = (
    *("task-notification", "agent-notification", "bash-notification", "teammate-message", "agent-message"),
    *("cross-session-message", "coordinator-relay"),
)
SCHEDULERS = ("CronCreate", "ScheduleWakeup")

_FOR_PEOPLE = "disable-model-invocation: true"  # in a command's file: neither the model nor a schedule can expand it
_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TOOLS = "|".join(_SHELLS + _EDITORS)
# That a task has fired reaches the transcript about 0.1 s after the hook is called.
_USUAL_LAG_SECONDS = 0.4
_LONGEST_LAG_SECONDS = 3.0
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
# Settings, variables and flags that change which instruction files are read.
_SWITCHES = (
    *("claudeMdExcludes", "instructionFiles", "projectInstructions", '"agent"'),
    *("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"),
    *("--bare", "--safe-mode", "--restricted", "--setting", "--managed-settings", "--agent"),
)
_AGENTS_MD_SWITCHES = ("agents-md", "_USE_BEDROCK", "_USE_VERTEX", "_USE_FOUNDRY")
_AGENTS_MD_SINCE = [2, 1, 358]  # earlier versions read it in some sessions, or in none


class ClaudeCodeAdapter(Adapter):
    EVENTS = (
        ("SessionStart", "start", ""),
        ("UserPromptSubmit", "prompt", ""),
        ("UserPromptExpansion", "command", "mood|feelings"),
        ("SubagentStart", "subagent", ""),
        ("PreToolUse", "call", None),
        ("PostToolUse", "tool", _TOOLS),
        ("PostToolUseFailure", "tool", _TOOLS),
        ("MessageDisplay", "display", ""),
        ("", "status", None),  # the status line's payload names no event
        ("Stop", "stop", ""),
        ("SessionEnd", "end", ""),
    )
    BLOCKING_EVENT = ("PreToolUse", _TOOLS)
    REMINDS_BEFORE_CALL = True
    TYPED_EVENT = "UserPromptExpansion"
    HIDES_TAG = True
    READING_WAIT_SECONDS = 0.0  # the status line picks the reading up
    OWN_VARIABLE = "CLAUDE_CODE_CHILD_SESSION"
    RECORDS_MARKERS = False

    def sender(self, event: HookEvent) -> str:
        from moodloop_hook.commands import command_in, is_open_to_all

        entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
        # The editor extension and the desktop app are attended. A `claude -p` in their agent's shell is not.
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if entrypoint == "sdk-cli" else "1") != "0"
        # A command that the model has scheduled looks like a typed one. Only a typed one goes on to
        # UserPromptExpansion, and only a scheduled one leaves a record, which has to do where that event is not wired.
        if event.kind == "prompt" and (words := command_in(event.text)) and not is_open_to_all(words):
            from_client = entrypoint is not None  # a script that speaks as the host sends no second event
            will_expand = from_client and attended and _is_expansion_wired(words[0][1:])
            if _is_scheduled(event.transcript, words, _USUAL_LAG_SECONDS if from_client and not will_expand else 0):
                return SCHEDULE
            if will_expand:
                return UNPROVEN
        return PERSON if attended else PROGRAM

    def shows_typing(self, event: HookEvent) -> bool:
        # The editor extension and the desktop app send JSON to the client's input, as any program could.
        session = (os.environ.get("CLAUDE_CODE_ENTRYPOINT"), os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"))
        texts = filter(None, map(read_text, _command_files("mood", event.cwd)))
        is_reserved = _is_expansion_wired("mood") and all(_FOR_PEOPLE in text for text in texts)
        return session == ("cli", "1") and is_reserved and not _is_under_agent()

    def needs_install_to_decide(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli" and not _is_expansion_wired("mood")

    def is_typed(self, event: HookEvent) -> bool:
        text = event.text.strip()
        if any(f"<{tag}" in text for tag in RELAYED):
            return False
        records = records_with(event.transcript, *(word.encode() for word in (TASK_FIRED, *SCHEDULERS)))
        scheduled = (each for record in records for each in (text_at(record, "prompt"), *_texts_scheduled_in(record)))
        return text not in map(str.strip, scheduled)

    def kind_of(self, payload: Object) -> str | None:
        # Copilot CLI runs the hooks in a project's .claude folder too, and sets this for its hooks alone.
        return None if "COPILOT_PROJECT_DIR" in os.environ else super().kind_of(payload)

    def is_ours(self, sign: str, command: str, cwd: str) -> bool:
        """False if the person or the project has a command or a skill of that name."""
        return sign == "/" and not any(map(_is_foreign, _command_files(command, cwd)))

    def read_call(self, event: HookEvent) -> ToolCall:
        tool = event.field("tool_name")
        if tool in _EDITORS and event.name != "PostToolUseFailure":
            return ToolCall(edits=_edits(event, tool))
        if tool not in _SHELLS:
            return ToolCall()
        command = event.field("tool_input", "command")
        call = ToolCall(command, cwd="" if event.kind == "call" else _folder_before(command, event.cwd))
        if event.name == "PostToolUse":
            call.output = "\n".join(event.field("tool_response", stream) for stream in ("stdout", "stderr"))
            call.ok = None if event.field("tool_response", "backgroundTaskId") else True
        elif event.name == "PostToolUseFailure" and not event.payload.get("is_interrupt"):
            call.output, call.ok = event.field("error"), False
        return call

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        if event.kind == "status":
            return answer.coloured_footer()
        if answer.display is not None:
            return event_output(event, displayContent=answer.display)
        if answer.reply:
            return {"decision": "block", "reason": answer.reply, **event_output(event, suppressOriginalPrompt=True)}
        return common_answer(event, answer, answer.notice)

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        # `/branch` marks every record that it copies. After `--fork-session`, only the replies name their session.
        parent = ""
        for record in records_with(transcript, b'"forkedFrom"', b'"requestSessionId"'):
            owner = text_at(record, "forkedFrom", "sessionId") or text_at(record, "requestSessionId")
            if owner == session_id:
                return parent, text_at(record, "timestamp")
            parent = owner or parent
        return parent, ""

    def recorded_instructions(self, event: HookEvent) -> str | None:
        if event.kind == "start":
            return None  # it reads the files after its start hooks, and records them with the request that follows
        with map_file(event.transcript) as transcript:
            if event.kind == "subagent" and event.field("agent_type") != "general-purpose":
                return ""  # Explore, Plan and people's own agents may go without the files
            since = max(0, transcript.rfind(b'"subtype":"compact_boundary"'))
            texts, end = [], len(transcript)
            while (end := transcript.rfind(b'"attachment":{"type":"instructions"', since, end)) >= 0:
                files = record_at(transcript, end).get("attachment", {}).get("files") or ()
                texts += [text_at(file, "content") for file in files]
            return "\n".join(texts) if texts or transcript.find(b'"type":"assistant"', since) >= 0 else None

    def expected_instructions(self, cwd: str) -> list[str]:
        from moodloop_hook.exported import files_in, settings_text, with_imports

        start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)  # `cwd` follows the agent's shell
        own, folders = os.path.realpath(_config_folder()), project_folders(start)
        places = [own, *(f"{folder}/.claude" for folder in folders), *_MANAGED]
        places += [f"{folder}/managed-settings.d" for folder in _MANAGED]
        settings = settings_text(files_in(places, ".json", "settings"))
        for spelling in ("--setting-sources=", "--setting-sources "):  # editors name all three
            settings = settings.replace(f"{spelling}user,project,local", "")
        if any(switch in settings for switch in _SWITCHES):
            return []
        names = [*INSTRUCTION_FILES, ".claude/rules/moodloop.md"]
        is_off = _is_too_old_for_agents_md() or any(switch in settings for switch in _AGENTS_MD_SWITCHES)
        if not (is_off or any(map(os.path.lexists, agents_md_rivals(start, own)))):
            names.append("AGENTS.md")
        # An import from outside the folder in which it started needs the person's consent.
        return [text for folder in folders for name in names for text in with_imports(f"{folder}/{name}", start)]


def agents_md_rivals(folder: str, own_folder: str) -> set[str]:
    """The paths at which a file stops AGENTS.md from being read. The person's own, in `own_folder`, does not."""
    return {f"{above}/{name}" for above in with_parents(folder) for name in INSTRUCTION_FILES} - {
        f"{own_folder}/CLAUDE.md"
    }


def _folder_before(command: str, cwd: str) -> str:
    """The folder in which a command began, or "" for `cwd`. After `cd sub`, the result is reported from `sub`."""
    for rest in reversed(command.split("cd ")[1:]):
        target = os.path.normpath(rest.partition("\n")[0].partition("&")[0].partition(";")[0].strip(" '\""))
        if cwd.endswith(f"/{target}") and not os.path.isdir(f"{cwd}/{target}"):
            return cwd.removesuffix(f"/{target}") or "/"
    return ""


def _edits(event: HookEvent, tool: str) -> list[FileEdit]:
    if tool == "NotebookEdit":
        return [_cell_edit(event)]
    path = event.field("tool_input", "file_path")
    if tool != "Write":
        return replacements(event, path)
    was_there = event.field("tool_response", "type") == "update"
    old = event.field("tool_response", "originalFile") or (None if was_there else "")
    return [whole_write(event, path, event.field("tool_input", "content"), old)]


def _cell_edit(event: HookEvent) -> FileEdit:
    path, new, mode, name = (
        event.field("tool_input", key) for key in ("notebook_path", "new_source", "edit_mode", "cell_id")
    )
    if mode in ("insert", "delete"):
        return path, "", new if mode == "insert" else ""
    if event.kind != "call":
        return path, event.field("tool_response", "old_source"), new
    return path, _cell_source(read_text(os.path.join(event.cwd, path)), name, unknown=new), new


def _cell_source(notebook: str, name: str, unknown: str) -> str:
    """The text of a notebook's cell, which is named by its id or as "cell-NUMBER"."""
    cells = (parse_object(notebook.encode(errors="replace")) or {}).get("cells")
    for number, cell in enumerate(cells if isinstance(cells, list) else ()):
        if isinstance(cell, dict) and name in (cell.get("id"), f"cell-{number}"):
            source = cell.get("source")
            return "".join(map(str, source)) if isinstance(source, list) else text_at(source)
    return unknown


def _is_scheduled(transcript: str, words: list[str], patience: float) -> bool:
    """Whether a task with this command has fired more often than it has been objected to."""
    from moodloop_hook.commands import command_in, objection

    started, refused = time.monotonic(), objection(words, SCHEDULE)
    while True:
        unanswered = 0
        for record in records_with(transcript, words[0].encode()):
            if text_at(record, "subtype") == TASK_FIRED:
                unanswered += command_in(text_at(record, "prompt"))[:2] == words[:2]
            elif text_at(record, "type") == "system" and refused in text_at(record, "content"):
                unanswered = max(0, unanswered - 1)
            elif any(command_in(text)[:2] == words[:2] for text in _texts_scheduled_in(record)):
                patience = _LONGEST_LAG_SECONDS
        if unanswered or time.monotonic() - started >= patience:
            return unanswered > 0
        time.sleep(0.1)


def _texts_scheduled_in(record: Object) -> list[str]:
    """The `prompt` of each tool call, which is where tools such as CronCreate take the text to send."""
    blocks = record["message"].get("content") if text_at(record, "message", "role") == "assistant" else None
    return [text_at(block, "input", "prompt") for block in blocks] if isinstance(blocks, list) else []


def _is_expansion_wired(command: str) -> bool:
    """Whether a typed command leads to a UserPromptExpansion event. The first release did not subscribe to it."""
    hooks = read_object(f"{_config_folder()}/settings.json").get("hooks")
    subscribed = isinstance(hooks, dict) and "moodloop_hook" in dumps(hooks.get("UserPromptExpansion"))
    return subscribed and _FOR_PEOPLE in read_text(f"{_config_folder()}/commands/{command}.md")


def _is_under_agent() -> bool:
    """Whether an agent's shell ran the hook, or started its client on a terminal, where it calls itself attended."""
    from moodloop_hook.processes import variables_at_start

    inherited = variables_at_start(os.environ.get("CLAUDE_PID", ""))
    is_shell = os.environ.get("AI_AGENT", "").endswith("_agent")  # a hook's ends in "_harness"
    return is_shell or not inherited.isdisjoint(AGENT_VARIABLES)


def _command_files(command: str, cwd: str) -> list[str]:
    names = (f"commands/{command}.md", f"skills/{command}/SKILL.md")
    return [f"{folder}/{name}" for folder in (_config_folder(), os.path.join(cwd, ".claude")) for name in names]


def _is_too_old_for_agents_md() -> bool:
    name, _, rest = os.environ.get("AI_AGENT", "").partition("_")  # such as claude-code_2-1-358_harness
    return name == "claude-code" and [*map(int, rest.partition("_")[0].split("-"))] < _AGENTS_MD_SINCE


def _is_foreign(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and "moodloop" not in read_text(path)


def _config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


ADAPTER = ClaudeCodeAdapter()
