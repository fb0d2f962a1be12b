"""One module per backend, named after its value in config.toml. See `ask.Backend` for what each provides."""
