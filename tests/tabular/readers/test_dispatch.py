"""Format detection, streams, compression and text encodings."""

import gzip
import io
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from support.forms import make_orders, write_text_variant, write_workbook_variant
from support.tables import make_patients
from support.tabular import PATIENTS_CSV, PATIENTS_RULES, fit_bytes

import treeviz
from treeviz._utils import input_files
from treeviz.exceptions import use_command_line_spelling

PATIENTS_WORKBOOK = write_workbook_variant(make_patients(), np.random.default_rng(0))
CP1252_CONTENT = PATIENTS_CSV.replace("LOW", "LÖW").encode("cp1252")


@pytest.mark.parametrize("seed", range(12))
def test_every_file_variant_gives_same_tree(seed, fit_file):
    frame = make_orders(seed)
    rng = np.random.default_rng(seed)
    expected_tree = treeviz.fit(frame, "y", max_depth=None)
    expected_rules = treeviz.to_rules(expected_tree)
    variants = [write_text_variant(frame, rng) for _ in range(6)]
    variants.append(write_workbook_variant(frame, rng))
    variants.append(frame.set_axis(frame.index * 2 % 61).to_parquet())
    for content in variants:
        tree = fit_file(content, "y", max_depth=None)
        assert treeviz.to_rules(tree) == expected_rules
        assert tree.data_summary.columns == expected_tree.data_summary.columns
    assert treeviz.to_rules(treeviz.fit(pl.from_pandas(frame), "y", max_depth=None)) == expected_rules


def test_text_and_binary_streams_are_read():
    for stream in (io.StringIO(PATIENTS_CSV), io.BytesIO(PATIENTS_WORKBOOK)):
        assert treeviz.to_rules(treeviz.fit(stream, "Drug")) == PATIENTS_RULES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(gzip.compress(PATIENTS_CSV.encode()), "truncated", id="gzip"),
        pytest.param(make_patients().to_parquet(), "truncated", id="parquet"),
        pytest.param(PATIENTS_WORKBOOK, "truncated", id="workbook"),
    ],
)
def test_truncated_binary_file_is_rejected(content, message, fit_file):
    with pytest.raises(treeviz.TreevizError, match=message):
        fit_file(content[:-99])


def test_excessive_compression_ratio_is_rejected(fit_file, monkeypatch):
    monkeypatch.setattr(input_files, "_MIN_SIZE_LIMIT", 10**6)
    workbook_buffer = io.BytesIO(PATIENTS_WORKBOOK)
    with zipfile.ZipFile(workbook_buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", b" " * 10**7)
    for content in (gzip.compress(b"1,2\n" * 10**6), workbook_buffer.getvalue()):
        with pytest.raises(treeviz.TreevizError, match="expands past"):
            fit_file(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(bytes(range(256)) * 9, "not UTF-8 text", id="binary"),
        pytest.param(CP1252_CONTENT, r"see line \d.*--encoding", id="cp1252"),
        pytest.param(PATIENTS_CSV.encode("utf-16-le"), "--encoding", id="utf-16 without byte order mark"),
    ],
)
def test_undecodable_file_is_rejected(content, message, fit_file):
    with use_command_line_spelling(), pytest.raises(treeviz.TreevizError, match=message):
        fit_file(content)


def test_encoding_parameter_decodes_file(fit_file):
    assert "LÖW" in treeviz.to_rules(fit_file(CP1252_CONTENT, encoding="cp1252"))
    assert treeviz.to_rules(fit_file(PATIENTS_CSV.encode("utf-16"), encoding="utf-16")) == PATIENTS_RULES


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_byte_order_mark_is_read(encoding):
    text = "\ufeff" + make_patients().to_csv(index=False, sep="\t", lineterminator="\r\n")
    assert treeviz.to_rules(fit_bytes(text.encode(encoding), "Drug")) == PATIENTS_RULES


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("颜色,重量,y\n红色,12,是\n绿色,30,否\n红色,14,是\n绿色,28,否\n", "gbk"),
        ("город,вес,y\n" + "Москва,1,хорошо\nКазань,2,плохо\n" * 5, "cp1251"),
        ("town,weight,y\n" + "Bonn,1,gut\n" * 3000 + "Köln,2,mäßig\nMünchen,2,schön\n" * 5, "cp1252"),
    ],
    ids=["gbk", "cp1251", "cp1252"],
)
def test_encoding_error_suggests_encoding_that_decodes_file(text, encoding):
    content = text.encode(encoding)
    header = text.split()[0]
    with use_command_line_spelling(), pytest.raises(treeviz.TreevizError, match=f"the header is '{header}'") as error:
        fit_bytes(content)
    suggested_encoding = re.search(r"--encoding ([\w-]+)", str(error.value))[1]
    assert content.decode(suggested_encoding) == text


def test_nul_character_is_located():
    with pytest.raises(treeviz.TreevizError, match="line 3 has a NUL character"):
        fit_bytes(b"x,y\n1,a\n2,b\0\n")
