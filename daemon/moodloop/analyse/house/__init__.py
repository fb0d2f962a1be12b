"""House rules: what one person keeps telling the agent, and no catalogue could know."""
