"""Reading of Weka's Attribute-Relation File Format (ARFF)."""

import re

import numpy as np

from treeviz.exceptions import TreevizError, get_first_line
from treeviz.tabular.table import Table, rename_columns

ARFF_SIGNATURE = re.compile(rb"(?:\s|%[^\n]*)*+@relation\s", re.IGNORECASE)
# liac-arff rejects date attributes and truncates integer ones. As strings, treeviz types them like any other text.
_RETYPED_ATTRIBUTE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'[^'\n]*'|"[^"\n]*"|\S+)\s+)(?:date|integer)\b.*""")


def read_arff(content: bytes, source: str) -> Table:
    """Read the UTF-8 `content` of the file `source`. A nominal attribute is categorical even if it holds numbers."""
    import arff

    # liac-arff expects a space after each keyword.
    text = re.sub(r"(?m)^ *(@\w+)\t", r"\1 ", content.decode())
    try:
        document = arff.loads(_RETYPED_ATTRIBUTE.sub(r"\1string", text))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise TreevizError(f"{source} is not a valid ARFF file: {get_first_line(error)}") from None
    if not document["data"]:
        raise TreevizError(f"{source} has attributes, but no rows.")
    names, attribute_types = zip(*document["attributes"])
    columns = [
        np.array(values, dtype=np.float64 if attribute_type in ("NUMERIC", "REAL") else object)
        for values, attribute_type in zip(zip(*document["data"]), attribute_types)
    ]
    declared_categories = {
        f"x{index}": None for index, attribute_type in enumerate(attribute_types) if isinstance(attribute_type, list)
    }
    return rename_columns(Table(columns, source=source, declared_categories=declared_categories), names)
