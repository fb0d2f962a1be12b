"""The Anthropic API."""

from functools import partial

from anthropic import AsyncAnthropic, BadRequestError

from moodloop.backends import api
from moodloop.backends.contract import ModelError, Request
from moodloop.store.config import ModelSettings

_MAX_TOKENS = 16_000


def check(settings: ModelSettings) -> api.Endpoint:
    return api.endpoint(settings, "ANTHROPIC_API_KEY")


async def complete(settings: ModelSettings, request: Request) -> str:
    server = check(settings)
    # This API refuses a schema that limits the length of a list.
    lists = {name: {"type": "array", "items": field["items"]} for name, field in request.schema["properties"].items()}
    schema = request.schema | {"properties": lists}
    with api.as_model_error(server):
        client = AsyncAnthropic(base_url=server.url, api_key=server.key, max_retries=api.RETRIES, timeout=None)
        create = partial(
            client.messages.create,
            model=server.model,
            max_tokens=_MAX_TOKENS,
            system=request.instructions,
            messages=[{"role": "user", "content": request.material}],
        )
        async with client:
            try:
                message = await create(output_config={"format": {"type": "json_schema", "schema": schema}})
            except BadRequestError:  # older models cannot enforce a schema, and the instructions hold it too
                message = await create()
        if getattr(message, "content", None) is None:
            raise ValueError("the reply is not a message of the Anthropic API")
        answer = "".join(block.text for block in message.content if block.type == "text")
    if message.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise ModelError(api.CUT_SHORT)
    return answer
