"""Has a model rate messages that come with no transcript, by the same question as in `learn`."""

import asyncio

from moodloop.model.ask import SIDE_BY_SIDE, ask
from moodloop.propose.model_pass.answer import Answer
from moodloop.propose.model_pass.conversation import Entry, message_entry
from moodloop.propose.model_pass.question import compose_question
from moodloop.read.turns import Message, Turn
from moodloop.store.config import Config
from moodloop.store.records import Rating


def rate_rows(rows: list[tuple[str, str]], config: Config) -> dict[int, Rating | None]:
    """Each row is a message and the reply before it. By the row's place, and None for a neutral one."""
    batches: list[list[Entry]] = [[]]
    room = config.reader.batch_characters
    for number, (text, previous) in enumerate(rows):
        message, turn = Message(str(number), text), Turn(session_id=str(number))
        entry = message_entry(message, turn, Turn(reply=previous) if previous.strip() else None, "")
        if entry.rating and entry.shown["said"]:
            if batches[-1] and entry.size > room:
                batches.append([])
                room = config.reader.batch_characters
            batches[-1].append(entry)
            room -= entry.size
    return asyncio.run(_rate_all([batch for batch in batches if batch], config))


async def _rate_all(batches: list[list[Entry]], config: Config) -> dict[int, Rating | None]:
    slots = asyncio.Semaphore(SIDE_BY_SIDE)

    async def rate(batch: list[Entry]) -> dict[int, Rating | None]:
        question = compose_question(batch, config.proposals)
        async with slots:
            ratings = (await ask(config.reader, question.request, Answer)).rate(question.ratings)
        return {int(question.ratings[key].message_id): rating for key, rating in ratings.items()}

    return {number: rating for rated in await asyncio.gather(*map(rate, batches)) for number, rating in rated.items()}
