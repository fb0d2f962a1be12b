from moodloop_hook.events import PERSON
from moodloop_hook.hosts import Adapter


class LedgerAdapter(Adapter):
    EVENTS = (("idle", "stop", ""), ("quit", "end", ""))

    def sender(self, event):
        return PERSON


ADAPTER = LedgerAdapter()
