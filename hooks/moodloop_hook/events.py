"""The host-neutral shapes of what a host reports and of what the hook has to say."""

import os

from moodloop_hook.quick_json import Object, text_at

# Who sent a prompt. Only PERSON may change anything: a guard rail, which closes the ordinary routes by which an
# agent can put words in a prompt, and not a security boundary.
PERSON = "person"
SCRIPT = "script"  # a headless run that the transcript may not show as one, so the hook marks its turns
PROGRAM = "program"  # whatever else drives the client: a script, an agent, or a chat front end
SCHEDULE = "schedule"  # text that was put into a session to be sent later
UNPROVEN = "unproven"  # the host sends a second event for it if a person typed it

_SIGNS_OF_WRITING = (">", "sed ", "perl ", "tee ", "patch", "apply", "rm ", "mv ", "cp ", "rite", "open(", "unlink ")

# What the runners of git hooks print. Git's own lines never begin with "$ " or "> ", as an echoed task does.
_SIGNS_OF_GIT_HOOK = ("husky - ", "lefthook v", "lint-staged", "[STARTED] ", "...Passed", "...Failed", "\n$ ", "\n> ")

FileEdit = tuple[str, str, str]  # a path, the text that is replaced as far as it is known, and the new text


class HookEvent:
    """One call from a host.

    Its `kind` is "start", "prompt", "subagent", "call" (before a tool runs), "tool", "stop" or "end", and for the
    hosts that have them "command" (a typed /mood), "display" (streamed text), "status" (a status line is drawn) or
    "load" (an extension starts).
    """

    def __init__(self, host: str, kind: str, payload: Object) -> None:
        self.host = host
        self.kind = kind
        self.payload = payload
        self.name = self.field("hook_event_name")
        self.session_id = self.field("session_id")
        self.agent_id = self.field("agent_id")  # set in a subagent
        self.turn_id = self.field("prompt_id") or self.field("turn_id")
        transcript = self.field("transcript_path")
        self.transcript = transcript and _absolute(transcript)
        self.cwd = _absolute(self.field("cwd"))
        self.text = self.field("prompt") or self.field("delta")

    def field(self, *keys: str) -> str:
        return text_at(self.payload, *keys)


def _absolute(path: str) -> str:
    # The worker runs in another folder, and a relative path names no project.
    try:
        return path if path.startswith("/") else os.path.abspath(os.path.expanduser(path))
    except FileNotFoundError:  # the current folder has been deleted
        return "/"


class ToolCall:
    """A tool call that runs a command or changes files."""

    def __init__(
        self,
        command: str = "",
        output: str | None = None,
        ok: bool | None = None,
        *,
        edits: list[FileEdit] | None = None,
        cwd: str = "",
    ) -> None:
        self.command = command
        self.cwd = cwd  # its own folder, if it has one: absolute, or relative to the session's
        self.edits = [edit for edit in edits or () if edit[0]]
        self._files: list[str] | None = None
        self.output = output  # None until the command has run
        self.ok = ok  # None where the host does not say

    @property
    def files(self) -> list[str]:
        """The files that it edits, also through the shell: absolute, or relative to the session's folder."""
        if self._files is None:
            self._files = [os.path.join(self.cwd, path) for path, _, _ in self.edits]
            if _may_write(self.command):
                from moodloop_hook.expectations.acts import acts_of

                self._files += [act.path for act in acts_of(self, "") if act.path and not act.is_incidental]
        return self._files

    @property
    def ran_git_hook(self) -> bool:
        """Whether it commits or pushes, and its output shows that a git hook ran checks."""
        is_git = "git " in self.command and ("commit" in self.command or "push" in self.command)
        return is_git and any(sign in f"\n{self.output}" for sign in _SIGNS_OF_GIT_HOOK)


def _may_write(line: str) -> bool:
    for harmless in (">&", ">/dev/null", "> /dev/null", "sed -n"):
        line = line.replace(harmless, "")
    return any(sign in line for sign in _SIGNS_OF_WRITING)


class HookAnswer:
    """What the hook has to say. Each host shows the parts that it can."""

    def __init__(self, *, context: str = "", notice: str = "", reply: str = "", display: str | None = None) -> None:
        self.context = context  # for the model
        self.notice = notice  # for the person
        self.reply = reply  # for the person, in place of sending their prompt
        self.proposals: list[Object] = []  # in place of a reply, for a host that can ask about them in a dialog
        self.footer = ""
        self.warning = ""  # the reason for the "!" in the footer, which ends with it, or in the label
        self.display = display  # what to show in place of a piece of the model's reply
        self.denial = ""  # for the model, in place of running its call
        self.send_back = ""  # for the model, in place of ending its turn
        self.blocks = False  # whether a rule may block in this turn, for a host that asks only then
        self.compares = False  # whether a rule looks at the lines that a write adds, for a host that must find them
        self.labels: dict[str, str] = {}  # by the host's id for a reply

    def coloured_footer(self) -> str:
        """The footer for a status line, with its warning in yellow."""
        if not self.warning or os.environ.get("NO_COLOR"):
            return self.footer
        return f"{self.footer.removesuffix(self.warning)}\x1b[33m{self.warning}\x1b[39m"

    def notice_with_labels(self) -> str:
        """Both as one text, for a host with no place for a label but the conversation."""
        return lines(self.notice, *(f"{label} {self.warning}".strip() for label in self.labels.values()))


def lines(*texts: str) -> str:
    return "\n".join(text for text in texts if text)
