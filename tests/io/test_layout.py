"""Every line is a row, the header or reported, and a file that can be read two ways names an option."""

import bz2
import datetime as dt
import gzip
import lzma
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from mnam.columns.prepare import prepare
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io import limits, unpacking
from mnam.io.reading import read_table

ROWS = "".join(f"{i % 5}.5,{i}\n" for i in range(12))


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", usual=None, **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(DataSettings(path=str(path), **options), usual)

    return read


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def notes(frame):
    return " ".join(frame.attrs["notes"])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines",
    [
        ["bolt,1,2", '",3,4', "nut,5,6", '",7,8'],
        ["bolt,1,2", '",3,4', '",5,6', "nut,7,8"],
        ["bolt,1,2", '"big,3,4', "nut,5,6", 'pipe 3",7,8'],
        ['1,2,"', "3,4,nut", '5,6,"', "7,8,nut"],
    ],
)
def test_stray_quotes_do_not_swallow_rows(read, lines, ending):
    content = ending.join(["a,b,c", *lines, "9,9,9", ""])
    with pytest.raises(InputError, match=r"data\.quote"):
        read(content)
    assert len(read(content, quote="none")) == 5
    assert len(read(content, quote="double")) < 5


def test_an_address_of_two_lines_is_one_cell(read):
    frame = read("a,address,y\n" + '1,"12 High St, Flat 2\nBath, UK",2\n' * 3)
    assert len(frame) == 3 and "line breaks in 3 quoted cells" in notes(frame)


@pytest.mark.parametrize(
    ("written", "cell"),
    [(r'"pipe 3\", long"', 'pipe 3", long'), (r'"a \"b\" c\\"', 'a "b" c\\'), ('"C:\\dir\\"', "C:\\dir\\")],
)
def test_a_backslash_escapes_a_quote_only_where_it_must(read, written, cell):
    frame = read("item,size,y\n" + '"rod",1,2\n' * 150 + f'{written},3,4\n"rod",5,6\n')
    assert frame.iloc[150].tolist() == [cell, "3", "4"] and len(frame) == 152


def test_a_hash_begins_a_row_or_a_reported_comment(read):
    frame = read("order,y,note\n#100,1\n# checked, twice\n#101,2,ok\n#end\n#A7,3\n")
    assert frame["order"].tolist() == ["#100", "#101", "#A7"]
    assert "2 lines of comment" in notes(frame)


@pytest.mark.parametrize("separator", [",", "   ", "\t"])
def test_opening_comments_are_not_the_table(read, separator):
    frame = read("# Two words\n# By me, today\n#\n" + ROWS.replace(",", separator), header=False)
    assert frame.shape == (12, 2) and "3 lines above" in notes(frame)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("# Made today\n# of rooms,y\n" + ROWS, ["# of rooms", "y"]),
        ("#\ty\n" + ROWS.replace(",", "\t"), ["#", "y"]),
        ("# x y\n" + ROWS.replace(",", " "), ["x", "y"]),
        (",Energy,\n,,Updated in May\nx,z,y\n" + ROWS.replace(",", ",1,"), ["x", "z", "y"]),
        (",Energy,\nx,2019,2020\n" + ROWS.replace(",", ",1,"), ["x", "2019", "2020"]),
        (",,y\n" + ROWS.replace(",", ",1,"), ["c0", "c1", "y"]),
    ],
)
def test_the_header_is_found(read, content, names):
    frame = read(content)
    assert list(frame) == names and len(frame) == 12


@pytest.mark.parametrize("is_workbook", [False, True])
def test_the_headers_line_is_an_option_that_the_message_names(read, is_workbook):
    content = "\nin,out\nx,y\n" + ROWS
    content = workbook(*(line.split(",") for line in content.splitlines())) if is_workbook else content
    with pytest.raises(InputError, match=r"data\.header_line=3"):
        prepare(read(content), DataSettings(target="y"))
    frame = read(content, header_line=3)
    assert list(frame) == ["x", "y"] and len(frame) == 12
    assert len(read(content, header_line=5, header=False)) == 11
    with pytest.raises(InputError, match=r"empty|no rows"):
        read(content, header_line=99)


@pytest.mark.parametrize("cell", ["£10", "10 €", "20°C", "Logroño", "5 m²"])
def test_western_signs_survive(read, cell):
    frame = read(("x;y\n" + f"1;{cell}\n" * 50).encode("cp1252"))
    assert frame["y"][0] == cell and "data.encoding" in notes(frame)


@pytest.mark.parametrize("n_numbers", [1, 30])
@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1250", "Łódź Kraków Gdańsk Wrocław Poznań Częstochowa"),
        ("cp1251", "Москва Казань Самара Пермь"),
        ("cp1252", "München Köln Düsseldorf Gießen"),
        ("cp1252", "£10 £17 £240"),
        ("cp1253", "Αθήνα Θεσσαλονίκη Πάτρα Ηράκλειο"),
        ("cp1254", "İstanbul Eskişehir Muğla Diyarbakır"),  # noqa: RUF001
        ("cp932", "東京都 大阪府 さいたま市 名古屋市 北海道"),
        ("cp949", "서울특별시 부산광역시 경기도 제주도"),
        ("gbk", "北京市 上海市 广东省 深圳市 重庆市"),
        ("big5", "臺北市 高雄市 新竹縣 花蓮縣 桃園市"),
    ],
)
def test_windows_code_pages_are_told_apart(read, encoding, labels, n_numbers):
    cells = labels.split() * 10
    rows = "".join(cell + f";{i * 37 % 101}.5" * n_numbers + "\n" for i, cell in enumerate(cells))
    assert read(rows.encode(encoding), header=False)["c0"].tolist() == cells


def test_a_header_alone_can_show_the_code_page(read):
    assert list(read(("Площадь,Цена\n" + ROWS * 100).encode("cp1251"))) == ["Площадь", "Цена"]


def test_the_usual_encoding_outranks_a_guess_but_not_unicode(read):
    content = "город,y\nМосква,1\nКазань,2\n"  # noqa: RUF001
    for encoding in ("cp1251", "utf-8", "utf-16"):
        assert read(content.encode(encoding), usual="cp1251").iloc[0, 0] == "Москва"
    assert read(content.encode("cp1251")).iloc[0, 0] == "Москва"
    assert read(content.encode("cp1251"), usual="any").iloc[0, 0] == "Москва"


def test_a_last_row_about_a_firm_called_total_stays(read):
    assert len(read("firm,size\nTotal,3\n")) == 1
    assert len(read("firm,size\nShell,5\nBP,4\nTotal,3\n")) == 3
    firms = "firm,sector,size\n" + "".join(f"f{i},{('oil', 'food')[i % 2]},{i}\n" for i in range(12))
    assert len(read(firms + "Total,oil,3\n")) == 13
    assert len(read(firms + "Total,,5.5\n")) == 12


def test_a_hidden_sheet_is_read_only_by_name(read):
    book = workbook(["x", "y"], [1, 2])
    book.active.sheet_state = "hidden"
    shown = book.create_sheet("Shown")
    shown.append(["x", "y"]), shown.append([3, 4])
    book.active = 1
    assert read(book, target="y")["y"].tolist() == [4]
    assert read(book, sheet="Sheet")["y"].tolist() == [2]


def test_a_merged_cell_fills_its_rows_but_a_title_stays_a_title(read):
    book = workbook(["Yields"], ["site", "plot", "y"], ["A", 1, 2], [None, 3, 4], [None, 5, 6])
    book.active.merge_cells("A1:C1"), book.active.merge_cells("A3:A4")
    assert read(book)["site"].tolist() == ["A", "A", None]


def test_a_workbooks_own_types_are_kept(read):
    rows = [[1.001 + i, dt.timedelta(hours=20 + i), dt.date(2024, 1, 1 + i), i % 5] for i in range(12)]
    rows[1][:3] = "1,5", "n/a", 45294
    frame = read(workbook(["x", "took", "day", "y"], *rows))
    features = prepare(frame, DataSettings(target="y")).dataset.features
    assert features["x"][:3].tolist() == [1.001, 1.5, 3.001]
    assert features["took"].fillna(0)[[0, 1, 11]].tolist() == [20, 0, 31]
    assert features["day"][1] == pd.Timestamp("2024-01-03")


def test_a_far_cell_is_refused_before_memory_is_set_aside(read):
    book = workbook(["x", "y"], [1, 2])
    book.active["D900000"].number_format = "0.0"
    book.create_sheet("Other")["C900000"] = "note"
    assert read(book).shape == (1, 2)
    with pytest.raises(InputError, match="column C and row 900,000"):
        read(None, sheet="Other")


def test_feather_and_json_lines(read, tmp_path):
    table = pd.DataFrame({"code": ["007", "008"], "date": [1, 2], "y": [0.1, 1e-7]})
    table.to_feather(tmp_path / "t.feather")
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    for name in ("t.feather", "t.jsonl"):
        assert read(None, name).to_dict("list") == table.to_dict("list")
    with pytest.raises(InputError, match="not JSON lines throughout"):
        read('{"a": 1}\n{"a": \n')


@pytest.mark.parametrize(
    ("write", "options", "name"),
    [
        ("to_stata", {}, "Stata"),
        ("to_stata", {"version": 118}, "Stata"),
        ("to_json", {"orient": "records"}, "JSON document"),
        ("to_json", {}, "JSON document"),
        ("to_html", {}, "HTML"),
        ("to_pickle", {}, "pickle"),
    ],
)
def test_other_formats_are_refused_by_name(read, tmp_path, write, options, name):
    getattr(pd.DataFrame({"x": [1, 2], "y": [3, 4]}), write)(tmp_path / "table.csv", **options)
    with pytest.raises(InputError, match=name):
        read(None)


def test_an_oversized_file_is_refused_without_being_held(read, monkeypatch):
    monkeypatch.setattr(unpacking, "_UNCHECKED_BYTES", 2**18)
    monkeypatch.setattr(limits, "MAX_BYTES", 2**25)
    monkeypatch.setattr(limits, "MAX_ROWS", 2**20)
    for line, reason in ((b"1" * 1023 + b"\n", "GiB"), (b"1,2\n", "1,048,576 rows")):
        packed = gzip.compress(line * (2**20 // len(line))) * 40
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match=reason):
                read(packed, "table.csv.gz")
            assert tracemalloc.get_traced_memory()[1] < 2**23
        finally:
            tracemalloc.stop()
    assert len(read("x,y\n" + ROWS * 10_000)) == 120_000


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_file_that_will_pass_the_limit_is_refused_early(read, monkeypatch, suffix, module):
    monkeypatch.setattr(limits, "_TELLING_BYTES", 2**18)
    packed = module.compress(ROWS.encode() * 15_000)
    assert len(read(packed * 2, f"table.csv.{suffix}", header=False)) == 360_000
    with pytest.raises(InputError, match=r"times its size.*4 GiB"):
        read(packed * 5_000, f"table.csv.{suffix}")
