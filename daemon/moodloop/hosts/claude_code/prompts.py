"""Tells what a person typed from all else that Claude Code writes in their role."""

import re

from moodloop.hosts.claude_code.records import Attachment, ClaudeRecord, Sender
from moodloop.read.values import unwrapped
from moodloop_hook.hosts.claude_code import RELAYED

# Older versions mark these by nothing but their first words.
_NOT_A_PROMPT = re.compile(
    rf"<(?:{'|'.join(RELAYED)})\b"
    r"""| <(?: command-name | local-command-\w+ | bash-(?:input|stdout|stderr) | user-prompt-submit-hook
             | user-memory-input | tick | <autonomous-loop )\b
      | (?: Another\ Claude\ session | A\ peer\ session | The\ coordinator | The\ \S{1,80}\ plugin )
        \ sent\ a\ message (?:\ while\ you\ were\ working)? :
      | Activity\ was\ observed\ in\ the\ bound\ conversation | Your\ background\ observer\ \(
      | \[SYSTEM\ NOTIFICATION\ -\ NOT\ USER\ INPUT\]
      | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation
      | Caveat:\ The\ messages\ below | Stop\ hook\ feedback: | Base\ directory\ for\ this\ skill:
      | Unknown\ (?:skill|command|slash\ command):\ \S+$ | Operation\ stopped\ by\ hook | Tool\ loaded\.$
      | \{"task_id":""",
    re.VERBOSE,
)
_PLAN_HANDOVER = "Implement the following plan:"

_HEADLESS_ENTRYPOINTS = ("sdk-cli", "sdk-py", "claude-code-github-action")
_CHAT_ENTRYPOINTS = ("claude-desktop", "claude-vscode")
_CHAT_WORKSPACES = "/conductor/workspaces/"  # a chat front end that is built on the SDK

# People chat through the TypeScript SDK too, so a plugin's background session is known by its folder or its prompt.
_OBSERVER_FOLDER = "/observer-sessions"  # it may inherit the entrypoint of the session that it watches
_PLUGIN_FOLDER = re.compile(r"/\.claude(?:-mem|/(?!worktrees/)[^/]+)(?:/|$)")
_PLUGIN_PROMPT = re.compile(
    r"You are a Claude-Mem|Hello memory agent|<observed_from_primary_session>|Context: This summary will be shown in"
)


def _is_human(origin: Sender | None) -> bool:
    return origin is None or origin.kind == "human"


def is_typed_mid_turn(attachment: Attachment) -> bool:
    return attachment.command_mode == "prompt" and not attachment.is_meta and _is_human(attachment.origin)


def is_prompt(record: ClaudeRecord, text: str) -> bool:
    if not _is_human(record.origin) or record.prompt_source == "system":
        return False
    was_sent = record.prompt_source in ("typed", "sdk") or text.startswith("<command-message>")
    if record.row_source in ("local", "harness", "hook") and not was_sent:
        return False
    return not _NOT_A_PROMPT.match(text) and not (text.startswith("<system-reminder>") and not unwrapped(text))


def typed_part(text: str) -> str:
    words = "" if _NOT_A_PROMPT.match(text) else unwrapped(text)
    return "" if words.startswith(_PLAN_HANDOVER) or _NOT_A_PROMPT.match(words) else words


def is_headless(record: ClaudeRecord) -> bool:
    if record.origin or record.entrypoint in _CHAT_ENTRYPOINTS or _CHAT_WORKSPACES in (record.cwd or ""):
        return False
    return record.prompt_source == "sdk" or record.entrypoint in _HEADLESS_ENTRYPOINTS


def is_a_plugins(record: ClaudeRecord, text: str) -> bool:
    cwd = (record.cwd or "").replace("\\", "/")
    in_its_folder = cwd.endswith(_OBSERVER_FOLDER) or (record.entrypoint == "sdk-ts" and _PLUGIN_FOLDER.search(cwd))
    return bool(in_its_folder or _PLUGIN_PROMPT.match(text))
