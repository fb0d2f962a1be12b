"""The files that are the database: signals, events, proposals and rules."""
