"""Asks a language model, when the person has turned one on."""
