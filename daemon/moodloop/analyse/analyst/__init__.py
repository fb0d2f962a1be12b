"""A model reads the recent signals and suggests rules. Our code decides which of them become drafts."""
