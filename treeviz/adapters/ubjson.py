"""Decodes the subset of UBJSON that XGBoost writes. XGBoost's own parser trusts the lengths in a file, and crashes."""

import struct
import sys
from array import array
from typing import Any

from treeviz.exceptions import InvalidModelError

_NUMBER_FORMATS = {b"i": "b", b"U": "B", b"I": "h", b"l": "i", b"L": "q", b"d": "f", b"D": "d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode_ubjson(content: bytes) -> Any:
    """Return the document in `content`. Typed arrays become `array.array`, which keeps them compact."""
    return _Decoder(content).read_value()


class _Decoder:
    """Reads consecutive values from a buffer, and checks every length against its size."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._offset = 0

    def read_value(self) -> Any:
        """Decode the value at the current offset, and advance past it."""
        marker = self._read_bytes(1)
        if marker == b"{":
            entries = {}
            while not self._skip_marker(b"}"):
                key = self._read_string()
                entries[key] = self.read_value()
            return entries
        if marker == b"[":
            return self._read_array()
        if marker == b"S":
            return self._read_string()
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        number_format = ">" + self._get_number_format(marker)
        return struct.unpack(number_format, self._read_bytes(struct.calcsize(number_format)))[0]

    def _read_array(self) -> Any:
        if self._skip_marker(b"$"):
            numbers = array(self._get_number_format(self._read_bytes(1)))
            if not self._skip_marker(b"#"):
                raise InvalidModelError(f"the typed array at byte {self._offset} has no length")
            numbers.frombytes(self._read_bytes(self._read_length() * numbers.itemsize))
            if sys.byteorder == "little":
                numbers.byteswap()
            return numbers
        if self._skip_marker(b"#"):
            return [self.read_value() for _ in range(self._read_length())]
        values = []
        while not self._skip_marker(b"]"):
            values.append(self.read_value())
        return values

    def _read_string(self) -> str:
        return self._read_bytes(self._read_length()).decode()

    def _read_length(self) -> int:
        length = self.read_value()
        if not isinstance(length, int) or length < 0:
            raise InvalidModelError(f"the length before byte {self._offset} is not a non-negative integer")
        return length

    def _read_bytes(self, byte_count: int) -> bytes:
        start = self._offset
        self._offset += byte_count
        if self._offset > len(self._content):
            raise InvalidModelError(f"it is truncated in the value at byte {start}")
        return self._content[start : self._offset]

    def _skip_marker(self, marker: bytes) -> bool:
        is_present = self._content.startswith(marker, self._offset)
        if is_present:
            self._offset += 1
        return is_present

    def _get_number_format(self, marker: bytes) -> str:
        if marker not in _NUMBER_FORMATS:
            raise InvalidModelError(f"the type marker {marker!r} before byte {self._offset} is unknown")
        return _NUMBER_FORMATS[marker]
