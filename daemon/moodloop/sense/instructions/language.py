from moodloop.text import language


def languages() -> tuple[language.Language, ...]:
    return language.languages("orders")


def language_of(text: str) -> language.Language:
    return language.languages_of(text, "orders")[0]
