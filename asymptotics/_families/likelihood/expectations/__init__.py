"""Expectations under a user's density: closed where a general rule gives them, and named integrals otherwise."""
