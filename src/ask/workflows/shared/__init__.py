"""The parts that workflows are made of: a graph's nodes, packets, a seat's question, the join and child runs."""
