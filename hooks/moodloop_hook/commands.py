"""Answers /mood and /feelings with the `moodloop` commands of the same names."""

from moodloop_hook.events import PERSON, SCHEDULE, HookEvent
from moodloop_hook.trace import HookError, note_error

# Tell a command that the hook has checked who sent it, and where.
HOST_VARIABLE = "MOODLOOP_HOST"
MODEL_VARIABLE = "MOODLOOP_HOST_MODEL"
SESSION_VARIABLE = "MOODLOOP_SESSION"
TRANSCRIPT_VARIABLE = "MOODLOOP_TRANSCRIPT"

_SECONDS = {"mood": 60, "feelings": 570}  # inside the host's own limit, past which it would send the prompt on
_LONGEST = 4000
# What anyone may follow /mood with: these only show things, or turn recording off.
_OPEN_TO_ALL = ("show", "why", "proposals", "off", "disable-analytics", "help", "--help", "-h")


def command_in(prompt: str) -> list[str]:
    """The words of a prompt such as "/mood why". Empty for any other."""
    words = prompt[:_LONGEST].encode(errors="replace").decode().replace("\0", "").split()
    if not words or words[0][1:] not in _SECONDS:
        return []
    # "$mood is undefined in cart.php" is about a variable.
    if words[0] == "$mood" and len(words) > 3 and words[1] != "rate":
        return []
    return words


def is_allowed(words: list[str], sender: str) -> bool:
    if words[0][1:] == "feelings":
        return sender != SCHEDULE  # a script may run `moodloop feelings` too, but a schedule would spend over and over
    return sender == PERSON or len(words) == 1 or words[1] in _OPEN_TO_ALL


def refusal(words: list[str], sender: str) -> str:
    command = " ".join([words[0][1:], *words[1:2]])
    source = "a scheduled or queued message" if sender == SCHEDULE else "a session that a program is running"
    return (
        f"Nothing was done: only a person may give `{words[0][0]}{command}`, and this came from {source}. "
        f"Type it into an interactive session yourself, or use `moodloop {command}` in a terminal."
    )


def answer_command(event: HookEvent, words: list[str]) -> str:
    """The command's output. It is never empty and this never raises, or the command would go to the model."""
    from moodloop_hook.processes import library_command, run

    words = [words[0][1:], *words[1:]]
    if words == ["mood", "help"]:
        words = ["mood", "--help"]
    elif words[:2] == ["mood", "rate"]:
        words = ["mood", "rate", "--", *words[2:]]  # the reason may hold words such as "--force"
    where = {
        HOST_VARIABLE: event.host,
        MODEL_VARIABLE: event.field("model"),
        SESSION_VARIABLE: event.session_id,
        TRANSCRIPT_VARIABLE: event.transcript,
    }
    try:
        command = library_command("moodloop", *words)
        streams = run(command, _SECONDS[words[0]], event.cwd, NO_COLOR="1", COLUMNS="70", **where)
    except (HookError, OSError, ValueError) as error:
        note_error(event.host, error)
        return f"moodloop {words[0]} failed: {error}. Run `moodloop doctor`."
    return "\n".join(stream.decode(errors="replace").strip() for stream in streams).strip() or "Nothing to show."
