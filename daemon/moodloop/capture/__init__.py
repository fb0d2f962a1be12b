"""The catch-up: reads what is new in the transcripts, senses it and stores the signals."""
