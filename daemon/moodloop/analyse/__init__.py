"""Stage 3: repeated signals become proposals."""
