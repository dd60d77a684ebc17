"""PNG output: a NumPy rasterizer and a PNG encoder."""
