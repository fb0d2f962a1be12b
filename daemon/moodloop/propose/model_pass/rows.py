"""Has a model read the rows of `moodloop score`, as it reads a history. Nothing is stored."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from moodloop.model.ask import SIDE_BY_SIDE, ask
from moodloop.propose.model_pass.answer import ModelAnswer
from moodloop.propose.model_pass.conversation import ShownEntry, message_entry
from moodloop.propose.model_pass.model_input import compose_input
from moodloop.propose.model_pass.review import ModelReviews, ShownDoubt, doubtful, review_request
from moodloop.propose.model_pass.turn_view import view_of
from moodloop.read.turns import Message, Turn
from moodloop.sense.readings import settled
from moodloop.store.config import Config
from moodloop.store.records import Rating, Reading

T = TypeVar("T")
Key = TypeVar("Key")
Result = TypeVar("Result")


def rate_rows(rows: list[tuple[str, str]], config: Config) -> dict[int, Rating | None]:
    """Has a model rate messages, each given with the reply before it. By the row's place; None if neutral."""

    async def rate(batch: list[ShownEntry]) -> dict[int, Rating | None]:
        model_input = compose_input(batch, config.proposals)
        ratings = (await ask(config.message_model, model_input.request, ModelAnswer)).rate(model_input.ratings)
        return {int(model_input.ratings[key].message_id): rating for key, rating in ratings.items()}

    entries = []
    for number, (text, previous) in enumerate(rows):
        message, turn = Message(str(number), text), Turn(session_id=str(number))
        entries.append(message_entry(message, turn, Turn(reply=previous) if previous.strip() else None, ""))
    return _in_batches(rate, ((entry, entry.size) for entry in entries if entry.rating and entry.shown["said"]), config)


def review_rows(rows: Sequence[tuple[Turn, Reading]], config: Config) -> dict[str, Reading]:
    """Has a model review the doubtful ones among these turns. By id, the readings of which it had an opinion."""

    async def review(batch: list[ShownDoubt]) -> dict[str, Reading]:
        shown = {f"t{number}": one for number, one in enumerate(batch, 1)}
        answer = await ask(config.message_model, review_request(shown), ModelReviews)
        return {
            reading.id: settled(replace(reading, opinions=opinions), None)
            for reading, opinions in answer.opinions(shown)
        }

    doubts = filter(None, (doubtful(turn, reading) for turn, reading in rows))
    shown = (ShownDoubt(one.reading, view_of(one.turn, one.doubt)) for one in doubts)
    return _in_batches(review, ((one, one.view.size) for one in shown), config)


def _in_batches(
    call: Callable[[list[T]], Awaitable[dict[Key, Result]]], sized: Iterable[tuple[T, int]], config: Config
) -> dict[Key, Result]:
    """The results of one call for each batch of the items, several calls at a time."""
    batches: list[list[T]] = []
    room = 0
    for item, size in sized:
        if size > room:
            batches.append([])
            room = config.message_model.batch_characters
        batches[-1].append(item)
        room -= size

    async def call_all() -> list[dict[Key, Result]]:
        slots = asyncio.Semaphore(SIDE_BY_SIDE)

        async def call_one(batch: list[T]) -> dict[Key, Result]:
            async with slots:
                return await call(batch)

        return await asyncio.gather(*map(call_one, batches))

    return {key: result for results in asyncio.run(call_all()) for key, result in results.items()}
