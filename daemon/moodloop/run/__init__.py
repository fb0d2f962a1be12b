"""Drives the stages: the catch-up, and the worker and daemon that call it."""
