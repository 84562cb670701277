"""What an audit reads, and how it applies a list of rules. The rules themselves are in `panel_compliance`."""
