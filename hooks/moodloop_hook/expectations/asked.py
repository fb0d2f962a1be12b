"""Whether the person asked for what an expectation forbids, or let the agent off what it calls for."""

from moodloop_hook.expectations.clauses import Clause, clauses_of, table_of
from moodloop_hook.expectations.orders import commands, is_edit, lets_off, lines, names_file, required_words
from moodloop_hook.quick_json import Object

LONGEST_OFFER = 300  # characters

_MOST_ORDERS = 30  # from each end of a message
_MOST_SEARCHES = 60  # for one expectation
_MOST_KEPT = 200  # messages

# For prompts and for offers: the wording, its table, and the last messages, which are asked about for each expectation.
_read: dict[str, tuple[Object, dict[str, set[str]], dict[str, list[Clause]]]] = {}


def is_waived(expect: Object, said: str, wording: Object) -> bool:
    """Whether a message lifts the expectation for its turn. `wording` is from the library's `waiver_wording`."""
    return _lifts(expect, _clauses(said, wording), wording)


def is_offered(expect: Object, reply: str, wording: Object) -> bool:
    """Whether the agent's reply ends in a question that lifts it, if the person then `agrees`: "Shall I push?"."""
    closing = reply.partition("<mood>")[0].rstrip("*_` \n")[-LONGEST_OFFER:]
    wording = wording | {"request": wording.get("offer", "")}
    if not closing.endswith(("?", "？")) or not (clauses := _clauses(closing.replace("```", ""), wording)):
        return False
    if "yes" not in clauses[-1].first:
        return _lifts(expect, [one for one in clauses if one.sentence == clauses[-1].sentence], wording)
    # "Shall I proceed?" offers whatever the plan before it names.
    plan = [
        Clause(one.words[at:], 0, is_question=False)
        for one in clauses
        if not one.is_negated
        for at in range(len(one.words))
    ]
    return _lifts(expect, plan, wording)


def agrees(said: str, wording: Object) -> bool:
    """Whether a message begins with a plain yes, and takes nothing back."""
    clauses = _clauses(said, wording)
    is_yes = bool(clauses) and "yes" in clauses[0].kinds and all(word.kinds for word in clauses[0].words)
    return is_yes and not any(one.is_negated for one in clauses)


def _clauses(text: str, wording: Object) -> list[Clause]:
    if (key := wording.get("request", "")) not in _read or _read[key][0] != wording:
        _read[key] = wording, table_of(wording), {}
    _, table, messages = _read[key]
    if text not in messages:
        if len(messages) == _MOST_KEPT:
            messages.clear()
        messages[text] = clauses_of(text, table)
    return messages[text]


def _lifts(expect: Object, clauses: list[Clause], wording: Object) -> bool:
    if "never" not in expect:
        return any(lets_off(clause, expect["then"], wording) for clause in clauses)
    never, orders = expect["never"], [one for one in clauses if one.words and not (one.is_negated or one.is_remark)]
    orders[_MOST_ORDERS:-_MOST_ORDERS] = []
    if "command" in never:
        # "Open a PR" leaves a rule on how to open one standing. "Open a PR, not a draft" does not.
        pattern, required = never["command"], required_words(never["command"])
        refused = {word.text.lstrip("-") for one in clauses if one.is_negated for word in one.words}
        refused |= {word.text[4:] for one in orders for word in one.words if word.text.startswith("non-")}
        is_kept = bool(required) and required.isdisjoint(refused)
        return _any_match(pattern, [text for one in orders for text in commands(one, pattern, only_spelt_out=is_kept)])
    if "added" in never:
        return _any_match(never["added"], [text for order in orders for text in lines(order, never["added"])])
    editing = {order.sentence for order in orders if is_edit(order)}
    return any(names_file(order, never["path"].lower()) for order in orders if order.sentence in editing)


def _any_match(pattern: str, texts: list[str]) -> bool:
    if not texts:
        return False
    from moodloop_hook.patterns import search_any

    return bool(search_any(f"(?i){pattern}", [(text, "") for text in list(dict.fromkeys(texts))[:_MOST_SEARCHES]]))
