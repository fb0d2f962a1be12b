"""Stage 6: did the rules help?"""
