"""The verbs that every door calls: compile, execute, audit and the rest."""
