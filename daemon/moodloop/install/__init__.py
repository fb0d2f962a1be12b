"""Connects moodloop to the hosts, and disconnects it, leaving everything else in their settings as it was."""
