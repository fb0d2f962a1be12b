"""Reads what the person said: its sentences, the orders in them, and what each is about."""
