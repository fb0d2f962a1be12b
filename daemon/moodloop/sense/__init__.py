"""Stage 2: turns become signals. Detectors are pure functions of a turn."""
