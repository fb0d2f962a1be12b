"""The person's own `pi`, with its providers."""

from moodloop.base.config import ModelSettings
from moodloop.model.child import run_child
from moodloop.model.programs import command_line
from moodloop.model.request import Request

_WITHOUT = ("tools", "extensions", "skills", "prompt-templates", "context-files", "session")
# The empty addition keeps the person's APPEND_SYSTEM.md out.
_ONE_SHOT = ("-p", *(f"--no-{part}" for part in _WITHOUT), "--append-system-prompt", "")


def check(settings: ModelSettings) -> list[str]:
    return command_line(settings, "pi")


async def complete(settings: ModelSettings, request: Request) -> str:
    model = ["--model", settings.name] if settings.name else []
    command = [*check(settings), *_ONE_SHOT, *model, "--system-prompt", request.instructions]
    return (await run_child(command, request.material)).answer()
