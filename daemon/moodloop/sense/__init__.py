"""Turns become readings, ratings and matches. Detectors are pure functions of a turn."""
