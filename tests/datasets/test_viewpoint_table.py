import unicodedata

import pytest
from PIL import Image

from skviews.datasets import load_images

CLEAN = """file,azimuth,elevation
café/1.png,0,10.5
café/2.png,45.25,-20
nut/1.png,270,0
"""
VIEWPOINTS = [[0, 10.5], [45.25, -20], [270, 0]]


@pytest.fixture
def load(tmp_path):
    for name in ["café/1.png", "café/2.png", "nut/1.png"]:
        path = tmp_path / unicodedata.normalize("NFD", name)
        path.parent.mkdir(exist_ok=True)
        Image.new("L", (8, 8)).save(path)

    def load(text, encoding="utf-8", name="viewpoints.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_images(tmp_path).viewpoints.tolist()

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(load, encoding):
    assert load(CLEAN, encoding) == VIEWPOINTS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Shoot of 3 May,,\n\n" + CLEAN.replace("\n", ",,\n,,,,\n") + "Taken by Jo\n",
        CLEAN + CLEAN,
        CLEAN + "Total,315.25,-9.5\n",
        CLEAN.replace("45.25", '"45,25"').replace("-20", "\N{MINUS SIGN}20°"),
        CLEAN.replace("270", "2.70E+02"),
        CLEAN.replace(
            "file,azimuth,elevation", "File name,AZIMUTH (°),Elevation [deg]"
        ),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("nut/1.png", "./NUT/1.PNG").replace("café/2.png", "2.png"),
        CLEAN.replace(".png", ""),
        unicodedata.normalize("NFD", CLEAN),
        ",elevation,note,azimuth,file\n0,0,x,270,nut/1.png\n"
        '1,-20,"a,\nb",45.25,café/2.png\n2,10.5,,0,café/1.png',
    ],
)
def test_tables_as_people_save_them(load, text):
    assert load(text) == VIEWPOINTS


def test_tables_in_objects_folders_add_to_the_one_at_the_top(load, tmp_path):
    (tmp_path / "nut/Viewpoints.CSV").write_text("file,azimuth\n1.png,270")
    assert load(CLEAN.replace("nut/1.png,270,0", "")) == VIEWPOINTS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_symbols_in_names_do_not_confuse_the_encoding(load, tmp_path, encoding):
    (tmp_path / "nut").rename(tmp_path / "x½½°ø")
    assert load(CLEAN.replace("nut", "x½½°ø"), encoding) == VIEWPOINTS


def test_absolute_paths(load, tmp_path):
    assert load(CLEAN.replace("nut/", f"{tmp_path}/nut/")) == VIEWPOINTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CLEAN, "", "headings file, azimuth"),
        ("azimuth", "azimuth (rad)", "headings file, azimuth"),
        ("elevation", "elevation (rad)", r"line 1: .*'elevation \(rad\)'"),
        ("elevation", "tilt", "line 1: .*'tilt'"),
        ("elevation", "elevation,azimuth", "line 1: .*two azimuth"),
        ("45.25", "left", "line 3: the azimuth 'left' is not a number"),
        ("45.25", "nan", "line 3: the azimuth 'nan'"),
        ("45.25", "1e999", "line 3: the azimuth '1e999'"),
        ("45.25", "45,25", "line 3: there are more cells"),
        (",-20", "", "line 3: the elevation ''"),
        ("-20", "120", "line 3: the elevation 120 is outside"),
        ("nut/1.png", "nut/9.png", "line 4: there is no picture 'nut/9.png'"),
        ("nut/1.png", "1.png", "line 4: '1.png' may be"),
        ("nut/1.png", "café/1.png", "line 4: café/1.png has another viewpoint"),
        ("nut/1.png,270,0", "", r"1 picture\(s\), such as .*nut.1\.png"),
    ],
)
def test_faults_name_their_place(load, old, new, message):
    with pytest.raises(ValueError, match=rf"viewpoints\.csv.*{message}"):
        load(CLEAN.replace(old, new))
