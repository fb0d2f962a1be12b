"""What every host's reader builds on, and the host-neutral turns that it makes."""
