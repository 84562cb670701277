"""One module for each command. To add a command, add a file here, and edit nothing else.

`ask panel-audit` is the click command `panel_audit` in `panel_audit.py`. The module is imported only when its command
is used. `ask --help` reads three things from the file without importing it, so write them as plain literals:

- the function's docstring, whose first sentence is the command's summary;
- `HELP_HEADING`, the heading that it is listed under, or None to leave it out;
- `HELP_ORDER`, a number that gives its place in the list. Without one it comes last.
"""
