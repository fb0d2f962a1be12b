"""One folder for each coding agent's client, with all that the library knows of it."""
