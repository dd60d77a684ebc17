"""The command line's one-line summary of a fitted tree."""

from treeviz._utils.text import format_count
from treeviz.tree.tree import Tree
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.target_format import format_target_names


def format_fit_summary(tree: Tree) -> str:
    """Describe the task, the size of the training data and the size of `tree` in one sentence."""
    task_name = make_output_formatter(tree).task_name
    target_names = ", ".join(format_target_names(tree))
    data_size = format_count(len(tree.features), "column")
    if tree.training.n_node_samples is not None:
        data_size = f"{format_count(tree.training.n_node_samples.item(0), 'row')} and {data_size}"
    tree_size = f"{format_count(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth:,}"
    return f"Fitted a {task_name} tree for {target_names} on {data_size}: {tree_size}."
