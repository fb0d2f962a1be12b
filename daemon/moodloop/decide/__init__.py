"""Stage 4: a person turns a proposal into a rule."""
