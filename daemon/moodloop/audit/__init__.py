"""Says which lines of the instruction files are kept, broken or dead."""
