"""The presentation of each kind of `NodeOutputs`.

A formatter supplies the headings, text lines, color values and chart marks of a set of nodes, so that scenes and
renderers need not test the task. A new kind of output needs a new subclass and a case in `make_output_formatter`.
"""
