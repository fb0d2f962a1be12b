"""What the hook does for each kind of event. A module that only some kinds need is imported where they need it."""

import os
import time

from moodloop_hook import delivery, paths
from moodloop_hook.events import PERSON, PROGRAM, SCHEDULE, SCRIPT, UNPROVEN, HookAnswer, HookEvent, lines
from moodloop_hook.files import append_lines
from moodloop_hook.hosts import load_adapter, sender_of
from moodloop_hook.prepared import current_prepared, read_prepared
from moodloop_hook.quick_json import Object, dumps, parse_object, text_at
from moodloop_hook.sessions import Memory, memory_file, pause_flag, scripted_file
from moodloop_hook.trace import HookError, note_error, note_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moodloop_hook.showing import Published
    from moodloop_hook.watch import Response, Watch

# For the events that deliver, how long to wait for the rules. Hosts are patient only with a prompt.
_REBUILD_SECONDS = {"start": 8, "subagent": 8, "call": 8, "tool": 8, "prompt": 60}
_REBUILD_SECONDS_AT_STOP = 6  # only if a rule has an expectation
_INSTALL_AGAIN = "To decide here, run `moodloop install` once and start a new session."
_NOTICE_SECONDS = 5  # how long the end of a turn may wait for its reading, if the prompt may bring a notice
_PAUSED = "moodloop: mood is off here, so nothing is recorded. `{}mood on` starts it."
_RECORDING = "moodloop: mood was off in another session, but this one is recorded. `{}mood off` stops that."


def respond(host: str, data: bytes) -> str:
    """What to print for a payload."""
    adapter = load_adapter(host)
    payload = parse_object(data)
    if payload is None:
        raise HookError(f"the payload, of {len(data)} bytes, is not a JSON object")
    kind = adapter.kind_of(payload)
    if kind is None:
        return ""
    event = HookEvent(host, kind, payload)
    if kind == "load":
        answer = HookAnswer()
    elif kind == "display":
        shown = delivery.without_tag(event.text)
        answer = HookAnswer(display=None if shown == event.text else shown)
    elif event.session_id:
        greeting = _start_if_due(event)
        answer = getattr(Responder(event), f"on_{kind}")()
        answer.notice = lines(greeting, answer.notice)
    else:
        raise HookError("the payload has no session_id")
    output = adapter.write_answer(event, answer)
    return (output if isinstance(output, str) else dumps(output)) + "\n" if output else ""


def _start_if_due(event: HookEvent) -> str:
    """The notice of a session's start, for a host whose prompts have a `run_id` and a `source` in place of that event.

    Such a host takes its context from the prompt.
    """
    if not (run := event.field("run_id")):
        return ""
    with Memory(memory_file(paths.home(), event), event.host) as memory:
        is_due, memory["run"] = memory.get("run") != run, run
    return Responder(HookEvent(event.host, "start", event.payload)).on_start().notice if is_due else ""


class Responder:
    """Answers one event in a session, with a method for each kind."""

    def __init__(self, event: HookEvent) -> None:
        self.event = event
        self.adapter = load_adapter(event.host)
        self.home = paths.home()
        seconds = _REBUILD_SECONDS.get(event.kind)
        self.prepared = current_prepared(self.home, event.host, seconds) if seconds else read_prepared(self.home)
        if event.kind == "stop" and any("expect" in rule for rule in self.prepared["rules"]):
            self.prepared = current_prepared(self.home, event.host, _REBUILD_SECONDS_AT_STOP)
        self.rules = [rule for rule in self.prepared["rules"] if "hosts" not in rule or event.host in rule["hosts"]]
        self.watched = [rule for rule in self.rules if "expect" in rule]
        self.paused = event.session_id in self.prepared["paused"]
        if event.kind != "status":  # which is on a timer, and so proves nothing about the hooks
            note_event(event.host, event.kind)

    def on_start(self) -> HookAnswer:
        from moodloop_hook import context
        from moodloop_hook.showing import greeting

        source, sender = self.event.field("source"), sender_of(self.event)
        # If a fork's origin cannot be told yet, the catch-up carries the pause over before it stores a turn.
        may_inherit_pause = source == "fork" and self.prepared["paused"] and not self.paused
        if may_inherit_pause and set(self.adapter.possible_parents(self.event)).intersection(self.prepared["paused"]):
            self._run_command(["/mood", "off"], can_decide=False)
        answer = self._published().add_footer(HookAnswer())
        with self._memory() as memory:
            # Whatever began this, be it compaction or a resume, the model may no longer have what it was told.
            context.forget_what_was_said(memory)
            memory["may_be_tagging"] = source in ("resume", "fork")
            if source != "compact":
                memory["knows_of_pause"] = False
                is_sure = sender == PERSON and source != "fork"  # a fork may yet turn out to be paused
                news = self._pause_news(memory)
                if is_sure and not self.paused and self._take_pause_flag() and self.prepared["record"]:
                    news = _RECORDING.format(self.adapter.SIGN)
                answer.notice = lines(news, greeting(self.home, self.prepared, self.adapter.SIGN))
            # A host does not read its files again while the session runs.
            memory["loaded"] = context.rules_from_files(self.prepared["rules"], self.event)
            if self.adapter.CONTEXT_FROM == "start":
                answer.context = self._context_news(memory, "session", sender)
                # A host may drop context that the conversation has had before, so the first prompt says it again.
                if source in ("resume", "fork") and self.prepared["tag"] and context.has_cancelled_tag(self.event):
                    memory["asked_for_tag"] = not memory["asked_for_tag"]
        self._watch(lambda watch: watch.forget_reminders())
        self._nudge()
        return answer

    def on_prompt(self) -> HookAnswer:
        from moodloop_hook import context
        from moodloop_hook.showing import may_bring_notice

        if self._command_words():
            return self.on_command()
        sender = sender_of(self.event)
        if sender == SCRIPT:
            sent = self.event.payload.get("sent_ms") or time.time_ns() // 10**6  # a host may date it before it asks
            self._append(scripted_file(self.home, self.event.session_id), f"{sent}\n")
        answer, _ = self._watch(lambda watch: watch.begin_turn(may_waive=sender != SCHEDULE))
        with self._memory() as memory:
            # Text typed mid-turn comes with the id of the running turn.
            if not self.event.turn_id or self.event.turn_id != text_at(memory, "turn", "id"):
                memory["turn"] = {"id": self.event.turn_id}
            if sender == PERSON and self.prepared["record"] and may_bring_notice(self.event.text):
                memory["awaits_notice"] = True
            if context.is_lost(self.event, memory):
                context.forget_what_was_said(memory)
            if memory.get("loaded") and not memory.get("confirmed"):
                from moodloop_hook.exported import confirm_loaded

                confirm_loaded(self.event, memory)
            answer.context = self._context_news(memory, "prompt" if "told" in memory else "session", sender)
            # The last reading may have come too late for its own turn.
            published = self._published()
            answer.notice = lines(self._pause_news(memory), published.new_notices(memory))
            published.add_label(answer, memory)
        return answer

    def on_command(self) -> HookAnswer:
        from moodloop_hook.commands import is_allowed, is_decision, is_open_to_all, objection, proposals_to_ask_about

        answer, words, sender = HookAnswer(), self._command_words(), sender_of(self.event)
        if not words or sender == UNPROVEN:
            return answer
        can_decide = sender == PERSON and self.adapter.shows_typing(self.event)
        if can_decide and self.event.payload.get("has_dialog"):
            answer.proposals = proposals_to_ask_about(self.event, words)
        if not is_allowed(words, sender):
            answer.reply = objection(words, sender)
        elif not answer.proposals:
            remark = objection(words, sender) if sender == SCHEDULE and not is_open_to_all(words) else ""
            answer.reply = lines(remark, self._run_command(words, can_decide=can_decide))
            if sender == PERSON and is_decision(words) and self.adapter.needs_install_to_decide():
                answer.reply = lines(answer.reply, _INSTALL_AGAIN)
        with self._memory() as memory:
            self._pause_news(memory)  # the reply has told them
            if answer.reply:  # by the next prompt, a notice may ask for what this command has just done
                answer.reply = delivery.paragraphs(self._published().new_notices(memory), answer.reply)
        return self._published().add_footer(answer)

    def on_subagent(self) -> HookAnswer:
        from moodloop_hook.context import rules_from_files

        rules = self.prepared["rules"]
        text, rule_ids = delivery.rule_news(rules, self.event, rules_from_files(rules, self.event))
        self._record_delivery(rule_ids, "subagent")
        return HookAnswer(context=text)

    def on_call(self) -> HookAnswer:
        """Denies the call if it would break a rule that blocks."""
        answer, covered = self._watch(lambda watch: watch.before_call())
        if answer.denial:
            self._record_delivery(covered, "block")
        elif self.adapter.REMINDS_BEFORE_CALL:
            answer.context = self._triggered(covered)
        return answer

    def on_tool(self) -> HookAnswer:
        answer, reminded = self._watch(lambda watch: watch.after_call())
        self._record_delivery(reminded, "reminder")
        answer.context = delivery.paragraphs(answer.context, self._triggered(reminded))
        return answer

    def on_status(self) -> HookAnswer:
        from moodloop_hook.worker import wait_for_reading

        # The line is drawn once, just after a reply. A timer would run the person's own command over and over.
        wait_for_reading(self.home, self.event.session_id)
        return self._published().add_footer(HookAnswer())

    def on_stop(self) -> HookAnswer:
        from moodloop_hook.worker import is_done_within

        answer, undone = self._watch(lambda watch: watch.end_turn())
        if answer.send_back:  # the turn goes on, so there is nothing to read yet
            self._record_delivery(undone, "block")
            return answer
        nudge_path = "" if self.paused else self._nudge()
        if (patience := self.adapter.reading_wait(self.event)) is None:
            return answer
        with self._memory() as memory:
            if memory.pop("awaits_notice", False):
                patience = max(patience, _NOTICE_SECONDS)
        is_read = nudge_path and patience and is_done_within(nudge_path, patience)
        # What a stopped turn left undone is no breach.
        breaches, published = "" if self.event.payload.get("was_cut_short") else answer.notice, self._published()
        with self._memory() as memory:
            answer.notice = lines(breaches, published.new_notices(memory))
            if is_read:
                published.add_footer(answer)
                published.add_label(answer, memory)
        return answer

    def on_end(self) -> HookAnswer:
        if self.paused:
            self._append(pause_flag(self.home, self.event.host))
        self._nudge()
        return HookAnswer()

    def _memory(self) -> Memory:
        return Memory(memory_file(self.home, self.event), self.event.host)

    def _watch(self, step: "Callable[[Watch], Response]") -> "Response":
        """What the expectations have to say. If that fails they stop nothing, and the rest of the answer stands."""
        if self.watched:
            from moodloop_hook.watch import Watch

            try:
                return step(Watch(self.home, self.event, self.watched, self.prepared["waiver_wording"]))
            except Exception as error:
                note_error(self.event.host, error)
        return HookAnswer(), []

    def _triggered(self, covered: list[str]) -> str:
        """The reminders that triggers call for, less the rules in `covered`, which their expectations bring up."""
        rules = delivery.rules_in_scope([rule for rule in self.rules if rule["trigger"]], self.event.cwd)
        if not rules:
            return ""
        from moodloop_hook.reminders import remind

        with self._memory() as memory:
            text, rule_ids = remind(rules, self.adapter.read_call(self.event), self.event.cwd, memory, covered)
        self._record_delivery(rule_ids, "reminder")
        return text

    def _command_words(self) -> list[str]:
        from moodloop_hook.commands import command_in

        words = command_in(self.event.text)
        return words if words and self.adapter.is_ours(words[0][0], words[0][1:], self.event.cwd) else []

    def _run_command(self, words: list[str], *, can_decide: bool) -> str:
        from moodloop_hook.commands import answer_command

        reply = answer_command(self.event, words, can_decide=can_decide)
        was_paused, self.paused = self.paused, self.event.session_id in read_prepared(self.home)["paused"]
        if was_paused and not self.paused:
            self._take_pause_flag()
        return reply

    def _pause_news(self, memory: Object) -> str:
        """The notice, given once, that the session is paused, which it may be through another session or a terminal."""
        has_heard, memory["knows_of_pause"] = memory.get("knows_of_pause"), self.paused
        if not self.paused:
            return ""
        self._append(pause_flag(self.home, self.event.host))
        return "" if has_heard else _PAUSED.format(self.adapter.SIGN)

    def _take_pause_flag(self) -> bool:
        try:
            os.unlink(pause_flag(self.home, self.event.host))
        except OSError:
            return False
        return True

    def _append(self, path: str, line: str = "") -> None:
        try:
            append_lines(path, line.encode())
        except OSError as error:  # the model gets its rules all the same
            note_error(self.event.host, error)

    def _context_news(self, memory: Object, via: str, sender: str) -> str:
        """What the model has yet to be told of the rules and the tag."""
        from moodloop_hook import context

        text, rule_ids = context.rule_news(self.prepared["rules"], self.event, memory)
        self._record_delivery(rule_ids, via)
        is_attended = not self.paused and sender not in (SCRIPT, PROGRAM)
        return delivery.paragraphs(text, context.tag_news(self.event, memory, self.prepared["tag"], is_attended))

    def _published(self) -> "Published":
        from moodloop_hook.showing import Published

        return Published(self.home, self.event, self.prepared, self.paused)

    def _record_delivery(self, rule_ids: list[str], via: str) -> None:
        if rule_ids and self.prepared["record"] and not self.paused:
            self._append(os.path.join(self.home, paths.EVENTS), delivery.delivery_line(self.event, rule_ids, via))

    def _nudge(self) -> str:
        from moodloop_hook.worker import nudge

        try:
            return nudge(self.home, self.event)
        except OSError as error:  # a full disk must not cost the model its rules
            note_error(self.event.host, error)
            return ""
