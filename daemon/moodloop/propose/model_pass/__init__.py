"""A model reads what the person said. Our code checks what it returns, and stores that as ratings and matches."""
