"""The person's own `codex`, with its login. It cannot drop every tool, so it also runs read-only."""

import json
import tempfile

from moodloop.base.config import ModelSettings
from moodloop.model.child import run_child
from moodloop.model.programs import command_line
from moodloop.model.request import Request

_ONE_SHOT = ("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--color", "never")
_FEATURES = (
    "hooks",
    "shell_tool",
    "unified_exec",
    "multi_agent",
    "apps",
    "plugins",
    "goals",
    "view_image",
    "sleep_tool",
    "image_generation",
)
# As settings, because --disable refuses a feature that the installed version does not know.
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES),
    "agents.enabled=false",
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    "notify=[]",
)


def check(settings: ModelSettings) -> list[str]:
    return command_line(settings, "codex")


async def complete(settings: ModelSettings, request: Request) -> str:
    model = [f"--model={settings.name}"] if settings.name else []
    overrides = [f"--config={setting}" for setting in _SETTINGS]
    with tempfile.NamedTemporaryFile("w", prefix="moodloop-", suffix=".json") as schema:
        json.dump(request.schema, schema)
        schema.flush()
        command = [*check(settings), *_ONE_SHOT, *overrides, *model, "--output-schema", schema.name, "-"]
        return (await run_child(command, request.text)).answer()
