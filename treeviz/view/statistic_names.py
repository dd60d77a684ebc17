"""The displayed names of the statistics that a model stores under an English name."""

from treeviz._utils.language import mark_message, translate
from treeviz.view.condition_format import sanitize_label

_TRANSLATED_NAMES = frozenset(
    {
        mark_message("gini"),
        mark_message("entropy"),
        mark_message("impurity"),
        mark_message("MSE"),
        mark_message("MAE"),
        mark_message("Poisson"),
        mark_message("gradient MSE"),
        mark_message("gain"),
        mark_message("split score"),
        mark_message("prediction change"),
        mark_message("cover"),
        mark_message("weight"),
        mark_message("examples"),
        mark_message("splits"),
    }
)


def format_statistic_name(name: str) -> str:
    """Return the `name` of an impurity, gain, cover or importance in the current language."""
    if name in _TRANSLATED_NAMES:
        return translate(name)
    if name.endswith(" removed"):
        return translate("{impurity} removed").format(impurity=format_statistic_name(name.removesuffix(" removed")))
    return sanitize_label(name)
