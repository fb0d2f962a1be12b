"""A feedback loop for coding agents. The public surface is the two programs and their files, not these modules."""
