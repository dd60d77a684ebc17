"""Errors and message fragments that several adapters use."""

from treeviz.exceptions import TreevizError, UnsupportedModelError, format_parameter, is_command_line

CORRUPT_MODEL_HINT = "Save the model again."
# Replaces the file name in a message about an in-memory model.
IN_MEMORY_SOURCE = "The model"


def format_samples_parameter() -> str:
    """Spell the parameter that supplies samples, for the interface in use."""
    return format_parameter("X", flag="--data")


def format_surrogate_call() -> str:
    """Spell the call that fits a surrogate tree, for the interface in use."""
    return "'treeviz surrogate MODEL DATA'" if is_command_line() else "treeviz.surrogate(model, X)"


def make_unsupported_model_error(description: str, remedy: str = "") -> UnsupportedModelError:
    """Create the error for a valid model that cannot be converted exactly.

    Parameters
    ----------
    description : str
        A noun phrase for the unsupported part of the model, such as "oblique splits".
    remedy : str, optional
        An imperative clause that says how to obtain a supported model.
    """
    advice = f"{remedy}, or approximate" if remedy else "Approximate"
    return UnsupportedModelError(
        f"treeviz does not support models with {description}. {advice} the model with {format_surrogate_call()}."
    )


def make_not_fitted_error(model: object) -> TreevizError:
    """Create the error for a `model` whose `fit` method has not been called."""
    return TreevizError(f"This {type(model).__name__} is not fitted. Call its fit(X, y) method first.")
