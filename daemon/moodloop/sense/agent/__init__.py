"""The agent's side of a turn: what it did, what it said, and where the two part."""
