"""Identifies a model's library from its classes, without importing that library."""


def get_package_name(model_class: type) -> str:
    """Return the top-level package that defines `model_class`."""
    return model_class.__module__.partition(".")[0]


def get_package_class_names(model: object, package: str) -> set[str]:
    """Return the names of the class and base classes of `model` that `package` defines."""
    return {model_class.__name__ for model_class in type(model).__mro__ if get_package_name(model_class) == package}


def get_sklearn_class_name(estimator: object) -> str:
    """Return the class name of `estimator` if scikit-learn defines that exact class, else an empty string."""
    return type(estimator).__name__ if get_package_name(type(estimator)) == "sklearn" else ""
