"""One module per host: everything that is known about its transcript format."""
