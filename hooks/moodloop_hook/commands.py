"""Answers /mood and /feelings with the `moodloop` commands of the same names."""

from moodloop_hook.events import PERSON, SCHEDULE, HookEvent
from moodloop_hook.hosts import AGENT_VARIABLES, load_adapter
from moodloop_hook.quick_json import Object, parse_object
from moodloop_hook.trace import HookError, note_error

# Tell a command that the hook has checked who sent it, and where.
HOST_VARIABLE = "MOODLOOP_HOST"
MODEL_VARIABLE = "MOODLOOP_HOST_MODEL"
SESSION_VARIABLE = "MOODLOOP_SESSION"
TRANSCRIPT_VARIABLE = "MOODLOOP_TRANSCRIPT"
TYPED_VARIABLE = "MOODLOOP_TYPED"  # "1" if the host has shown that a person typed the command, and else empty
DECIDES_VARIABLE = "MOODLOOP_DECIDES_HERE"  # the same for whether it could show that; only advice depends on it
DECISIONS = ("approve", "reject", "retire", "wrong")  # the subcommands that do nothing without that proof

_SECONDS = {"mood": 60, "feelings": 570}  # inside the host's own limit, past which it would send the prompt on
# What anyone may follow /mood with: these only show things, or turn recording off.
_OPEN_TO_ALL = ("show", "why", "rules", "proposals", "review", "off", "disable-analytics", "help", "--help", "-h")
_HELP = (["--help"], ["-h"])
# The subcommands that end in a person's own text, and how many words come between.
_WORDS_BEFORE_TEXT = {"rule": 0, "rate": 1, "reject": 1}


def command_in(prompt: str) -> list[str]:
    """The words of a prompt such as "/mood why", with any closing text whole, as the last. Empty for any other."""
    if prompt.lstrip()[:1] not in ("/", "$"):
        return []
    text = prompt.encode(errors="replace").decode().replace("\0", "").strip()
    if text.startswith("/mood\n\n/mood"):  # a command file's own prompt, and then what was typed
        text = text.removeprefix("/mood\n\n")
    words = text.split()
    if words[0][1:] not in _SECONDS:
        return []
    if words[0][1:] == "mood" and len(words) > 1 and words[1] in _WORDS_BEFORE_TEXT:
        return text.split(maxsplit=2 + _WORDS_BEFORE_TEXT[words[1]])
    # "$mood is undefined in cart.php" is about a variable.
    return [] if words[0] == "$mood" and len(words) > 3 and " --" not in text else words


def is_open_to_all(words: list[str]) -> bool:
    return words[0][1:] == "mood" and (len(words) == 1 or words[1] in _OPEN_TO_ALL)


def is_decision(words: list[str]) -> bool:
    return words[0][1:] == "mood" and len(words) > 1 and words[1] in ("rule", *DECISIONS)


def is_allowed(words: list[str], sender: str) -> bool:
    if words[0][1:] == "feelings":
        return sender != SCHEDULE  # a script may run `moodloop feelings` too, but a schedule would spend over and over
    return sender == PERSON or is_open_to_all(words) or words[1] == "rule"  # which then only proposes


def objection(words: list[str], sender: str) -> str:
    """What is said of a command that is not a person's: why it is refused, or why it counts for less."""
    command = " ".join([words[0][1:], *words[1:2]])
    source = "a scheduled or queued message" if sender == SCHEDULE else "a session that a program is running"
    if is_allowed(words, sender):
        return f"This `{words[0][0]}{command}` came from {source}."
    return (
        f"Nothing was done: only a person may give `{words[0][0]}{command}`, and this came from {source}. "
        f"Type it into an interactive session yourself, or use `moodloop {command}` in a terminal."
    )


def answer_command(event: HookEvent, words: list[str], *, can_decide: bool) -> str:
    """The command's output. It is never empty and this never raises, or the command would go to the model."""
    try:
        streams = _run(event, _arguments(words), can_decide)
    except (HookError, OSError, ValueError) as error:
        note_error(event.host, error)
        return f"moodloop {words[0][1:]} failed: {error}. Run `moodloop doctor`."
    return "\n".join(stream.decode(errors="replace").strip() for stream in streams).strip() or "Nothing to show."


def proposals_to_ask_about(event: HookEvent, words: list[str]) -> list[Object]:
    """What a typed command puts before the person. If nothing, the command's plain answer says why."""
    arguments = _arguments(words)
    if arguments[:2] != ["mood", "proposals"] and arguments != ["mood", "rule", "--"]:
        return []
    try:
        output, _ = _run(event, [*arguments[:2], "--json", *arguments[2:]], can_decide=True)
    except (HookError, OSError, ValueError):
        return []
    found = (parse_object(b'{"found":' + output + b"}") or {}).get("found", [])
    return found if isinstance(found, list) else [found]


def _arguments(words: list[str]) -> list[str]:
    match [words[0][1:], *words[1:]]:
        case ["mood", "help"]:
            return ["mood", "--help"]
        case ["mood", "review", *rest]:
            return ["mood", "proposals", *rest]
        case ["mood", name, *rest] if name in _WORDS_BEFORE_TEXT and rest not in _HELP:
            return ["mood", name, "--", *rest]  # the text may hold words such as "--force"
    return [words[0][1:], *words[1:]]


def _run(event: HookEvent, arguments: list[str], can_decide: bool) -> tuple[bytes, bytes]:
    from moodloop_hook.processes import library_command, run

    is_proven = can_decide and event.name == load_adapter(event.host).TYPED_EVENT
    where = {
        HOST_VARIABLE: event.host,
        MODEL_VARIABLE: event.field("model"),
        SESSION_VARIABLE: event.session_id,
        TRANSCRIPT_VARIABLE: event.transcript,
        TYPED_VARIABLE: "1" if is_proven else "",  # always set, so that one which the client inherited cannot count
        DECIDES_VARIABLE: "1" if can_decide else "",
    }
    if is_proven:  # a host gives its hooks the variables of its agent's shell, for which the library would refuse
        where |= dict.fromkeys(AGENT_VARIABLES, "")
    command = library_command("moodloop", *arguments)
    return run(command, _SECONDS[arguments[0]], event.cwd, NO_COLOR="1", COLUMNS="70", **where)
