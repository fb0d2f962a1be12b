"""What an audit offers: proposals for broken lines, and a patch for dead ones."""
