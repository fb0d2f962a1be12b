"""Did the rules help? Verdicts, statistics and the report."""
