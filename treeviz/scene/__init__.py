"""Text measurement, tree layout and positioned shapes, independent of the output format."""
