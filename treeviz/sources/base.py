"""The interface to a user's samples, whether they are in memory or in a database."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

from treeviz.analysis.gains import RankedGroups
from treeviz.tabular.table import Table
from treeviz.tree.diagnostics import NodeDiagnostics
from treeviz.tree.ensemble import Forest, TreeAnnotator, TreeOrForest
from treeviz.tree.model import Model
from treeviz.tree.scores import Scores
from treeviz.tree.tree import Tree

ModelT = TypeVar("ModelT", bound=Model)


class AggregatedTree(NamedTuple):
    """A tree with reference statistics, and the means to compute its diagnostics from the same samples."""

    tree: Tree
    # Takes the tree after pruning, and earlier diagnostics of the same training samples, if there are any.
    compute_diagnostics: Callable[[Tree, NodeDiagnostics | None], NodeDiagnostics]


class ReferenceBinding(NamedTuple):
    """A source, prepared to serve as the reference samples of one model."""

    # The model, with what it retains of the samples.
    model: TreeOrForest
    aggregate_samples: Callable[[Tree], AggregatedTree]


class TestBinding(NamedTuple):
    """A source, prepared to serve as the test samples of one model."""

    annotate_tree: TreeAnnotator
    compute_scores: Callable[[TreeOrForest], tuple[Scores, ...]]


class SampleSource(Protocol):
    """Samples `X`, with their targets `y` if those are known."""

    @property
    def table(self) -> Table | None:
        """The samples, or None if they stay in a database."""

    def get_header(self, model: Model) -> Table:
        """Return a table with the columns from which `model` reads its features."""

    def name_targets(self, model: TreeOrForest) -> TreeOrForest:
        """Return `model` with the target names and class labels that it lacks and the source knows."""

    def bind_reference(self, model: TreeOrForest, header: Table) -> ReferenceBinding:
        """Prepare to aggregate the samples in the trees of `model`. `header` comes from `get_header`."""

    def bind_test(self, model: TreeOrForest) -> TestBinding:
        """Prepare to test `model`, or a pruning of it, on the samples."""

    def compute_scores(self, model: TreeOrForest) -> tuple[Scores, ...]:
        """Score `model`. The scores' kind is "training" if the samples reproduce its statistics, and else "given"."""

    def rank_by_ensemble(self, forest: Forest, class_code: int) -> RankedGroups:
        """Rank the samples that have a target by the probability that `forest` gives to `class_code`."""


def assign_target_names(model: ModelT, names: Sequence[str] | None) -> ModelT:
    """Give the targets of `model` these `names`, unless it has its own."""
    if not names or any(target.name for target in model.model_targets):
        return model
    return model.with_model_targets(
        tuple(replace(target, name=name) for target, name in zip(model.model_targets, names))
    )
