"""Finds the individual samples that a plot or a ranking of splits needs."""

from dataclasses import replace

from treeviz._utils.text import join_with_conjunction
from treeviz.exceptions import is_command_line
from treeviz.sources.array import ArraySource, is_multiway
from treeviz.tabular.inference.targets import find_target_names
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.ensemble import Forest, TreeOrForest


def resolve_samples(model: TreeOrForest, source: ArraySource | None = None) -> EncodedSamples | None:
    """Encode `source` for `model`. Without a source, return the samples that the model retains."""
    if source is None:
        if isinstance(model, Forest):
            return model.samples
        return model.annotations.diagnostics.samples if model.annotations.diagnostics else None
    if source.y is None:
        source = replace(source, y=find_target_names(model.model_targets, source.table))
    samples = source.encode_samples(model, source.get_header(model), includes_unused_features=True)
    return samples._replace(multiway=not isinstance(model, Forest) and is_multiway(model))


def format_samples_parameter() -> str:
    """Name the parameters that supply samples with targets, for the interface in use."""
    return "--data" if is_command_line() else join_with_conjunction(["X", "y"])
