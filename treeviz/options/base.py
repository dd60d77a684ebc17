"""The base class of the option groups: frozen records whose fields carry their constraint and help text."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.constraints import Constraint


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """A group of options, validated on construction."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value, constraint = getattr(self, option.name), option.metadata.get("constraint")
            if constraint and value is not option.default and not constraint.accepts(value):
                raise TreevizError(
                    f"{format_parameter(option.name)} must be {constraint.description}; got {value!r:.60}."
                )

    @classmethod
    def get_names(cls) -> tuple[str, ...]:
        """Return the names of the group's options."""
        return tuple(option.name for option in fields(cls))

    @classmethod
    def pop_from(cls, arguments: dict[str, Any]) -> Self:
        """Build the group from its entries in `arguments`, and remove those entries."""
        return cls(**{name: arguments.pop(name) for name in cls.get_names() if name in arguments})


def define_option(default: Any, constraint: Constraint, help: str) -> Any:
    """Declare a field with a `default` and a `constraint`. It gets a command-line flag with the text `help`."""
    return field(default=default, metadata={"constraint": constraint, "help": help})


def to_name_list(value: Any) -> list[str]:
    """Normalize `value`, which is None, one name or a collection of names, to a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else [str(name) for name in value]


def join_names(items: Iterable[object]) -> str:
    """Join `items` with commas, quoted so that `constraints.split_names` restores them."""
    texts = map(str, items)
    return ",".join('"' + text.replace('"', '""') + '"' if {",", '"'} & set(text) else text for text in texts)
