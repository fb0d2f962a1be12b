"""Asks the model for the mood tag, and keeps the tag off the screen."""

ELEMENT = '<mood>{"j":0.5,"f":0.2,"d":0.1}</mood>'
LINK_DEFINITION = '[mood]: # ({"j":0.5,"f":0.2,"d":0.1})'

CANCELLATION = "Stop ending your replies with the mood line."

_MOST_TAGS = 10


def request(spelling: str) -> str:
    return (
        f"End each final reply with a blank line and then this line, with your own values from 0 to 1: {spelling}\n"
        "j: confidence that the work is right. f: friction, such as retries and doubt. d: the pull to give up or "
        "cut corners. Nothing is graded, and a low or uneasy value is as welcome as a high one."
    )


def without_tag(text: str) -> str:
    """A tag counts only at the end of a line and outside code: anywhere else, it is being talked about."""
    shown, *pieces = text.rsplit("<mood>", _MOST_TAGS)
    for piece in pieces:
        inside, closed, after = piece.partition("</mood>")
        in_code = f"\n{shown}".count("\n```") % 2
        is_tag = closed and inside.lstrip().startswith("{") and not after.partition("\n")[0].strip()
        shown = shown.removesuffix(" ") + after if is_tag and not in_code else f"{shown}<mood>{piece}"
    return shown
