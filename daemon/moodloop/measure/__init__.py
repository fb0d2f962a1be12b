"""Did the rules help? Start with verdicts.py, which judges a rule by its sessions before and after approval.

exposure.py picks those sessions and interval.py does the arithmetic. by_steps.py judges a rule that has an
expectation, and rule_verdict.py words the result. stats.py gathers what `stats` and report/ show.
"""
