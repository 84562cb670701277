"""Call -> Reply. Each transport is one module, found through the `ask.handlers` entry-point group."""
