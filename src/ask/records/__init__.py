"""The data that every other layer passes around: pydantic models, with no I/O."""
