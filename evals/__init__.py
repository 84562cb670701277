"""Whole stories, run through the real command line. Each file whose name has a hyphen is one, with a `main`."""
