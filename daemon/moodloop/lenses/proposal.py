"""A proposed rule, with what it would join."""

import os
from pathlib import Path

from moodloop.lenses.files import off_limits
from moodloop.lenses.subject import Subject, rules_in_force
from moodloop.store.documents import section
from moodloop.store.home import Home
from moodloop.store.proposals import Proposal
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")


def proposed_rule(home: Home, proposal: Proposal) -> Subject:
    """The evidence stays at home: its quotes are not needed to judge the wording."""
    everywhere = proposal.scope == USER_SCOPE
    facts: dict[str, object] = {
        "title": redacted_excerpt(proposal.title, 200),
        "rule": redacted_excerpt(proposal.rule, 6000),
        "approval_would": proposal.meta.action,
        "applies_to": "every project" if everywhere else f"the project {Path(proposal.scope).name}",
        "reminder_when": str(proposal.meta.trigger or ""),
        "sessions_behind_it": len(proposal.meta.sessions),
        "backtest": redacted_excerpt(section(proposal.body, "Backtest") or "", 1000),
        "rules_in_force": rules_in_force(home, [proposal.scope]),
    }
    subject = Subject(f"proposal {proposal.id}, {proposal.title}", "lens-rule", facts)
    if not everywhere and os.path.isdir(proposal.scope):
        root = Path(proposal.scope).resolve()
        names = [name for name in _INSTRUCTION_FILES if os.path.lexists(root / name)]
        refused = off_limits(root, names)
        for name in names:
            subject.show(root, name, refused)
    return subject
