"""Any server with OpenAI's chat completions: OpenAI, Ollama, llama.cpp and others."""

from functools import partial

import openai

from moodloop.backends import api
from moodloop.backends.contract import ModelError, Request
from moodloop.store.config import ModelSettings


def check(settings: ModelSettings) -> api.Endpoint:
    return api.endpoint(settings, "OPENAI_API_KEY")


async def complete(settings: ModelSettings, request: Request) -> str:
    server = check(settings)
    with api.as_model_error(server):
        client = openai.AsyncOpenAI(base_url=server.url, api_key=server.key, max_retries=api.RETRIES, timeout=None)
        create = partial(
            client.chat.completions.create,
            model=server.model,
            messages=[
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": request.material},
            ],
        )
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        async with client:
            try:
                completion = await create(response_format={"type": "json_schema", "json_schema": schema})
            except openai.BadRequestError:  # not every server can enforce a schema, and the instructions hold it too
                completion = await create()
        if not getattr(completion, "choices", None):
            raise ValueError("the reply is not a chat completion; base_url usually ends in /v1")
        choice = completion.choices[0]
        answer = str(choice.message.content or choice.message.refusal or "")
    if choice.finish_reason == "length":
        raise ModelError(api.CUT_SHORT)
    return answer
