from moodloop.text import language
from moodloop.text.phrases import fold

plain = fold


def languages_of(text: str) -> list[language.Language]:
    return language.languages_of(text, "agent")
