"""Pure logic that workflows share: packets, statements, the tally, and checking a reading."""
