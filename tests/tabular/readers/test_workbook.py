"""Workbooks: sheet selection, merged cells, number formats and the limit on a sheet's extent."""

import io
import struct
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from msoffcrypto.format.ooxml import OOXMLFile
from odf import opendocument
from odf import table as odf_table
from odf import text as odf_text
from support.tables import make_patients
from support.tabular import PATIENTS_RULES, fit_bytes

import treeviz

ZIP_ROWS = [["zip", "y"], *([code, "a" if code == 501 else "b"] for code in [501, 2139, 10001] * 3)]
# Record types of MS-XLSB, under the names of its specification.
XLSB_RECORD_TYPES = {
    "BrtRowHdr": 0,
    "BrtCellReal": 5,
    "BrtCellSt": 6,
    "BrtBeginSheet": 129,
    "BrtEndSheet": 130,
    "BrtEndBook": 132,
    "BrtEndBundleShs": 144,
    "BrtBeginSheetData": 145,
    "BrtEndSheetData": 146,
    "BrtWsDim": 148,
    "BrtBundleSh": 156,
}


def save_to_bytes(workbook):
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def write_sheets(frame_by_sheet):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as writer:
        for sheet_name, frame in frame_by_sheet.items():
            frame.to_excel(writer, sheet_name=sheet_name, index=False)
    return buffer.getvalue()


# In each writer, `distant_cell` is the zero-based row and column of one more cell with a value.
def write_xlsx(rows, number_format="General", distant_cell=None):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in rows:
        sheet.append(row)
        sheet.cell(sheet.max_row, 1).number_format = number_format
    if distant_cell:
        row_index, column_index = distant_cell
        sheet.cell(row_index + 1, column_index + 1, "x")
    return save_to_bytes(workbook)


def write_xls(rows, number_format="General", distant_cell=None):
    workbook = xlwt.Workbook()
    style = xlwt.easyxf(num_format_str=number_format)
    sheet = workbook.add_sheet("Sheet")
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            sheet.write(row_index, column_index, value, style)
    if distant_cell:
        sheet.write(*distant_cell, "x")
    return save_to_bytes(workbook)


def write_ods(rows, number_format="General", distant_cell=None):
    workbook = opendocument.OpenDocumentSpreadsheet()
    sheet = odf_table.Table(name="Sheet", parent=workbook.spreadsheet)

    def add_row(values, column_offset=0):
        row = odf_table.TableRow(parent=sheet)
        if column_offset:
            odf_table.TableCell(numbercolumnsrepeated=column_offset, parent=row)
        for value in values:
            if isinstance(value, str):
                odf_text.P(text=value, parent=odf_table.TableCell(parent=row, valuetype="string"))
            else:
                displayed_text = str(value).zfill(number_format.count("0"))
                odf_text.P(text=displayed_text, parent=odf_table.TableCell(parent=row, valuetype="float", value=value))

    for values in rows:
        add_row(values)
    if distant_cell:
        row_index, column_index = distant_cell
        odf_table.TableCell(parent=odf_table.TableRow(numberrowsrepeated=row_index - len(rows), parent=sheet))
        add_row(["x"], column_offset=column_index)
    return save_to_bytes(workbook)


def encode_xlsb_record(type_name, payload=b""):
    record_type = XLSB_RECORD_TYPES[type_name]
    type_bytes = [record_type] if record_type < 128 else [record_type & 0x7F | 0x80, record_type >> 7]
    return bytes([*type_bytes, len(payload)]) + payload


def encode_xlsb_string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def encode_xlsb_cell(row_index, column_index, value):
    row_header = encode_xlsb_record("BrtRowHdr", struct.pack("<I", row_index) + bytes(13))
    cell_header = struct.pack("<II", column_index, 0)
    if isinstance(value, str):
        return row_header + encode_xlsb_record("BrtCellSt", cell_header + encode_xlsb_string(value))
    return row_header + encode_xlsb_record("BrtCellReal", cell_header + struct.pack("<d", value))


def format_relationship(relationship_type, target):
    type_uri = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{relationship_type}"
    return f'<Relationships><Relationship Id="rId1" Type="{type_uri}" Target="{target}"/></Relationships>'


def write_xlsb(rows, distant_cell=None):
    sheet_records = [
        encode_xlsb_record("BrtBeginSheet"),
        encode_xlsb_record("BrtWsDim", struct.pack("<4I", 0, len(rows), 0, 1)),
        encode_xlsb_record("BrtBeginSheetData"),
    ]
    for row_index, row in enumerate(rows):
        sheet_records += [encode_xlsb_cell(row_index, column_index, value) for column_index, value in enumerate(row)]
    if distant_cell:
        sheet_records.append(encode_xlsb_cell(*distant_cell, "x"))
    sheet_records += [encode_xlsb_record("BrtEndSheetData"), encode_xlsb_record("BrtEndSheet")]
    workbook_records = [
        encode_xlsb_record("BrtBundleSh", bytes(8) + encode_xlsb_string("rId1") + encode_xlsb_string("Sheet")),
        encode_xlsb_record("BrtEndBundleShs"),
        encode_xlsb_record("BrtEndBook"),
    ]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("_rels/.rels", format_relationship("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", b"".join(workbook_records))
        archive.writestr("xl/_rels/workbook.bin.rels", format_relationship("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/worksheets/sheet1.bin", b"".join(sheet_records))
    return buffer.getvalue()


@pytest.fixture(scope="module")
def two_sheet_workbook():
    return write_sheets({"New": make_patients().drop(columns="Drug"), "Old": make_patients()})


@pytest.mark.parametrize("sheet", ["old", 2, "2"])
def test_sheet_is_selected_by_name_or_number(sheet, two_sheet_workbook, fit_file):
    assert treeviz.to_rules(fit_file(two_sheet_workbook, sheet=sheet)) == PATIENTS_RULES


@pytest.mark.parametrize(
    ("params", "message"), [({}, "no column 'Drug'.*set sheet='Old'"), ({"sheet": "Olde"}, "mean 'Old'")]
)
def test_wrong_sheet_error_suggests_sheet(params, message, two_sheet_workbook, fit_file):
    with pytest.raises(treeviz.TreevizError, match=message):
        fit_file(two_sheet_workbook, **params)


@pytest.mark.parametrize("described_names", [["x", "y"], ["y", "x", "z"], ["x"]])
def test_data_dictionary_is_not_read_as_data(described_names):
    dictionary = pd.DataFrame({"Column": described_names, "Meaning": [f"about {name}" for name in described_names]})
    content = write_sheets({"Readme": dictionary, "My data": pd.DataFrame({"x": [3, 1, 4, 1], "y": [0, 1, 0, 1]})})
    with pytest.raises(treeviz.TreevizError, match=r"no column 'y', but the sheet 'My data' has.*sheet='My data'"):
        fit_bytes(content)
    assert fit_bytes(content, sheet="My data").data_summary.rows == 4


def test_password_protected_workbook_is_rejected(two_sheet_workbook, fit_file):
    buffer = io.BytesIO()
    OOXMLFile(io.BytesIO(two_sheet_workbook)).encrypt("secret", buffer)
    with pytest.raises(treeviz.TreevizError, match="is password-protected"):
        fit_file(buffer.getvalue())


def test_opendocument_sheet_is_read(fit_file):
    buffer = io.BytesIO()
    make_patients().to_excel(buffer, engine="odf", index=False)
    assert treeviz.to_rules(fit_file(buffer.getvalue())) == PATIENTS_RULES


def test_merged_cell_applies_to_each_row(fit_file):
    frame = make_patients().sort_values(["Drug", "BP"])
    buffer = io.BytesIO()
    frame.set_index(["Drug", "BP"]).to_excel(buffer, engine="xlsxwriter")
    assert fit_file(buffer.getvalue()).predict(frame).tolist() == frame.Drug.tolist()


@pytest.mark.parametrize("write_workbook", [write_xlsx, write_xls, write_ods])
def test_zero_padded_number_format_keeps_leading_zeros(write_workbook):
    tree = fit_bytes(write_workbook(ZIP_ROWS, "00000"))
    assert tree.features[0].categories == ("00501", "02139", "10001")
    assert fit_bytes(write_workbook(ZIP_ROWS)).features[0].categories is None


@pytest.mark.parametrize("write_workbook", [write_xlsx, write_xls, write_ods, write_xlsb])
def test_distant_cell_is_rejected_before_allocation(write_workbook):
    assert fit_bytes(write_workbook(ZIP_ROWS)).data_summary.rows == 9
    with pytest.raises(treeviz.TreevizError, match=r"spans 65,536 rows and 256 columns.* IV65536"):
        fit_bytes(write_workbook(ZIP_ROWS, distant_cell=(65_535, 255)))


def test_cell_in_last_column_is_rejected():
    with pytest.raises(treeviz.TreevizError, match="such as XFD120"):
        fit_bytes(write_xlsx(ZIP_ROWS, distant_cell=(119, 16_383)))


def test_distant_cell_without_value_is_ignored():
    workbook = openpyxl.load_workbook(io.BytesIO(write_xlsx(ZIP_ROWS)))
    workbook.active["T1048576"].number_format = "0.00"
    assert fit_bytes(save_to_bytes(workbook)).data_summary.rows == 9
