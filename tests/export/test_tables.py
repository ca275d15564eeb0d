import csv
import datetime
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from texture_app.data.sheets import read_sheet
from texture_app.errors import UserError
from texture_app.export.tables import write_table

ALTERED = ["007", "1e5", "3-4", "1,5", "SEPT2", "1 Mar", "12:30", "50%", "TRUE", "2024-01-02T10:00"]
RUN = ["=1+1", "+a", "-b", "@SUM(A1)", '=HYPERLINK("http://x","y")', '="quoted"']
HARMLESS = ["Ipê-amarelo", "c01", "a, b", 'say "x"', "c01_001_a_w01.png", "Quercus × 2"]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("suffix", ["csv", "XLSX"])
def test_a_label_sheet_imports_unchanged(tmp_path, suffix):
    names = [*ALTERED, *RUN, *HARMLESS, "a;=1+1;b", "=" + "x" * 300]
    rows = [{"file": f"{n}.png", "label": name, "specimen": name} for n, name in enumerate(names)]
    write_table(path := tmp_path / f"labels.{suffix}", rows)
    assert [(row.label, row.specimen) for row in read_sheet(path)] == [(n, n) for n in names]


def test_csv_wraps_only_what_excel_would_run_or_alter(tmp_path):
    write_table(path := tmp_path / "t.csv", [{"name": n} for n in ALTERED + RUN + HARMLESS])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert [cell for (cell,) in read_csv(path)[1:] if not cell.startswith('="')] == HARMLESS


def test_no_formula_starts_where_excel_splits_at_semicolons(tmp_path):
    write_table(path := tmp_path / "t.csv", [{"name": "a;=1+1;b"}])
    assert ";=" not in path.read_text("utf-8")


def test_a_plain_csv_guards_only_formulas(tmp_path):
    write_table(path := tmp_path / "t.csv", [{"a": "007", "b": "=1"}], plain=True)
    assert path.read_bytes().splitlines() == [b"a,b", b'007,"=""=1"""']


def test_a_worksheet_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    day = datetime.date(2024, 5, 1)
    row = {"=a": "=1+1", "b": "007", "c": np.float32(0.5), "d": day, "e": "\x01", "f": np.nan}
    write_table(path := tmp_path / "t.xlsx", [row])
    header, cells = openpyxl.load_workbook(path).active.rows
    assert header[0].data_type == "s"
    assert [cell.data_type for cell in cells[:4]] == ["s", "s", "n", "d"]
    assert [cell.value for cell in cells[:3]] == ["=1+1", "007", 0.5]


def test_columns_are_the_union_of_the_keys_unless_given(tmp_path):
    rows = [{"a": 1}, {"b": ["x", "y"]}]
    write_table(path := tmp_path / "t.csv", rows)
    assert read_csv(path) == [["a", "b"], ["1", ""], ["", "x; y"]]
    write_table(path, iter(rows), ["b", "c"])
    assert read_csv(path) == [["b", "c"], ["", ""], ["x; y", ""]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def rows():
        yield {"a": 1}
        raise KeyboardInterrupt

    (path := tmp_path / f"t.{suffix}").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, rows(), ["a"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"\.csv or \.xlsx"):
        write_table(tmp_path / "t.ods", [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a cap on the size of files")
def test_a_full_disk_gives_its_message_and_no_traceback(tmp_path):
    script = """if True:
        import resource, sys
        from texture_app.errors import UserError
        from texture_app.export.tables import write_table
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        for name, count in (("a.csv", 3000), ("a.xlsx", 3000), ("a.xlsx", 30), ("a.xlsx", 1)):
            try:
                write_table(f"{sys.argv[1]}/{name}", [{"label": "oak"}] * count)
            except UserError as error:
                print(error)
    """
    run = subprocess.run([sys.executable, "-Bc", script, tmp_path], capture_output=True, text=True)
    assert (run.stderr, run.stdout.count("Cannot write")) == ("", 4)
    assert not list(tmp_path.iterdir())
