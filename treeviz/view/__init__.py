"""View models: which nodes are visible, and the text and colors of nodes, edges, charts and results."""
