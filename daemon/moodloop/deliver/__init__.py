"""Gets rules and readings to the hosts. Start with prepared.py, which writes what the hook gives to the agent.

export.py writes rules into instruction files, footers.py the latest reading, and mood.py answers `/mood`.
"""
