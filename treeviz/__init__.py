"""Fit or load a decision tree, and draw it faithfully.

tree = treeviz.fit("titanic.csv", target="Survived", max_depth=3)
treeviz.save(tree, "tree.png", row={"Sex": "female", "Pclass": 3, "Fare": 7.75})
treeviz.save(model, "tree.svg")  # any fitted tree, ensemble or pipeline
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treeviz.api.estimators import CartClassifier as CartClassifier
    from treeviz.api.estimators import CartRegressor as CartRegressor
    from treeviz.api.public import *  # noqa: F403

__version__ = "0.3.0"
# These import scikit-learn, which nothing else waits for.
_ESTIMATORS = ("CartClassifier", "CartRegressor")


# The API loads on first use, so that `treeviz --help` does not wait for NumPy.
def __getattr__(name: str) -> Any:
    if name in _ESTIMATORS:
        return getattr(import_module("treeviz.api.estimators"), name)
    if name == "__all__" or not name.startswith("_"):
        public = import_module("treeviz.api.public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
    raise AttributeError(f"module 'treeviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["__version__", *_ESTIMATORS, *__getattr__("__all__")]


def _restore_model(content: str) -> Any:
    """Rebuild a pickled model from the text of its tree file. Pickles name this function, so it must not move."""
    from treeviz.serialization.reader import parse_document, read_model

    return read_model(parse_document(content, "The pickle"), "The pickle")
