"""Repeated matches become proposals: sources yield drafts, and the queue files them."""
