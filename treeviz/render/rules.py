"""The rules format: one IF-THEN line per leaf. Display limits do not apply, so the rules are always complete."""

from treeviz._utils.language import (
    translate,
)
from treeviz.analysis.decision_path import trace_decision_path
from treeviz.options.render import RenderOptions
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import ASCII_TRANSLATION, RULE_TEMPLATE
from treeviz.view.results.explanation import explain_path
from treeviz.view.rules import build_rules


def render_forest(forest: Forest, options: RenderOptions) -> str:
    """Render the rules of every tree in `forest` with the given `options`."""
    heading = translate("Tree {index}")
    return "\n".join(f"{heading.format(index=index)}\n{render(tree, options)}" for index, tree in enumerate(forest))


def render(tree: Tree, options: RenderOptions) -> str:
    """Render the rules of `tree` with the given `options`, and mark the rule that `options.row` satisfies."""
    topology = tree.topology
    path = None if options.row is None else trace_decision_path(tree, options.row)
    markers_by_id_label = {}
    if path:
        conditions = "; ".join(step.text for step in explain_path(tree, path).steps)
        leaf_id = topology.ids[path.nodes[-1]]
        marker = f"  ◀ {translate('this row')}"
        markers_by_id_label[f"#{leaf_id}"] = f"{marker}: {conditions}" if conditions else marker

    leaves = topology.preorder[topology.n_children[topology.preorder] == 0]
    template = translate(RULE_TEMPLATE)
    lines = []
    for rule in build_rules(tree, leaves, path):
        support = f" ({rule.support})" if rule.support else ""
        marker = markers_by_id_label.get(rule.id_label, "")
        sentence = template.format(condition=rule.condition_text, prediction=rule.prediction)
        lines.append(f"{rule.id_label}: {sentence}{support}{marker}\n")
    text = "".join(lines)
    return text.translate(ASCII_TRANSLATION) if options.ascii else text
