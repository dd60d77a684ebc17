"""Conversion of treeviz's DOT output to pydotplus objects.

The parser of pydotplus is not used, because it takes about 100 times as long as generating the DOT source.
"""

import re

import pydotplus

# Angle brackets in user text are escaped as entities, so any others belong to the HTML-like label.
_ATTRIBUTE = re.compile(r'(\w+)=(<.*>|"[^"]*"|[^,\]]+)')


def build_pydot_graph(source: str) -> pydotplus.Dot:
    """Parse `source`, which must come from `dot.render` and so has one statement per line."""
    graph = pydotplus.Dot("tree", graph_type="digraph")
    for statement in source.split("\n")[1:-2]:
        node_or_edge, _, attribute_list = statement.partition(" [")
        attributes = dict(_ATTRIBUTE.findall(attribute_list))
        node_names = node_or_edge.split(" -> ")
        if len(node_names) == 2:
            graph.add_edge(pydotplus.Edge(*node_names, **attributes))
        else:
            graph.add_node(pydotplus.Node(node_or_edge, **attributes))
    return graph
