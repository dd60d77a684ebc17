"""Encodings for data in script elements. templates/viewer/decoding.js has the decoders."""

import json
import zlib
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray


def serialize_script_json(data: Any) -> str:
    """Serialize `data` as JSON without a "<", which could close the enclosing script element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def encode_compressed_json(data: Any) -> str:
    """Serialize `data` as JSON, compress it with zlib and encode it in base 85."""
    return _encode_base85(zlib.compress(serialize_script_json(data).encode()))


def encode_byte_planes(values: FloatArray) -> str:
    """Encode `values` in hexadecimal: the first byte of every big-endian float64, then the second, and so on.

    Corresponding bytes are similar, so this order compresses well.
    """
    return values.astype(">f8").view(np.uint8).reshape(-1, 8).T.tobytes().hex()


def _encode_base85(content: bytes) -> str:
    """Encode every four bytes as five digits, after one digit for the number of padding bytes.

    The digits are the ASCII characters from "(" onward, with "~" in place of "<".
    """
    n_padding_bytes = -len(content) % 4
    words = np.frombuffer(content + bytes(n_padding_bytes), ">u4").astype(np.int64)
    digits = np.append(n_padding_bytes, words[:, None] // 85 ** np.arange(4, -1, -1) % 85)
    return bytes((digits + ord("(")).astype(np.uint8)).decode().replace("<", "~")
