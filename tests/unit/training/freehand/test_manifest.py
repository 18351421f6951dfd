"""Manifests are read as people and spreadsheets write them, and never misread without an error."""

import csv
import unicodedata

import pytest

from sonokine_training.freehand.manifest import Entry, read_manifest
from support import expect_error

FAN_ENTRY = Entry(file="0.nrrd", subject="baby 0", geometry="fan", span_deg=5, pivot_mm=-81, poses="0.npy")


@pytest.fixture
def read_text(tmp_path):
    """Return a function that saves a manifest beside 0.nrrd and 1.nrrd, and reads it."""
    (tmp_path / "0.nrrd").touch()
    (tmp_path / "1.nrrd").touch()

    def save_and_read(text, encoding="utf-8", volumes=False):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path, volumes)

    return save_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_spreadsheet_formatting_is_removed(read_text, encoding):
    text = "Hip study;;;\r\nFile ; Subject;Geometry;Span deg;Pivot_mm;Poses\r\n"
    text += "0.nrrd;Baby 0 ;Fan;5,0°;−81 mm;0.npy\r\n;;;;;\r\n"
    assert read_text(text, encoding, volumes=True) == [FAN_ENTRY]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_delimiter_is_detected_despite_commas_in_cells(tmp_path, delimiter, quoting):
    (tmp_path / "left, hip.nrrd").touch()
    with (tmp_path / "manifest.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([["file", "subject", "Pivot, mm"], ["left, hip.nrrd", "O'Neil, A", "-7,5"]])
    assert read_manifest(tmp_path, False) == [Entry(file="left, hip.nrrd", subject="o'neil, a", pivot_mm=-7.5)]


@pytest.mark.parametrize(
    "text",
    [
        "file,subject\n0.nrrd,a",
        "File list, by subject\nfile, subject\n0.nrrd, a",
        "sep=;\nfile\t;subject\n0.nrrd\t;a",
        '"file" ; "subject"\n"0.nrrd" ; "a"',
        "| file | subject |\n| 0.nrrd | a |",
        "File name,Subject ID,,\n0.nrrd,a,,",
        ",file,subject\n0,0.nrrd,a",
        "#,file,subject,Notes,# age\n1,0.nrrd,a,cried,6",
        "file,subject,pivot_mm\n0.nrrd,a",
    ],
)
def test_table_layouts_give_same_entry(read_text, text):
    assert read_text(text) == [Entry(file="0.nrrd", subject="a")]


@pytest.mark.parametrize(
    ("heading", "column"),
    [
        ("Pivot (mm)", "pivot_mm"),
        ("PIVOT [mm]", "pivot_mm"),
        ("pivot-mm", "pivot_mm"),
        ("PivotMm", "pivot_mm"),
        ("Pivot\u00a0/ mm", "pivot_mm"),
        ("Pivot in millimetres", "pivot_mm"),
        ("Pivot", "pivot_mm"),
        ("Span (°)", "span_deg"),
        ("Span (degrees)", "span_deg"),
        ("Pixel size (mm)", "pixel_mm"),
        ("Slice spacing (mm)", "slice_mm"),
        ("Frame axis", "frame_axis"),
    ],
)
def test_typed_heading_sets_its_column(read_text, heading, column):
    assert read_text(f"file,subject,{heading}\n0.nrrd,a,2") == [Entry(file="0.nrrd", subject="a", **{column: 2})]


def test_every_entry_field_is_a_column(read_text):
    assert read_text(",".join(Entry.model_fields) + "\n0.nrrd,a") == [Entry(file="0.nrrd", subject="a")]


@pytest.mark.parametrize("heading", ["Pivto_mm", "Pivot (cm)", "Span (rad)", "age"])
def test_unknown_column_is_refused_by_name(read_text, heading):
    with expect_error("manifest_column_unknown") as caught:
        read_text(f"file,subject,{heading}\n0.nrrd,a,2")
    assert f'"{heading}"' in str(caught.value)


@pytest.mark.parametrize(
    ("text", "code", "field", "pattern"),
    [
        ("", "manifest_heading_missing", None, None),
        ("file\n0.nrrd\n1.nrrd", "manifest_heading_missing", None, "file and subject"),
        ("file subject\n0.nrrd a", "manifest_heading_missing", None, None),
        ("file,subject,pivot_mm,Pivot (mm)\n0.nrrd,a,1,2", "manifest_column_duplicate", "pivot_mm", None),
        ("file,subject,pivot_mm\n0.nrrd,a,-7,5", "manifest_column_unnamed", None, "line 2: column 4"),
        ("file,subject,\n0.nrrd,a,-7", "manifest_column_unnamed", None, "line 2: column 3"),
        ("Title\nfile,subject,span_deg\n0.nrrd,a,200", "manifest_value_invalid", "span_deg", "line 3"),
        ("file,subject\n0.nrrd", "manifest_value_invalid", "subject", "line 2"),
        ("file,subject\n2.nrrd,a", "manifest_file_missing", "file", "line 2: 2.nrrd"),
        ("file,subject\n0.nrrd,a\n0.nrrd,b", "manifest_file_duplicate", "file", "line 3: 0.nrrd"),
    ],
)
def test_invalid_manifest_is_refused_with_its_cause(read_text, text, code, field, pattern):
    with expect_error(code, field=field, match=pattern):
        read_text(text)


@pytest.mark.parametrize("geometry", ["fan", ""])
def test_volume_needs_complete_geometry(read_text, geometry):
    with expect_error("manifest_geometry_incomplete", field="geometry", match="line 2: geometry must be"):
        read_text(f"file,subject,geometry\n0.nrrd,a,{geometry}", volumes=True)


def test_missing_manifest_is_refused(tmp_path):
    with expect_error("manifest_missing"):
        read_manifest(tmp_path, False)


def test_excel_code_page_is_read(read_text):
    assert read_text("file,subject\n0.nrrd,zoë", "cp1252") == [Entry(file="0.nrrd", subject="zoë")]


def test_file_name_that_starts_with_hash_is_not_a_comment(read_text, tmp_path):
    (tmp_path / "#3.nrrd").touch()
    entries = read_text("file,subject\n# first visit, in May\n#\n#3.nrrd,a\n#0.nrrd,b\n1.nrrd,c")
    assert [entry.file for entry in entries] == ["#3.nrrd", "1.nrrd"]


def test_subject_is_independent_of_unicode_form_and_case(read_text):
    entries = read_text("file,subject\n0.nrrd,Zo\u00eb\n1.nrrd,ZOE\u0308")
    assert [entry.subject for entry in entries] == ["zo\u00eb", "zo\u00eb"]


@pytest.mark.parametrize(("disk_form", "manifest_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_file_is_found_in_either_unicode_form(read_text, tmp_path, disk_form, manifest_form):
    sweep_name = unicodedata.normalize(disk_form, "bébé/Zoë.nrrd")
    poses_name = unicodedata.normalize(disk_form, "bébé/Zoë.npy")
    (tmp_path / sweep_name).parent.mkdir()
    (tmp_path / sweep_name).touch()
    (tmp_path / poses_name).touch()
    text = unicodedata.normalize(manifest_form, "file,subject,poses\nbébé\\Zoë.nrrd,a,bébé/Zoë.npy")
    [entry] = read_text(text)
    assert (entry.file, entry.poses) == (sweep_name, poses_name)
    with expect_error("manifest_file_duplicate"):
        read_text(f"{text}\n{sweep_name},b")


@pytest.mark.parametrize(
    "subject",
    ["josé", "łukasz", "nguyễn", "иван", "محمد", "李明", "김민수", "àà"],
)
def test_utf8_subject_in_any_script_is_preserved(read_text, subject):
    assert read_text(f"file,subject\n0.nrrd,{subject}") == [Entry(file="0.nrrd", subject=subject)]
