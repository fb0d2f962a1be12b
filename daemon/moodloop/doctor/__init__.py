"""Tells silence from deafness: whether moodloop has nothing to say, or is not hearing the hosts."""
