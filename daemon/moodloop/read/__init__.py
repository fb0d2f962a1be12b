"""Stage 1: a host's transcript becomes host-neutral turns."""
