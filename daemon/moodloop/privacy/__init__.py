"""Deletes what was recorded, and turns recording off."""
