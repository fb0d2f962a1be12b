"""`moodloop doctor`: whether moodloop has nothing to say, or is not hearing the hosts."""
