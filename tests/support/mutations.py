"""Seeded mutation of valid model files. Each mutator takes a file's `content` and a `random.Random`."""

import json
import re

EXTREME_NUMBERS = (
    -1,
    0,
    1,
    2,
    7,
    -3,
    99_999,
    9_999_999,
    2**24 - 1,
    2**31 - 1,
    2**63,
    10**400,
    0.5,
    1e308,
    float("nan"),
)
JSON_VALUES = (*EXTREME_NUMBERS, None, True, "", "x", "\ud800", [], {}, [[]], [0], ["x"], {"x": 1})
BYTE_COUNTS = (0, 1, 1, 1, 4)


def iterate_entries(container):
    """Yield (container, key) for every value nested in a JSON document."""
    keys = list(container) if isinstance(container, dict) else range(len(container))
    for key in keys:
        yield container, key
        if isinstance(container[key], dict | list):
            yield from iterate_entries(container[key])


def mutate_json(content, rng):
    """Delete, duplicate or replace one value."""
    document = json.loads(content)
    container, key = rng.choice(list(iterate_entries(document)))
    value = container[key]
    selector = rng.random()
    if selector < 0.15:
        del container[key]
    elif selector < 0.25 and isinstance(value, list):
        container[key] = value * 2
    elif selector < 0.7 and isinstance(value, int | float | str):
        number = rng.choice(EXTREME_NUMBERS)
        container[key] = str(number) if isinstance(value, str) else number
    else:
        container[key] = rng.choice(JSON_VALUES)
    return json.dumps(document, separators=(",", ":")).encode()


def mutate_text(content, rng):
    """Delete or duplicate one line, or replace one number."""
    if rng.random() < 0.3:
        lines = content.split(b"\n")
        index = rng.randrange(len(lines))
        lines[index : index + 1] = [lines[index]] * rng.choice((0, 2))
        return b"\n".join(lines)
    match = rng.choice(list(re.finditer(rb"-?\d[\d.e+-]*", content)))
    replacement = str(rng.choice((*EXTREME_NUMBERS, "", "inf", "1 1"))).encode()
    return content[: match.start()] + replacement + content[match.end() :]


def mutate_bytes(content, rng):
    """Overwrite, delete or insert a few bytes."""
    index = rng.randrange(len(content))
    inserted_bytes = rng.randbytes(rng.choice(BYTE_COUNTS))
    deleted_count = rng.choice(BYTE_COUNTS)
    return content[:index] + inserted_bytes + content[index + deleted_count :]
