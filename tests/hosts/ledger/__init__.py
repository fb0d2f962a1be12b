"""A made-up host, whose sessions are rows of one SQLite database."""

from moodloop.hosts import Host

HOST = Host("ledger", "Ledger", "ledger", ("LEDGER_HOME",), "~/.ledger")
