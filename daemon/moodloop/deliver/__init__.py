"""Stage 5: rules and readings reach the hosts."""
