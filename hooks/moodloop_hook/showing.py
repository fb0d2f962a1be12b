"""What the person is shown and the model is not: the greeting, the footer, a turn's label, and notices."""

from moodloop_hook.events import PERSON, HookAnswer, HookEvent
from moodloop_hook.hosts import Adapter, load_adapter, sender_of
from moodloop_hook.prepared import count_pending
from moodloop_hook.quick_json import Object, read_object, text_at
from moodloop_hook.sessions import footer_file, notices_file

# How a request for a rule begins one of its words, loosely: the library decides whether it is one.
# A request that has none of these loses nothing, but its notice may come only with the next prompt.
_WORDS = (
    *("rule", "remember", "memori", "from now", "from here", "from this point", "henceforth", "going forward"),
    *("moving forward", "standing", "future", "from today", "starting now", "hereafter"),
    *("permanent", "forever", "for good"),
    *("convention", "policy", "guideline", "habit", "preference", "instruc", "memory", "next time", "cursorrules"),
    *("recu", "lembr", "retiens", "consignes", "запомни", "regel", "merk", "ab jetzt", "ab sofort"),
    *("von nun an", "von jetzt", "künftig", "zukunft", "regla", "norma ", "a partir de", "en adelante", "desde ahora"),
    *("règle", "désormais", "dorénavant", "à partir de", "avenir", "regra", "em diante", "daqui", "правил", "впредь"),
    *("отныне", "с этого момента", "с этих пор", "на будущее"),
)
_PARTS = (
    *map(str.lower, Adapter.EXPORT_FILES),
    *("ルール", "今後", "これからは", "今度から", "次回から", "규칙", "앞으로", "이제부터", "지금부터"),
    *("规则", "规矩", "记住", "从现在", "從現在", "今后", "以后", "以後"),
)
_SIGNS = dict.fromkeys(map(ord, "\n\t.,:;!?'’\"*(-"), " ")
_EACH_END = 2000  # characters, of a long prompt


def may_bring_notice(prompt: str) -> bool:
    """Whether the prompt may ask for a rule or give a rating, so that its turn's reading is worth waiting for."""
    text = f"{prompt[:_EACH_END]} {prompt[_EACH_END:][-_EACH_END:]}".lower().strip("* \n")
    words = f" {text.translate(_SIGNS)} "
    first_word, second_word, *_ = *words[:40].split(), "", ""
    is_rating = first_word[:1].isdigit() or second_word.isdigit() or "/10" in text[:40] or " 10 " in words[:50]
    return is_rating or any(f" {word}" in words for word in _WORDS) or any(part in text for part in _PARTS)


def greeting(home: str, prepared: Object, sign: str) -> str:
    if prepared["problem"]:
        return f"moodloop: {prepared['problem']} Run `moodloop doctor`."
    pending = count_pending(home)
    waiting = "1 proposal is" if pending == 1 else f"{pending} proposals are"
    return f"moodloop: {waiting} waiting. See `{sign}mood proposals` or `moodloop review`." if pending else ""


class Published:
    """What the worker has left for a session, as far as the settings let it be shown."""

    def __init__(self, home: str, event: HookEvent, prepared: Object, is_paused: bool) -> None:
        self.event, self.adapter = event, load_adapter(event.host)
        self.fields = {} if is_paused else read_object(footer_file(home, event.session_id))
        # A subagent has a memory of its own, and so would repeat them.
        self.notices = {} if is_paused or event.agent_id else read_object(notices_file(home, event.session_id))
        self.warning = text_at(self.fields, "warning")
        self.is_wanted = bool(self.warning) or not prepared.get("warnings_only")

    def new_notices(self, memory: Object) -> str:
        """Those that the person has yet to see, a line each, with commands that will be accepted."""
        if not (fresh := [key for key in self.notices if key not in memory.get("noticed", ())]):
            return ""
        memory["noticed"] = [*memory.get("noticed", ()), *fresh]
        text = "\n".join(text_at(self.notices, key) for key in fresh)
        if not (self.adapter.shows_typing(self.event) and sender_of(self.event) == PERSON):
            from moodloop_hook.commands import DECISIONS

            for decision in DECISIONS:
                text = text.replace(f"{{mood}} {decision}", f"moodloop {decision}")
        return text.replace("{mood}", f"{self.adapter.SIGN}mood")

    def add_footer(self, answer: HookAnswer) -> HookAnswer:
        if self.is_wanted:
            answer.footer, answer.warning = text_at(self.fields, "footer"), self.warning
        return answer

    def add_label(self, answer: HookAnswer, memory: Object) -> None:
        """Adds it once. At the first prompt, the last turn is from before a resume and needs none."""
        label, turn_id = text_at(self.fields, "label"), text_at(self.fields, "turn_id")
        stale = self.event.kind == "prompt" and "labelled" not in memory
        repeated = memory.get("labelled") == turn_id
        memory["labelled"] = turn_id
        if label and (self.is_wanted or self.adapter.KEEPS_LABELS) and not (stale or repeated):
            answer.labels, answer.warning = {text_at(self.fields, "reply_id"): label}, self.warning
