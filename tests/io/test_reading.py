import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io import limits
from mnam.io.reading import read_table

CLEAN = "city,area,price\nZürich,1.5,10\nNew York,,20\nSão Paulo,3.5,30\n"
CELLS = {
    "city": ["Zürich", "New York", "São Paulo"],
    "area": ["1.5", "", "3.5"],
    "price": ["10", "20", "30"],
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(DataSettings(path=str(path), **options))

    return read


def cells(frame):
    return frame.astype(object).where(frame.notna(), "").to_dict("list")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("city,area", " city , area"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# exported today\n" + CLEAN,
        "Sales report\n\n" + CLEAN,
        "Sales report,,\nYear,2024,\n,,\n" + CLEAN,
        CLEAN + "Total,5,60\n",
    ],
)
def test_ways_of_saving_give_the_same_cells(read, content):
    assert cells(read(content)) == CELLS


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert cells(read(packed, f"table.csv.{suffix}")) == CELLS
    with pytest.raises(InputError, match="damaged"):
        read(packed[:-12], f"cut.csv.{suffix}")


def test_zstandard(read):
    assert cells(read(pa.compress(CLEAN.encode(), "zstd", asbytes=True), "table.csv.zst")) == CELLS


def test_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert cells(read_table(DataSettings(path=str(tmp_path / "table.zip")))) == CELLS


def test_aligned_table_without_header(read):
    frame = read(' 18.0   8   130.  1\t"big red car"\n  9.5   4   ?     3\t"van"\n' * 3, header=False)
    assert list(frame) == ["c0", "c1", "c2", "c3", "c4"]
    assert frame.iloc[0].tolist() == ["18.0", "8", "130.", "1", "big red car"]
    assert frame.iloc[1].tolist() == ["9.5", "4", "?", "3", "van"]


@pytest.mark.parametrize(
    "lines",
    [
        ["x", "1,5", "2,5"],
        ["floor area", "1.5", "2.5"],
        ["when", "2024-01-01 10:00", "2024-01-02 11:00"],
        ["region", "near bay", "inland", "island"],
    ],
)
def test_one_column_stays_whole(read, lines):
    assert cells(read("\n".join(lines))) == {lines[0]: lines[1:]}


def test_short_rows_keep_their_place(read):
    frame = read('a,b,c\n1,2,3\n\n4,5\n"x\ny",7,8\n\n9\n10,11,12,,\n13,14,15\n')
    assert frame["a"].tolist() == ["1", "4", "x\ny", "9", "10", "13"]
    assert cells(frame)["c"] == ["3", "", "8", "", "12", "15"]
    assert "2 short rows" in frame.attrs["notes"][0]


@pytest.mark.parametrize("header", [",a,b", "a,b"])
def test_row_names_get_a_heading(read, header):
    assert cells(read(f"{header}\n1,5,6\n2,7,8\n")) == {"c0": ["1", "2"], "a": ["5", "7"], "b": ["6", "8"]}


def test_workbook_skips_cover_sheet_and_title(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Read me", "Made today"]).to_excel(book, sheet_name="Cover", header=False, index=False)
        pd.DataFrame({"id": ["007", "008"], "y": [1.5, 2]}).to_excel(
            book, sheet_name="Données", index=False, startrow=2, startcol=1
        )
        book.sheets["Données"]["A1"] = "Sales"
    assert cells(read_table(DataSettings(path=str(path)))) == {"id": ["007", "008"], "y": [1.5, 2]}
    assert list(read_table(DataSettings(path=str(path), sheet="cover"))) == ["Read me"]
    with pytest.raises(InputError, match="'Cover', 'Données'"):
        read_table(DataSettings(path=str(path), sheet="Other"))


def test_parquet_keeps_a_named_index(tmp_path):
    pd.DataFrame({"key": [2**60 + 1, 5], "y": [0.1, 0.2]}).set_index("key").to_parquet(tmp_path / "t.parquet")
    frame = read_table(DataSettings(path=str(tmp_path / "t.parquet")))
    assert cells(frame) == {"key": [2**60 + 1, 5], "y": [0.1, 0.2]}


def test_options_override_detection(read):
    assert cells(read("имя:b\nдым:2\n".encode("koi8-r"), separator=":", encoding="koi8-r"))["имя"] == ["дым"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "Row 3 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "Row 2 has 2 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "quote"),
        ('a,b\n1,2\n3,"4\n5,6\n', "quote"),
        (b"PAR1 cut short", "damaged"),
        (b"PK\x03\x04 cut short", "workbook"),
        (bytes(range(256)) * 4, "not readable as text"),
    ],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_file_suggests_the_nearest(tmp_path):
    (tmp_path / "houses.csv").touch()
    with pytest.raises(InputError, match=r"does not exist\. Did you mean 'houses\.csv'"):
        read_table(DataSettings(path=str(tmp_path / "house.csv")))


def test_limits_are_named(read, monkeypatch):
    with pytest.raises(InputError, match="limit is 10,000"):
        read("x," * 10_001 + "y\n" + "1," * 10_001 + "2\n", separator=",")
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000)
    with pytest.raises(InputError, match="limit"):
        read(gzip.compress(CLEAN.encode() * 100), "table.csv.gz")


def test_reading_imports_nothing_heavy():
    code = (
        "import sys, mnam.io.reading, mnam.io.delimited, mnam.columns.prepare, mnam.io.writing;"
        "sys.exit(bool({'sklearn', 'scipy', 'torch'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
