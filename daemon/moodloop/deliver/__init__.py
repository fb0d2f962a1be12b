"""Rules and readings reach the hosts."""
