"""Deletes what was recorded (start with forget.py), and turns recording on and off (analytics.py)."""
