"""A vectorized, exact CART learner.

scikit-learn's builder visits one node at a time in compiled code. This one processes all nodes of one depth in each
NumPy call, so Python overhead grows with the depth of the tree and not with its number of nodes.

For each level, `builder`:

1. selects the nodes that the stopping criteria allow to split (a `search.Frontier`);
2. scores the best split of every feature in every node (`threshold_search`, `categorical_search`), with a
   `criterion.Criterion`;
3. selects one feature per node (`split_selection`);
4. partitions the samples into the next `level.Level`.

`assembly` then converts the levels to a `Tree`, and `best_first` applies `max_leaf_nodes`.

Terms used throughout the package:

position
    An index into `Level.sample_indices`. Each node occupies one contiguous range of positions.
ordering
    A permutation of a level's sample indices that keeps each sample within its node's range, such as the one that
    sorts each node by a feature. The split "after position p" sends the node's positions up to p to the left child.
child position
    A child's index among its siblings: 0 is left and 1 is right.
weight fraction
    A weight divided by the total weight of its node.
score
    A split's impurity decrease divided by its node's impurity, from 0 to 1.
"""
