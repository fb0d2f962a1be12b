"""`wrong`, which is also `mood wrong`: withdraws a finding, a rating or a match, and says what followed."""

import click

from moodloop.cli.inside import as_typed_here, caught_up, home_for_a_decision, is_in_host, session_option
from moodloop.cli.options import complete_document
from moodloop.cli.output import say


@click.command()
@click.argument("typed", metavar="[ID]", required=False)
@click.option(
    "--for",
    "document",
    metavar="ID",
    shell_complete=complete_document,
    help="Only stop counting it for this proposal or rule.",
)
@click.option("--undo", is_flag=True, help="Restore what was withdrawn.")
@session_option
def wrong_command(typed: str | None, document: str | None, undo: bool, prefix: str | None) -> None:
    """Withdraw a wrong finding, rating or match.

    ID is that of a turn, a complaint or any other evidence, or a turn's number. Without it, the latest finding or
    rating of the session is taken. Proposals, verdicts and statistics follow.

    \b
    Example:
      moodloop wrong 5c1e09ab
    """
    from moodloop.capture.withdrawing import in_words, restore, withdraw
    from moodloop.cli import disputed
    from moodloop.cli.consequences import following
    from moodloop.cli.ids import is_turn_number
    from moodloop.store.records import Match

    home = home_for_a_decision(typed or "")
    if document and undo:
        raise click.UsageError("--undo restores all that was withdrawn of ID, and takes no --for")
    session_id = caught_up(home, prefix)[1] if is_in_host() or not typed or is_turn_number(typed) else ""
    if undo:
        records = disputed.withdrawals_meant(home, typed, session_id)
        say("\n".join(following(home, lambda store: [restore(store, record) for record in records])))
        return
    (signal, *others), pattern = disputed.signals_meant(home, typed, session_id, document)
    say("\n".join(following(home, lambda store: [withdraw(store, signal, pattern=pattern)])))
    for other in others:
        command = as_typed_here(f"wrong {disputed.id_to_type(other, document)}" + f" --for {document}" * bool(document))
        say(f"Still counted: {in_words(other)}. {command} withdraws that.")
    named = signal.signal if isinstance(signal, Match) else signal.id
    say(f"To undo this, type {as_typed_here(f'wrong {named[:8]} --undo')}.")
