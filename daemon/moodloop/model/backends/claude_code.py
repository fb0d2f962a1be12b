"""The person's own `claude`, with its login."""

from pydantic import BaseModel, ValidationError

from moodloop.base.config import ModelSettings
from moodloop.base.redact import clip
from moodloop.model.child import run_child
from moodloop.model.programs import command_line
from moodloop.model.request import ModelError, Request

# --safe-mode drops hooks and rule files but, unlike --bare, keeps a subscription's login.
# --json-schema is left out because it works by giving the model a tool.
_ONE_SHOT = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json")


class _Result(BaseModel):
    is_error: bool
    result: str = ""
    subtype: str = ""


def check(settings: ModelSettings) -> list[str]:
    return command_line(settings, "claude")


async def complete(settings: ModelSettings, request: Request) -> str:
    model = [f"--model={settings.name}"] if settings.name else []
    command = [*check(settings), *_ONE_SHOT, *model, f"--system-prompt={request.instructions}"]
    done = await run_child(command, request.material)
    try:
        outcome = _Result.model_validate_json(done.stdout)
    except ValidationError:
        return done.answer()
    if outcome.is_error:
        raise ModelError(f"claude: {clip(outcome.result or outcome.subtype, 300)}")
    return outcome.result
