"""The immutable models `Tree` and `Forest`, their parts, and the routing of samples through them."""
