"""Did the rules help? Start with verdicts.py, which judges a rule by its sessions before and after approval.

exposure.py picks those sessions and interval.py does the arithmetic. still_broken.py keeps a fall in breaches from
being called more than it is. stats.py gathers what `stats` and report/ show.
"""
