"""Text, files and flags -> Request: the brief, its attachments, the roster and the seats that are named."""
