"""Follows the expectations through a live session: reminds, denies a call, or sends a turn back.

A subagent's steps count as the session's, so all its agents share one file. That holds flags and rule ids only.
"""

import time

from moodloop_hook import delivery
from moodloop_hook.events import HookAnswer, HookEvent, ToolCall
from moodloop_hook.hosts import load_adapter
from moodloop_hook.quick_json import Object, parse_object, read_object
from moodloop_hook.reminders import HEADING, folded, may_match, texts_of
from moodloop_hook.sessions import Memory, progress_file
from moodloop_hook.trace import note_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moodloop_hook.expectations.acts import Act

Response = tuple[HookAnswer, list[str]]  # with the ids of the rules that it is about

# If a host hands our own words back in a form that we do not know, this many is where it ends all the same.
_MOST_SENT_BACK_IN_A_ROW = 2

_DO_FIRST = "Do what it asks for first, and the call will then go through."
_DO_OTHERWISE = "Please keep to the rule, and do not work around it. If you then cannot go on, tell the user why."
_MAY_STOP = "If you cannot, or it does not make sense here, it is fine to stop and say why."


class Watch:
    """One event's dealings with the prepared rules that have an expectation."""

    def __init__(self, home: str, event: HookEvent, rules: list[Object], wording: str) -> None:
        self.event = event
        self.rules = rules
        self.wording = wording  # as JSON
        self.adapter = load_adapter(event.host)
        self.path = progress_file(home, event.session_id)
        self.memory = Memory(self.path, event.host)

    def begin_turn(self, *, may_waive: bool) -> Response:
        """Takes in a prompt, and says whether a rule blocks here."""
        event = self.event
        if event.agent_id:  # a subagent's task, which the model wrote
            return HookAnswer(), []
        is_ours = delivery.SEND_BACK in event.text
        waived = self._waived() if may_waive and not is_ours else []
        if waived and not self.adapter.is_typed(event):
            waived = []
        with self.memory as notes:
            notes["session"], turn = event.session_id, notes.setdefault("turn", {})
            if not (is_ours or (event.turn_id and event.turn_id == turn.get("id"))):
                if turn.get("waived") and turn.get("left_running") and not self.adapter.is_typed(event):
                    waived = turn["waived"]  # news of a background task carries on what the person asked for
                self._close_turn(notes)  # one that was interrupted had no stop event
                turn = notes["turn"] = {}
            turn["id"], turn["waived"] = event.turn_id, sorted({*turn.get("waived", ()), *waived})
        answer, binding = HookAnswer(), [rule for rule in self.rules if rule["blocks"]]
        answer.blocks = bool(delivery.rules_in_scope(binding, event.cwd))
        answer.compares = any("added" in condition for rule in self.rules for condition in rule["expect"].values())
        return answer, []

    def forget_reminders(self) -> Response:
        with self.memory as notes:
            notes.get("turn", {}).pop("told", None)
        return HookAnswer(), []

    def before_call(self) -> Response:
        """The denial, with its rules. If there is none, the rules that the call's result will bring up."""
        answer = HookAnswer()
        rules, acts = self._concerned(list(filter(self._matters_before_call, self.rules)))
        if not rules:
            return answer, []
        from moodloop_hook.expectations.progress import BREACH, follow

        denied, coming = [], []
        with self.memory as notes:
            for rule in rules:
                news = follow(rule["expect"], dict(_progress(notes, rule)), acts)
                if news == BREACH and rule["blocks"] and _holds(notes, rule):
                    denied.append(rule)
                elif news and _holds(notes, rule):
                    coming.append(rule)
            if denied:
                answer.notice = self._note_block(notes, denied, "stopped a call")
            else:
                for rule in filter(self._may_be_kept_unseen, rules):
                    progress = _progress(notes, rule)
                    if progress.get("owed") and not follow(rule["expect"], trial := dict(progress), acts):
                        progress.update(trial)
        # Without the file, neither what the person asked for nor `/mood allow` could let the call through.
        if not (denied and self.memory.is_saved):
            return HookAnswer(), _ids(coming)
        advice = _DO_FIRST if all("before" in rule["expect"] for rule in denied) else _DO_OTHERWISE
        answer.denial = delivery.paragraphs(_list_for_model(delivery.DENIAL, denied), advice)
        return answer, _ids(denied)

    def after_call(self) -> Response:
        """The reminder for a call that broke a rule or made its `then` owed, and the person's line for a breach."""
        rules, acts = self._concerned(self.rules)
        if not rules:
            return HookAnswer(), []
        from moodloop_hook.expectations.progress import BREACH, OWED, follow

        due, broken = [], []
        with self.memory as notes:
            turn = notes.setdefault("turn", {})
            for rule in rules:
                news = follow(rule["expect"], progress := _progress(notes, rule), acts)
                told = turn.setdefault("told", {}).setdefault(rule["key"], [])  # the agents that know of the debt
                if not progress.get("owed"):
                    told.clear()
                if news == OWED:
                    turn.setdefault("owed_by", {})[rule["key"]] = self.event.agent_id
                if not _holds(notes, rule):
                    continue
                if news == BREACH:
                    due.append(rule)
                    broken.append(rule)
                elif news == OWED and self.event.agent_id not in told:
                    due.append(rule)
                    told.append(self.event.agent_id)
            notice = _breach_lines(notes, broken)
        return HookAnswer(context=_list_for_model(HEADING, due), notice=notice), _ids(due)

    def end_turn(self) -> Response:
        """The send-back, with its rules, or else the person's lines for what the turn has left undone."""
        answer, binding, offered = HookAnswer(), [], self._offered()
        with self.memory as notes:
            turn = notes.setdefault("turn", {})
            turn["left_running"] = bool(self.event.payload.get("background_tasks"))
            turn["offered"] = offered
            undone, in_a_row = self._undone(notes), notes.pop("sent_back_in_a_row", 0)
            is_continued = turn.get("sent_back") or self.event.payload.get("stop_hook_active")
            if not is_continued and in_a_row < _MOST_SENT_BACK_IN_A_ROW:
                binding = [rule for rule in undone if rule["blocks"]]
            if binding:
                turn["sent_back"], notes["sent_back_in_a_row"] = True, in_a_row + 1
                answer.notice = self._note_block(notes, binding, "sent the turn back")
            else:
                answer.notice = _breach_lines(notes, undone)
                self._close_turn(notes)
        if not (binding and self.memory.is_saved):  # what cannot be remembered could happen again and again
            return HookAnswer(notice=_breach_lines({}, undone) if binding else answer.notice), []
        answer.send_back = delivery.paragraphs(_list_for_model(delivery.SEND_BACK, binding), _MAY_STOP)
        return answer, _ids(binding)

    def _matters_before_call(self, rule: Object) -> bool:
        may_be_said_twice = rule["trigger"] and self.adapter.REMINDS_BEFORE_CALL
        return bool(rule["blocks"] or may_be_said_twice or self._may_be_kept_unseen(rule))

    def _may_be_kept_unseen(self, rule: Object) -> bool:
        """Whether its `then` counts as done when it is announced, since a slow command may never be heard of again."""
        return self.adapter.OMITS_LONG_RESULTS and "command" in rule["expect"].get("then", ())

    def _concerned(self, rules: list[Object]) -> "tuple[list[Object], list[Act]]":
        """The rules in scope whose plain words the call holds, and its acts. Most calls end here, without `re`."""
        call = self.adapter.read_call(self.event) if rules else ToolCall()
        texts = texts_of(call, self.event.cwd)
        is_any = call.ran_git_hook  # which may have run any `then`
        if not (rules := [rule for rule in rules if is_any or may_match(rule["words"], texts)]):
            return [], []
        from moodloop_hook.expectations.acts import acts_of

        acts = acts_of(call, self.event.cwd)  # `ls src` names a folder, but edits nothing in it
        texts |= {"path": folded(*(act.path for act in acts)), "added": folded(*(act.added for act in acts))}
        rules = [rule for rule in rules if is_any or may_match(rule["words"], texts)]
        return delivery.rules_in_scope(rules, self.event.cwd), acts

    def _waived(self) -> list[str]:
        """The ids of the rules that the prompt lifts, if only by a yes. All of them, if it cannot be read."""
        from moodloop_hook.expectations.asked import agrees, is_waived

        said, wording = self.event.text, parse_object(self.wording.encode()) or {}
        try:
            offered = read_object(self.path).get("turn", {}).get("offered")
            accepted = offered if offered and agrees(said, wording) else ()
            return _ids([one for one in self.rules if one["id"] in accepted or is_waived(one["expect"], said, wording)])
        except Exception as error:
            note_error(self.event.host, error)
            return _ids(self.rules)

    def _offered(self) -> list[str]:
        """The ids of the rules that the reply asks leave to break."""
        reply = self.event.field("last_assistant_message") or self.event.field("prompt_response")
        if not ("?" in reply or "？" in reply):  # which spares most turns the import
            return []
        from moodloop_hook.expectations.asked import is_offered

        wording = parse_object(self.wording.encode()) or {}
        return _ids([rule for rule in self.rules if is_offered(rule["expect"], reply, wording)])

    def _undone(self, notes: Object) -> list[Object]:
        """The rules whose `then` the turn has left undone."""
        rules = [rule for rule in self.rules if rule["key"] in notes.get("progress", ()) and _holds(notes, rule)]
        if notes["turn"]["left_running"]:  # a subagent that is still at work may yet see to its own
            rules = [rule for rule in rules if not notes["turn"].get("owed_by", {}).get(rule["key"])]
        if not rules:
            return []
        from moodloop_hook.expectations.progress import is_undone

        return [rule for rule in rules if is_undone(rule["expect"], _progress(notes, rule))]

    def _close_turn(self, notes: Object) -> None:
        """Keeps only the progress that carries over, and only of expectations that are still in force."""
        earlier = notes.pop("progress", {})
        for rule in self.rules:
            if progress := earlier.get(rule["key"]):
                from moodloop_hook.expectations.progress import end_turn

                end_turn(rule["expect"], progress)
                if progress:
                    _progress(notes, rule).update(progress)

    def _note_block(self, notes: Object, rules: list[Object], what: str) -> str:
        """The person's lines. It notes the session and the time, by which `moodloop mood allow` finds it."""
        notes["session"], notes["stopped"] = self.event.session_id, time.time()
        allow = f"{self.adapter.SIGN}mood allow"
        return "\n".join(
            f"moodloop: rule {rule['id']} {what}: {rule['short']} (`{allow} {rule['id']}` lifts it for this session)"
            for rule in _not_yet_shown(notes, rules, what)
        )


def _progress(notes: Object, rule: Object) -> Object:
    progress: Object = notes.setdefault("progress", {}).setdefault(rule["key"], {})
    return progress


def _holds(notes: Object, rule: Object) -> bool:
    """False if the person has lifted the rule, for this turn or for the session."""
    is_allowed = rule["blocks"] and rule["id"] in notes.get("allowed", ())
    return not is_allowed and rule["id"] not in notes.get("turn", {}).get("waived", ())


def _list_for_model(heading: str, rules: list[Object]) -> str:
    """Each rule, and for one with a `then` the very step that would keep it."""
    return delivery.bullets(heading, [rule["text"] + (f" ({rule['step']})" if rule["step"] else "") for rule in rules])


def _breach_lines(notes: Object, rules: list[Object]) -> str:
    fresh = _not_yet_shown(notes, rules, "broken")
    return "\n".join(f"moodloop: rule {rule['id']} was broken: {rule['short']}" for rule in fresh)


def _not_yet_shown(notes: Object, rules: list[Object], what: str) -> list[Object]:
    """The rules of which the person has yet to read this in this turn. They are noted as shown."""
    shown = notes.setdefault("turn", {}).setdefault("shown", {}).setdefault(what, [])
    fresh = [rule for rule in rules if rule["id"] not in shown]
    shown += _ids(fresh)
    return fresh


def _ids(rules: list[Object]) -> list[str]:
    return [rule["id"] for rule in rules]
