"""Converts the arguments of a public function to option groups and sample sources."""

from collections.abc import Callable, Mapping
from functools import cache
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, NamedTuple, cast, get_args

from treeviz.exceptions import TreevizError, format_suggestion
from treeviz.options.formats import FORMATS, find_formats_with_option, validate_format_options
from treeviz.options.load import LoadOptions
from treeviz.options.read import ReadOptions
from treeviz.sources.backends.connections import is_database_connection
from treeviz.sources.base import SampleSource
from treeviz.sources.dispatch import resolve_source, resolve_test_source
from treeviz.tree.ensemble import TreeOrForest
from treeviz.workflows.load import load_model
from treeviz.workflows.render import render_model

if TYPE_CHECKING:
    from treeviz.sources.array import ArraySource


def collect_arguments(function: Callable[..., Any], local_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments that the caller of `function` passed, and reject unknown ones.

    Parameters
    ----------
    function : callable
        A public function, which ends in ``**kwargs: Unpack[...]``.
    local_values : mapping
        Its `locals()`. A keyword-only parameter that still holds its default is omitted from the result.
    """
    defaults, kwargs_name, valid_kwargs = _inspect_keywords(function)
    kwargs = local_values[kwargs_name] if kwargs_name else {}
    for name in kwargs:
        if name not in valid_kwargs:
            if formats := find_formats_with_option(name):
                remedy = f"It applies to these formats: {', '.join(formats)}."
            else:
                remedy = format_suggestion(name, [*defaults, *valid_kwargs])
            raise TreevizError(f"{function.__name__}() has no parameter {name!r}. {remedy}")
    return {
        name: local_values[name] for name, default in defaults.items() if local_values[name] is not default
    } | kwargs


@cache
def _inspect_keywords(function: Callable[..., Any]) -> tuple[dict[str, Any], str | None, tuple[str, ...]]:
    """Return the keyword-only defaults of `function`, the name of its `**kwargs`, and the keys that those accept."""
    parameters = list(signature(function).parameters.values())
    defaults = {
        parameter.name: parameter.default for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY
    }
    if parameters[-1].kind is not Parameter.VAR_KEYWORD:
        return defaults, None, ()
    (typed_dict,) = get_args(parameters[-1].annotation)
    return defaults, parameters[-1].name, tuple(typed_dict.__annotations__)


class LoadRequest(NamedTuple):
    """The parameters of `load`, parsed."""

    options: LoadOptions
    read_options: ReadOptions
    reference: SampleSource | None
    test: SampleSource | None

    @classmethod
    def pop_from(cls, arguments: dict[str, Any]) -> "LoadRequest":
        """Parse the parameters of `load` in `arguments`, and remove them. `table` stays unless `X` is a connection."""
        options, read_options = LoadOptions.pop_from(arguments), ReadOptions.pop_from(arguments)
        X, y = arguments.pop("X", None), arguments.pop("y", None)
        if X is None and y is not None:
            raise TreevizError("y was passed without X. Pass the samples that the targets belong to.")
        table_name = arguments.pop("table", None) if is_database_connection(X) else None
        reference = resolve_source(X, y, table_name, read_options)
        return cls(options, read_options, reference, resolve_test_source(arguments.pop("test", None), read_options))

    def load_model(self, model: Any, hint: SampleSource | None = None) -> TreeOrForest:
        """Load `model`. The samples in `hint` inform its conversion, and are not counted."""
        return load_model(model, self.options, self.reference, self.test, hint.table if hint else None)

    def read_samples(self, X: Any, y: Any) -> "ArraySource | None":
        """Read `X` into memory, with its targets `y`, for a job that needs individual samples."""
        if X is None:
            return None
        from treeviz.sources.array import ArraySource
        from treeviz.tabular.readers.dispatch import read_table

        return ArraySource(read_table(X, self.read_options), y)


def load_from_arguments(model: Any, arguments: dict[str, Any]) -> TreeOrForest:
    """Load `model` with the parameters of `load` in `arguments`, and remove them."""
    request = LoadRequest.pop_from(arguments)
    if arguments.pop("table", None) is not None:
        raise TreevizError("table requires a database connection. Pass X=connection, table='customers'.")
    return request.load_model(model)


def render_format(format_name: str, model: Any, arguments: dict[str, Any]) -> str | bytes:
    """Load `model` and write it in the format `format_name`. `arguments` holds the options of both steps."""
    output_format = FORMATS[format_name]
    # A connection's table is also the one that exported SQL selects from.
    options = output_format.build_options(arguments)
    request = LoadRequest.pop_from(arguments)
    validate_format_options(arguments, [format_name])
    return render_model(format_name, request.load_model(model), options)


def render_text(format_name: str, model: Any, arguments: dict[str, Any]) -> str:
    """Call `render_format` with `format_name`, `model` and `arguments`, for a text format."""
    return cast(str, render_format(format_name, model, arguments))


def render_bytes(format_name: str, model: Any, arguments: dict[str, Any]) -> bytes:
    """Call `render_format` with `format_name`, `model` and `arguments`, for a binary format."""
    return cast(bytes, render_format(format_name, model, arguments))
