"""Each workflow is a graph for the one engine, with the steps, questions and templates that its nodes name."""
