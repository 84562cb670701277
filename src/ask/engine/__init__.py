"""Runs any Dag. It knows kinds of node and no workflow: the table of tasks is handed to it."""
