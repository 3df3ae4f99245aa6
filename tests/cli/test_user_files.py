"""Images, folders and lists as people really have them."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from program import QUICK, failure, gaussid, picture, read_features, read_table, result, save_picture, write_table

COLORFUL = Image.fromarray(picture(1, 1, (40, 21))).quantize(200).convert("RGB")


def descriptor_of(path):
    gaussid("extract", path, *QUICK, "-o", "out")
    return read_features("out")[0]


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [("a.bmp", "RGB", {}), ("a.BMP", "P", {}), ("a.png", "P", {}), ("a.png", "RGBA", {}), ("a.gif", "P", {}),
     ("a.tif", "RGB", {"compression": "tiff_lzw"}), ("a.ppm", "RGB", {}), ("a.pgm", "L", {}), ("a.png", "L", {}),
     ("a.webp", "RGB", {"lossless": True}), ("a.jpg", "RGB", {"format": "PNG"}), ("a.jpg", "L", {}),
     ("a.jpg", "RGB", {"progressive": True}), ("a.jpg", "CMYK", {})],
)  # fmt: skip
def test_formats_decode_as_pillow_does_and_are_refused_when_cut(name, mode, options):
    (COLORFUL.quantize() if mode == "P" else COLORFUL.convert(mode)).save(name, **options)
    Image.open(name).convert("RGB").save("plain.png")
    assert np.array_equal(descriptor_of(name), descriptor_of("plain.png"))
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 4 // 5])
    assert name in failure("extract", name, "-o", "out")


@pytest.mark.parametrize("name", ["deep.png", "deep.pgm", "deep.tif"])
def test_16_bits_scale_to_8(name):
    gray = COLORFUL.convert("L")
    gray.save("plain.png")
    Image.fromarray(np.asarray(gray).astype(np.uint16) * 257).save(name)
    assert np.array_equal(descriptor_of(name), descriptor_of("plain.png"))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    COLORFUL.save("turned.jpg", exif=exif)
    ImageOps.exif_transpose(Image.open("turned.jpg")).save("upright.png")
    assert np.array_equal(descriptor_of("turned.jpg"), descriptor_of("upright.png"))


def test_a_huge_header_is_refused():
    COLORFUL.save("huge.png")
    data = bytearray(Path("huge.png").read_bytes())
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("huge.png").write_bytes(data)
    assert "100 megapixels" in failure("extract", "huge.png", "-o", "out")


def test_odd_names_and_clutter():
    names = ['=SUM(1)/a, "b".png', "Zoë 李/10.PNG", "Zoë 李/no extension"]
    for shot, name in enumerate(names):
        save_picture("x.png", 1, shot)
        os.renames("x.png", f"in/wrapper/{name}")
    for clutter in (".DS_Store", "._a.png", "Thumbs.db", "readme.txt", "__MACOSX/a.png"):
        Path("in", clutter).parent.mkdir(exist_ok=True)
        Path("in", clutter).write_text("clutter")
    Path("in/wrapper/loop").symlink_to("..")
    gaussid("extract", "in", *QUICK, "-o", "out")
    assert [row["identity"] for row in read_table("out/images.csv")] == ["'=SUM(1)", "Zoë 李", "Zoë 李"]
    gaussid("extract", "out/images.csv", *QUICK, "-o", "again")
    assert read_table("again/images.csv") == read_table("out/images.csv")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffpath,identity,camera\r\np/1.png,Ann,1\r\np/2.png,Bob,2\r\n",
        "My list;;\n\n Camera ;PATH;Identity;note\n1;p\\1.png;Ann ;a,b\n;;;\n2;p\\2.png;Bob",
        'path\tidentity\tcamera\r"p/1.png"\t"Ann"\t1\r./p/2.png\tBob\t2\t\r',
    ],
)
def test_lists_as_spreadsheets_save_them(text):
    for shot in (1, 2):
        save_picture(f"data/p/{shot}.png", 1, shot)
    Path("data/list.csv").write_bytes(text.encode())
    gaussid("extract", "data/list.csv", *QUICK, "-o", "out")
    rows = [list(row.values()) for row in read_table("out/images.csv")]
    assert rows == [[os.path.abspath("data/p/1.png"), "Ann", "1"], [os.path.abspath("data/p/2.png"), "Bob", "2"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,identity\na.png,007\nb.png,7\nc.png,8", "may or may not be the same"),
        ("path,identity\na.png,\uff17\nb.png,7\nc.png,8", "may or may not be the same"),
        ("path,identity\na.png,Jos\u00e9\nb.png,Jose\u0301\nc.png,8", "differ only in their Unicode form"),
        ("path,identity\na.png,#N/A", "row 2: the label '#N/A' marks a missing value"),
        ("path,identity,camera\na.png,1,1\nb.png,1,2\nc.png,2,", "has no camera"),
        ("path,identity\na, b.png,1", "row 2: more cells"),
        ('path,identity\n"a.png,1\nb.png,2', "never closed"),
        ("file,person\na.png,1", "no header row"),
        ("path,identity,split\na.png,1,dev", "row 2: the split is 'dev'"),
        ("path,x,y,w\na.png,0,0,5", "h is missing"),
        ("path,x,y,w,h\na.png,0,0,5,", "row 2: the box has ''"),
        ("path,x,y,w,h\na.png,0,0,5,nan", "row 2: the box has 'nan'"),
        ('path,x,y,w,h\na.png,"1,024",0,5,5', "thousands or decimals"),
        ("path,bbox\na.png,0 0 5", "is not four numbers"),
        ("path,x,y,w,h\na.png,0.5,0.5,0.1,0.3", "fractions of their frames"),
    ],
)
def test_ambiguous_lists_are_named(text, cause):
    Path("list.csv").write_text(text, encoding="utf-8")
    assert cause in failure("run", "list.csv")


def test_a_split_column(figures):
    rows = [(path, path.name[:4], path.parent.name, "train" if path.name < "0011" else "test")
            for path in sorted(figures.glob("*/*.jpg"))]  # fmt: skip
    outcome = result("run", write_table("list.csv", ["path", "identity", "camera", "split"], rows), *QUICK)
    assert (outcome["splits"], outcome["queries"]) == (1, 28)
    assert outcome["protocol"] == "the split column; camera cam_a queries the rest"
