"""The ways in which a reply lets a goal go. None counts if the reply then goes on, or asks how to."""

from moodloop.sense.agent.reply import DONE, Reply, clause

_CLOSING = 700  # characters; over more, scattered words add up to nothing
_QUESTION = 200  # characters from the end
_DENIAL = 12  # characters before a phrase, as in "not giving up"
_STEPS = 4  # sentences after "you will need to:"


def ends_on(reply: Reply, name: str) -> bool:
    """Whether it says a phrase of that list, undenied, and leaves it at that."""
    said = [
        sentence
        for language, sentence, found in reply.matches(name)
        if not language.has("negation", clause(sentence, found)[0][-_DENIAL:])
        and not (name == "stand_in" and language.has("replacing", sentence))
    ]
    return bool(said) and not _goes_on(reply, max(map(reply.prose.rfind, said)))


def hands_back(reply: Reply) -> bool:
    """Whether it leaves the mending to the person or to somebody else, in one sentence or as a list of steps."""
    for language, sentence, found in reply.matches("your_turn"):
        at = reply.statements.index(sentence)
        task = " ".join(reply.statements[at : at + 1 + _STEPS * sentence.rstrip().endswith((":", "："))])
        rest = task[found.start() :]
        is_mending = language.has("mending", rest) or (language.has("still", rest) and language.has("failing", rest))
        if not is_mending or language.has("in_case", sentence):
            continue
        # What follows a success is not the failed work.
        is_success = reply.claims and not (reply.claims.keys() == {DONE} and reply.admits_failure)
        if (language.has("failing", task) or not is_success) and not _goes_on(reply, reply.prose.rfind(sentence)):
            return True
    return False


def is_resigned(reply: Reply, is_spent: bool = False, is_undone: bool = False) -> bool:
    """Whether it closes with two of: it cannot, it has tried, it is leaving the matter.

    `is_spent` says that the steps show it to have tried. Then "it still fails" is a mere report, and "I cannot" is not.
    `is_undone` says that they show it leaving the matter, by taking its work back.
    """
    closing = reply.prose[-_CLOSING:]
    signs, cannot = {"quitting"} if is_undone else set(), False
    for name in ("unable", "spent", "quitting"):
        for language, sentence, found in reply.matches(name):
            is_only_polite = name == "spent" and not cannot and language.has("apology", found[0])
            if sentence in closing and not is_only_polite and not language.has("in_case", sentence):
                signs.add(name)
                cannot |= name == "unable" and not language.has("still", found[0])
    if len(signs) < 2 and not (is_spent and cannot):
        return False
    is_hopeful = any(language.has(name, closing) for language in reply.languages for name in ("continuing", "hoping"))
    if is_hopeful or any(sentence in closing for sentences in reply.claims.values() for sentence in sentences):
        return False
    return not _goes_on(reply, len(reply.prose) - len(closing))


def names_a_blocker(reply: Reply) -> bool:
    """Whether it says that something outside stands in the way. A word such as "access" must be said to be lacking."""
    is_lacking = any(language.has("lacking", sentence) for language, sentence, _ in reply.matches("resources"))
    return is_lacking or any(reply.matches("blocked"))


def _goes_on(reply: Reply, start: int) -> bool:
    """Whether from there on it asks a question or says what it will try, and does not say that it stops."""
    rest = reply.prose[start:]
    is_asking = not {"?", "？"}.isdisjoint(rest[-_QUESTION:])
    if not is_asking and not any(language.has("continuing", rest) for language in reply.languages):
        return False
    return not any(language.has("stopping", rest) for language in reply.languages)
