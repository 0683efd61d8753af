"""Label sheets as people save them, and the zip that Leafapp writes."""

import contextlib
import io
import zipfile
from dataclasses import replace
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafapp import limits
from leafapp.datasets.names import class_name, folded
from leafapp.datasets.sets import PhotoFile, in_memory, open_set
from leafapp.datasets.zip_paths import SHEET_NAME, arrange
from leafapp.errors import AmbiguousSetError, PhotoSetError
from tests.helpers import unzipped, write, zipped

PHOTOS = {"001.jpg": b"a", "IMG 2.JPG": b"b", "é.jpg": b"c"}
HEADER = ["file", "variety", "plant", "site", "photographer"]
ROWS = [
    ["001.jpg", "Añil", "1", "Bogor", "Sari"],
    ["IMG 2.JPG", "Añil", "2", "Bogor", "Sari"],
    ["é.jpg", "B", "", "", ""],
]
EXPECTED = [tuple(row) for row in ROWS]


def zip_set(photos):
    """As the browser packs a set."""
    paths, sheet = arrange(photos)
    return zipped({path: photo.read() for path, photo in zip(paths, photos, strict=True)} | {SHEET_NAME: sheet})


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def workbook(*tabs, merged=(), hidden=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(tabs):
        tab = book.create_sheet()
        tab.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            tab.append(row)
        for cells in merged:
            tab.merge_cells(cells)
    book.save(file)
    return file.getvalue()


def opened(sheet, photos=PHOTOS, **options):
    data = sheet.encode() if isinstance(sheet, str) else sheet
    return open_set([in_memory(*photo) for photo in photos.items()], labels=in_memory("s.csv", data), **options)


def facts(found):
    return [(photo.parts[-1], photo.label, photo.plant, photo.site, photo.photographer) for photo in found.photos]


CLEAN = text([HEADER, *ROWS])
TYPED = [[1, "Añil", 1.0, "Bogor", "Sari"], ["IMG 2", None, 2, None, "sari"], ["é.jpg", "B"]]
SAVED = {
    "clean": CLEAN,
    "excel_utf8": text([HEADER, *ROWS], end="\r\n").encode("utf-8-sig"),
    "excel_unicode_text": text([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "old_mac": text([HEADER, *ROWS], end="\r"),
    "semicolons_and_hint": "sep=;\n" + text([HEADER, *ROWS], ";"),
    "title_and_gaps": 'Nilam, 2024: "daun\n\n' + text([HEADER, ROWS[0], [""] * 5, HEADER, *ROWS[1:]]) + "\n\n",
    "indonesian": text(
        [["No.", "Nama File", "Varietas", "No. Tanaman", "Lokasi", "Pemotret"], *(["9", *row] for row in ROWS)]
    ),
    "other_words": text([["ImageName", " CULTIVAR ", "tree_id (1-5)", "Farm", "Taken by"], *ROWS]),
    "species_too": text([["species", "plant name", *HEADER], *(["Pogostemon", "nilam", *row] for row in ROWS)]),
    "spaces": text([HEADER, *ROWS], " ,\u00a0 "),
    "padded_with_nul": CLEAN.replace("Añil,1", "Añil\0,1"),
    "broken_formulas": CLEAN.replace("B,,,", "B,#REF!,#VALUE!,"),
    "from_r": CLEAN.replace("B,,,", '"B",NA,NA,NA'),
    "from_pandas": CLEAN.replace(",1,", ",1.0,"),
    "windows_paths": text([HEADER, *([f"C:\\Foto\\{row[0]}", *row[1:]] for row in ROWS)]),
    "loose_names": CLEAN.replace("001.jpg", "1").replace("IMG 2.JPG", "img 2.heic").replace("é", "e\u0301"),
    "a_row_twice": text([HEADER, *ROWS, ROWS[0]]),
    "xlsx": workbook([["Notes"]], [["Title"], [], HEADER, *ROWS], [HEADER, ["001.jpg", "Old"]], hidden=[2]),
    "xlsx_tab_per_site": workbook([HEADER, *ROWS[:2]], [HEADER, ROWS[2]]),
    "xlsx_merged_and_typed": workbook([HEADER, *TYPED], merged=["B2:B3", "D2:D3"]),
}


@pytest.mark.parametrize("name", SAVED)
def test_any_way_of_saving_gives_the_same_labels(name):
    found = opened(SAVED[name])
    assert facts(found) == EXPECTED
    assert not found.passed_over


def test_a_sheet_in_a_code_page_is_asked_about():
    with pytest.raises(AmbiguousSetError, match=r"--encoding cp1252 +-> +Añil"):
        opened(CLEAN.encode("cp1252"))
    assert facts(opened(CLEAN.encode("cp1252"), encoding="cp1252")) == EXPECTED
    assert facts(opened(CLEAN, encoding="cp932")) == EXPECTED  # stated for the zip around it


def test_rows_with_no_photo_and_photos_with_no_row_are_listed():
    sheet = "file,variety,Plnat\n001.jpg,A\né.jpg,B\ngone.jpg,B\nblank.jpg,\n"
    assert opened(sheet, PHOTOS | {"blank.jpg": b""}).summary().lines()[3:] == [
        "Labels come from s.csv, columns: file, variety.",
        "Columns that were not used: Plnat.",
        "Passed over gone.jpg: Row 4 of s.csv has no photo.",
        "Passed over IMG 2.JPG: This photo has no row in s.csv.",
        "Passed over blank.jpg: Its row, 5 of s.csv, names no variety.",
    ]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("", "no row of headings"),
        (text(ROWS), "no row of headings"),
        (text([HEADER]), "file column of s.csv is empty"),
        ("file,variety\nx.jpg,A\n", 'has "x.jpg".*like "001.jpg"'),
        (CLEAN + "001.jpg,B,,,\n", "Rows 2 and 5"),
        (CLEAN.replace("2,Bogor", "2,Aceh, Selatan"), "Row 3 .* more cells"),
        (CLEAN.replace("2,Bogor", '2,"Bogor'), "Row 3 .* quotation mark"),
        (CLEAN.replace("Añil,2", "añil,2"), "differ only by case"),
        (CLEAN.replace("Añil,2", "Añil.,2"), "a final dot"),
        ("file,variety,rep,plant\n001.jpg,A,1,1\né.jpg,A,2,1\nIMG 2,A,,1\n", "Row 4 .* which replicate"),
        ("file,variety,Variety\n001.jpg,A,B\n", "two columns named variety"),
        ("file,variety,split\n001.jpg,A,uji\né.jpg,B,later\n", 'Row 3 .* "later"'),
        (b"\xd0\xcf\x11\xe0 old Excel", "Save it as .xlsx"),
        (zipped({"content.xml": b"OpenDocument"}), "Save it as .xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_sheet_that_cannot_be_trusted_names_the_cause(sheet, cause):
    with pytest.raises(PhotoSetError, match=cause):
        opened(sheet)


@pytest.mark.parametrize("save", [text, workbook])
@pytest.mark.parametrize(("limit", "value", "cause"), [("SHEET_ROWS", 3, "3 rows"), ("SHEET_BYTES", 50, "MB")])
def test_a_sheet_past_a_limit_is_refused(monkeypatch, save, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(PhotoSetError, match=cause):
        opened(save([HEADER, *ROWS]))


def test_a_workbook_that_claims_every_cell_is_read_as_far_as_it_goes():
    parts = unzipped(workbook([HEADER, *ROWS], merged=["G1:G2"]))
    huge = {
        name: data.replace(b"G1:G2", b"G1:XFD1048576").replace(b"A1:G4", b"A1:XFD1048576")
        for name, data in parts.items()
    }
    assert facts(opened(zipped(huge))) == EXPECTED


def test_plants_that_are_numbered_afresh_at_each_site_stay_apart():
    found = opened(CLEAN.replace("2,Bogor", "1,Aceh"))
    assert [photo.plant for photo in found.photos] == ["Bogor/1", "Aceh/1", ""]


def test_a_name_that_every_folder_has_is_found_by_its_variety_or_refused():
    photos = {"A/1.jpg": b"a", "B/1.jpg": b"b"}
    assert [photo.plant for photo in opened("file,variety,plant\n1.jpg,B,y\n1.jpg,A,x\n", photos).photos] == ["x", "y"]
    with pytest.raises(PhotoSetError, match=r"several photos: A/1\.jpg, B/1\.jpg"):
        opened("file,plant\n1.jpg,x\n", photos)


def test_a_sheet_with_no_variety_adds_to_the_folders():
    found = opened("file,photographer\nA/p/1.jpg,Sari\n", {"A/p/1.jpg": b"a", "B/1.jpg": b"b"})
    assert facts(found) == [("1.jpg", "A", "p", "", "Sari"), ("1.jpg", "B", "", "", "")]
    assert "B/1.jpg" in found.notes[-1].tell()


@pytest.mark.parametrize("place", ["", "wrap/", "wrap/images/"])
def test_a_sheet_in_the_set_is_used(tmp_path, place):
    files = {place + name: data for name, data in PHOTOS.items()} | {
        place.removesuffix("images/") + "Data.csv": CLEAN.encode()
    }
    assert facts(open_set(zipped(files))) == EXPECTED
    assert facts(open_set(write(tmp_path, files))) == EXPECTED
    given = open_set(tmp_path, labels=next(tmp_path.rglob("*.csv")))
    assert (facts(given), given.passed_over) == (EXPECTED, ())


def test_a_sheet_that_contradicts_the_class_folders_is_asked_about():
    data = zipped({"A/1.jpg": b"a", "B/2.jpg": b"b", "labels.csv": b"file,variety\n1.jpg,X\n2.jpg,Y\n"})
    with pytest.raises(AmbiguousSetError) as asked:
        open_set(data)
    assert {choice.value: choice.preview for choice in asked.value.choices} == {"labels.csv": "X, Y", "none": "A, B"}
    assert [photo.label for photo in open_set(data, labels="labels.csv").photos] == ["X", "Y"]
    by_folders = open_set(data, labels="none")
    assert [photo.label for photo in by_folders.photos] == ["A", "B"]
    assert by_folders.passed_over[0].name == "labels.csv"


def test_answers_saved_in_the_set_are_not_taken_for_labels():
    found = open_set(
        zipped({"A/1.jpg": b"a", "B/2.jpg": b"b", "out.csv": b"file,verdict,label\nA/1.jpg,identified,B\n"})
    )
    assert [photo.label for photo in found.photos] == ["A", "B"]
    assert [item.name for item in found.passed_over] == ["out.csv"]


def test_a_text_from_a_page_names_no_file_on_the_server(tmp_path):
    with pytest.raises(PhotoSetError, match="does not exist"):
        open_set(zipped(PHOTOS), labels=str(write(tmp_path, {"s.csv": CLEAN.encode()}) / "s.csv"))


def test_a_photo_moved_after_the_download_takes_its_new_folders_class():
    files = unzipped(
        zip_set([in_memory("1.jpg", b"a", "A?"), in_memory("2.jpg", b"b", "B"), in_memory("3.jpg", b"c", "B")])
    )
    files["A_/3.jpg"] = files.pop("B/3.jpg")
    assert {photo.read(): photo.label for photo in open_set(zipped(files)).photos} == {
        b"a": "A?",
        b"b": "B",
        b"c": "A?",
    }


AWKWARD = [
    "train",
    "test",
    "plant-1",
    "plant/1",
    "1",
    "a/b",
    "a:b",
    "..",
    ".x",
    "__MACOSX",
    "=1+1",
    "'=x",
    "NA",
    "CON",
    "x ",
    " x",
]
NAMES = st.sampled_from([*AWKWARD, "photos", "labels.csv", "~$x", "é" * 300, 'a,"b";c']) | st.text(max_size=5).map(
    class_name
)
SPLITS = st.sampled_from(["", "train", "validation", "test"])


@given(st.lists(st.tuples(NAMES, NAMES.filter(bool), NAMES, NAMES, NAMES, SPLITS, NAMES), min_size=1, max_size=5))
def test_a_written_zip_reads_back_exactly_whatever_the_names(rows):
    spelling = {folded(row[1]): row[1] for row in rows}
    photos = [
        PhotoFile(name, lambda number=number: bytes([number]), *rest) for number, (name, *rest) in enumerate(rows)
    ]
    photos = [replace(photo, label=spelling[folded(photo.label)]) for photo in photos]
    data = zip_set(photos)
    found = open_set(data, name="set.zip", fewest_classes=1)

    def by_content(files):
        return {file.read(): replace(file, name="", read=None) for file in files}

    assert by_content(found.photos) == by_content(photos)
    assert not found.passed_over
    for part in (part for name in zipfile.ZipFile(io.BytesIO(data)).namelist() for part in name.split("/")):
        assert len(part.encode()) <= 255
        assert part == part.rstrip(". ")


CHANGES = st.lists(
    st.tuples(st.integers(0, 9999), st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"9"])), max_size=4
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["clean", "excel_unicode_text", "xlsx_merged_and_typed"])
@given(CHANGES, st.integers(0, 20))
def test_a_damaged_sheet_accounts_for_each_photo_or_gives_a_message(name, changes, part):
    original = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    parts = unzipped(original) if name.startswith("xlsx") else {"": original}
    target = [*parts, *[list(parts)[min(4, len(parts) - 1)]] * 21][part]
    data = bytearray(parts[target])
    for place, new in changes:
        data[place % len(data) : place % len(data) + 1] = new
    with contextlib.suppress(PhotoSetError):
        found = opened(zipped(parts | {target: bytes(data)}) if target else bytes(data))
        assert {item.name for item in (*found.photos, *found.passed_over)} >= set(PHOTOS)
        assert found.summary().lines("id")


def test_a_whole_path_is_not_taken_for_the_end_of_a_longer_one():
    photos = [in_memory("1.jpg", b"a", "A"), in_memory("1.jpg", b"b", "B", "A")]
    assert [(photo.label, photo.read()) for photo in open_set(zip_set(photos)).photos] == [("A", b"a"), ("B", b"b")]


def test_a_photo_with_no_label_is_kept_in_the_zip_and_trains_nothing():
    data = zip_set([in_memory("1.jpg", b"a", "A"), in_memory("2.jpg", b"b", "A", "A"), in_memory("3.jpg", b"c")])
    found = open_set(data, fewest_classes=1)
    assert ({photo.label for photo in found.photos}, unzipped(data)[found.passed_over[0].name]) == ({"A"}, b"c")


def test_a_workbook_of_too_many_cells_is_refused_before_it_is_parsed():
    parts = unzipped(workbook([HEADER, *ROWS]))
    with pytest.raises(PhotoSetError, match="limit"):
        opened(zipped({name: data.replace(b"</row>", b"<c/>" * 10**6 + b"</row>", 1) for name, data in parts.items()}))


@pytest.mark.parametrize("heading", ["file,plant", "file,plant,variety"])
def test_a_given_sheet_with_no_varieties_is_named_as_the_cause(heading):
    sheet = in_memory("field.csv", f"{heading}\n001.jpg,1\n".encode())
    with pytest.raises(PhotoSetError, match=r"field\.csv gave no labels.*file and variety"):
        open_set(zipped(PHOTOS), labels=sheet)


THREE = {f"IMG_{number}.jpg": bytes([number]) for number in (1, 2, 3)}


def labels_of(found):
    return [(photo.label, photo.plant) for photo in found.photos]


@pytest.mark.parametrize("codes", [("1.000", "1", "1,000"), ("2.0", "2", "2.00"), ("007", "7", "1.10")])
@pytest.mark.parametrize("save", [lambda rows: text(rows, ";"), workbook])
def test_a_label_is_text(codes, save):
    found = opened(save([["file", "variety"], *map(list, zip(THREE, codes, strict=True))]), THREE)
    assert tuple(photo.label for photo in found.photos) == codes


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (1234, "000", "1234"),
        (1.1, "0.00", "1.10"),
        (2, "0.0", "2.0"),
        (0.5, "#.00", "0.50"),
        (1.25, "0.0", "1.25"),
        (1.5, "0", "1.5"),
        (7, '"G-"00', "G-07"),
        (7, '"Klon "General', "Klon 7"),
        (1203, "00\\-000", "01-203"),
        (1000, "_(* #,##0_);(#,##0)", "1000"),
        (0.1 + 0.2, "General", "0.3"),
        (0, "General", "0"),
        (7, "@", "7"),
    ],
)
def test_a_number_in_a_workbook_reads_as_its_cell_shows(value, number_format, shown):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["file", "variety"], ["IMG_1.jpg", value]):
        book.active.append(row)
    book.active["B2"].number_format = number_format
    book.save(file)
    assert opened(file.getvalue(), THREE, fewest_classes=1).photos[0].label == shown


@pytest.mark.parametrize("folder", ["day2", "C:\\Foto\\day2", "monday"])
def test_rows_for_another_folder_label_nothing(folder):
    with pytest.raises(PhotoSetError, match=r'No row .* like "day1/IMG_1\.jpg"'):
        opened(f"file,variety\n{folder}/IMG_1.jpg,A\n", {"day1/IMG_1.jpg": b"a"}, fewest_classes=1)


@pytest.mark.parametrize(("here", "other"), [("day1", "day2"), ("monday", "friday")])
def test_one_folder_of_a_sheet_for_several_takes_its_own_rows(here, other):
    sheet = f"file,variety\n{other}/IMG_1.jpg,X\n{other}/IMG_3.jpg,X\n{here}/IMG_1.jpg,A\n{here}/IMG_2.jpg,B\n"
    assert labels_of(opened(sheet, THREE, name=here)) == [("A", ""), ("B", "")]


def test_a_set_that_was_renamed_is_matched_and_said_to_be():
    found = opened("file,variety\nD:/nilam/IMG_1.jpg,A\nD:/nilam/IMG_2.jpg,B\n", THREE, name="copy")
    assert labels_of(found) == [("A", ""), ("B", "")]
    assert "The rows name the folder nilam, and were matched to the photos in copy." in found.summary().lines()


@pytest.mark.parametrize("heading", ["ulangan", "Blok", "Rep no.", "plot_id"])
def test_plants_that_are_numbered_afresh_in_each_replicate_stay_apart(heading):
    found = opened(f"foto;varietas;{heading};tanaman\nIMG_1;A;1;1\nIMG_2;A;2;1\nIMG_3;B;1;1\n", THREE)
    assert labels_of(found) == [("A", "1/1"), ("A", "2/1"), ("B", "1/1")]
    assert f"afresh within {heading}" in found.notes[-1].tell()


def test_plants_stay_apart_across_the_tabs_of_their_sites():
    found = opened(workbook([HEADER, ROWS[0]], [HEADER, ["IMG 2.JPG", "Añil", "1", "Aceh"], ROWS[2]]))
    assert [photo.plant for photo in found.photos] == ["Bogor/1", "Aceh/1", ""]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("content://documents/tree/primary%3AApp/document/primary%3AApp%2Ftrial%2Fdaun%201.jpg", "A/daun 1.jpg"),
        ("file:///storage/emulated/0/trial/a.jpg", "A/a.jpg"),
        ("https://example.org/media/a.jpg?size=large", "A/a.jpg"),
        ("daun 1 (2).jpg", "A/daun_1_2.jpg"),
        ("100%25.jpg", "A/100%25.jpg"),
    ],
)
def test_a_photo_is_found_by_the_name_that_a_field_app_exports(written, stored):
    found = opened(f"file,variety\n{written},X\n", {stored: b"a", "B/other.jpg": b"b"}, fewest_classes=1)
    assert [(photo.name, photo.label) for photo in found.photos] == [(stored, "X")]


@pytest.mark.parametrize(
    "header",
    [
        "KEY,leaf-variety,leaf-plant,leaf-photo",
        "tanaman/tinggi,tanaman/varietas,tanaman/nomor,foto",
        "meta:id,data:plant:variety,data:plant:id,data:plant:photo",
        "mother-plant,Variety/line,plant,file-name",
        "Tinggi,Varietas / Variety,Tanaman / Plant,Foto (nama file)",
    ],
)
def test_headings_with_a_forms_groups_are_read(header):
    found = opened(f"{header}\n9,A,1,IMG_1.jpg\n8,B,2,IMG_2.jpg\n", THREE)
    assert labels_of(found) == [("A", "1"), ("B", "2")]
    assert found.notes[1].tell() == f"Columns that were not used: {header.partition(',')[0]}."


def test_a_downloaded_set_keeps_its_capture_dates():
    days = [date(2027, 1, 2), None]
    photos = [replace(in_memory("1.jpg", b"a", label), taken=day) for label, day in zip("AB", days, strict=True)]
    assert [photo.taken for photo in open_set(zip_set(photos), name="set.zip").photos] == days
    resaved = arrange(photos)[1].replace("2027-01-02", "02/01/2027")
    found = opened(resaved, {"A/1.jpg": b"a", "B/1.jpg": b"b"})
    assert [(photo.label, photo.taken) for photo in found.photos] == [("A", None), ("B", None)]
    assert any(note.key == "set.unused_columns" and "taken" in note.tell() for note in found.notes)
