"""The worker and the daemon, which do the work in the background."""
