"""Reads, decompresses and decodes input files, and converts each failure to a TreevizError."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from io import BytesIO
from pathlib import Path

from treeviz.exceptions import TreevizError, format_parameter, format_suggestion, get_first_line

# The limit on decompressed bytes is _MAX_COMPRESSION_RATIO times the file size, clipped to this range.
_MIN_SIZE_LIMIT = 256 * 10**6
_MAX_SIZE_LIMIT = 8 * 10**9
_MAX_COMPRESSION_RATIO = 100
_CHUNK_SIZE = 2**24
_DETECTION_SIZE = 20_000
_PREVIEW_LENGTH = 100
_MAX_GUESSES = 2


def read_file_bytes(path: Path) -> bytes:
    """Return the content of the file at `path`. If it does not exist, the error suggests a similar name."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        sibling_names = [sibling.name for sibling in path.parent.glob(f"*{path.suffix}")]
        remedy = format_suggestion(path.name, sibling_names, "Check the path.")
        raise TreevizError(f"There is no file {str(path)!r}. {remedy}") from None
    except OSError as error:
        raise TreevizError(f"Cannot read {str(path)!r}: {error.strerror}. Pass a readable file.") from None


def decompress_gzip(content: bytes, source: str) -> bytes:
    """Decompress the `content` of the file named `source`, within the size limit."""
    import gzip
    import zlib

    stream = gzip.GzipFile(fileobj=BytesIO(content))
    decompressed = BytesIO()
    try:
        while decompressed.write(stream.read(_CHUNK_SIZE)):
            validate_decompressed_size(len(content), decompressed.tell(), source)
    except (OSError, EOFError, zlib.error) as error:
        raise TreevizError(
            f"{source} is truncated or corrupt ({get_first_line(error)}). Copy or download it again."
        ) from None
    return decompressed.getvalue()


def validate_decompressed_size(file_size: int, decompressed_size: int, source: str) -> None:
    """Raise TreevizError if `decompressed_size` exceeds the limit for the file `source`, of `file_size` bytes."""
    limit = min(max(_MIN_SIZE_LIMIT, _MAX_COMPRESSION_RATIO * file_size), _MAX_SIZE_LIMIT)
    if decompressed_size > limit:
        raise TreevizError(
            f"{source} expands past {limit // 10**6:,} MB, the limit for a compressed file of its size. "
            "If you trust it, decompress it or save it as CSV first."
        )


def transcode_to_utf8(content: bytes, encoding: str, source: str) -> bytes:
    """Convert the `content` of the file named `source` from `encoding` to UTF-8, without a byte order mark."""
    if encoding == "utf-8" and content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        transcoded = content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise TreevizError(
            f"{format_parameter('encoding', encoding)} is not a text encoding. Use one such as utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError as error:
        error_offset = getattr(error, "start", 0)
        line_number = 1 + content.count(b"\n", 0, error_offset)
        is_truncated = "end of data" in str(error)
        cause = f"it is truncated on line {line_number}" if is_truncated else f"see line {line_number}"
    else:
        if b"\0" not in transcoded:
            return transcoded
        error_offset = 0
        line_number = 1 + transcoded.count(b"\n", 0, transcoded.index(b"\0"))
        cause = f"line {line_number} has a NUL character"
    remedy = _suggest_encoding(content, error_offset) or (
        f"If it is a table, set {format_parameter('encoding')} to a value such as cp1252, cp949 or utf-16, "
        "or save it as UTF-8 CSV, Excel or Parquet."
    )
    raise TreevizError(f"{source} is not {encoding.upper()} text ({cause}). {remedy}")


def _suggest_encoding(content: bytes, error_offset: int) -> str | None:
    """Describe chardet's best guesses that decode `content`. A guess can be wrong, so it is shown and not applied."""
    import chardet

    start = content.rfind(b"\n", 0, error_offset) + 1 if error_offset > _DETECTION_SIZE // 2 else 0
    encoding_by_preview: dict[str, str] = {}
    for guess in chardet.detect_all(content[start : start + _DETECTION_SIZE], prefer_superset=True):
        encoding = (guess["encoding"] or "utf-8").lower()
        if preview := _format_preview(content, encoding):
            encoding_by_preview.setdefault(preview, encoding)
        if len(encoding_by_preview) == _MAX_GUESSES:
            break
    if not encoding_by_preview:
        return None
    previews = [
        f"With {format_parameter('encoding', encoding)}, {preview}."
        for preview, encoding in encoding_by_preview.items()
    ]
    return " ".join([*previews, "Pass the encoding that reads correctly, or save the file as UTF-8."])


def _format_preview(content: bytes, encoding: str) -> str | None:
    """Describe the decoded header, or return None if `content` is not text in `encoding`."""
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError):
        return None
    lines = text.strip().splitlines()
    if "\0" in text or not lines:
        return None
    preview = f"the header is {lines[0][:_PREVIEW_LENGTH]!r}"
    # An ASCII header looks the same in most encodings.
    example = next((line for line in lines if not line.isascii()), lines[0])
    if example != lines[0]:
        preview += f" and a row is {example[:_PREVIEW_LENGTH]!r}"
    return preview
