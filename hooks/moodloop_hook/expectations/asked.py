"""Whether the person asked for what an expectation forbids, or let the agent off what it calls for."""

from moodloop_hook.quick_json import Object
from moodloop_hook.triggers import matches_command


def is_waived(expect: Object, said: str, wording: Object) -> bool:
    """Whether a message lifts the expectation for its turn. `wording` is from the library's `waiver_wording`."""
    words = said.replace("`", "").split()
    if not (pattern := expect.get("never", {}).get("command")) or set(wording["negation"]) & set(said.lower().split()):
        return False
    return any(matches_command(pattern, " ".join(words[at:])) for at in range(len(words)))
