"""People's text: their own words, its language, phrases in it, redaction, and showing it safely."""
