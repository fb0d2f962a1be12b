"""Has a model draft tests for the lines, and compare them."""
