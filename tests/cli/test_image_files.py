"""Every way of saving one picture gives one descriptor, and a damaged file gives none."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from program import QUICK, gaussid, picture, read_features, read_table

PALETTED = Image.fromarray(picture(1, 1, (40, 21))).quantize(16)
RGB = np.array(PALETTED.convert("RGB"))
RGBA = np.dstack([RGB, np.random.default_rng(0).integers(0, 256, RGB.shape[:2], np.uint8)])
DEEP = np.clip(RGB.astype(int) * 257 + np.random.default_rng(0).integers(-120, 120, RGB.shape), 0, 65535).astype(
    np.uint16
)


def png(header, lines):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", *header), b"IDAT" + zlib.compress(lines), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def bmp(width, height, bits, compression, palette, data):
    start = 54 + len(palette)
    header = struct.pack(
        "<2sIIIIiiHHII16x", b"BM", start + len(data), 0, start, 40, width, height, 1, bits, compression, len(data)
    )
    return header + palette + data


def run_length_bmp(bits):
    """Each line is six pixels given one by one, then runs of one."""
    palette = (
        np.pad(np.reshape(PALETTED.getpalette()[:48], (16, 3))[:, ::-1], [(0, 0), (0, 1)]).astype(np.uint8).tobytes()
    )
    data = b""
    for line in np.array(PALETTED)[::-1]:
        data += b"\0\6" + (bytes(line[:6]) if bits == 8 else bytes(line[:6:2] * 16 + line[1:6:2]) + b"\0")
        data += b"".join(bytes([1, color if bits == 8 else color * 16]) for color in line[6:]) + b"\0\0"
    return bmp(21, 40, bits, 1 if bits == 8 else 2, palette, data[:-1] + b"\1")


def save_lossless(folder):
    folder.mkdir()
    for extension in ("png", "bmp", "tif", "ppm"):
        Image.fromarray(RGB).save(folder / f"rgb.{extension}")
    for extension in ("png", "bmp", "tif", "gif"):
        PALETTED.save(folder / f"palette.{extension}")
    for extension in ("png", "bmp", "tif", "webp"):
        Image.fromarray(RGBA).save(folder / f"alpha.{extension}", lossless=True, exact=True)
    PALETTED.save(folder / "transparent.png", transparency=3)
    PALETTED.save(folder / "animated.gif", save_all=True, append_images=[ImageOps.flip(PALETTED)], interlace=False)
    tifffile.imwrite(folder / "tiles.tif", RGB, tile=(16, 16), compression="zlib", bigtiff=True)
    tifffile.imwrite(folder / "planes.tif", RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    tifffile.imwrite(folder / "deep.tif", DEEP, byteorder=">")
    top_down = b"".join(line[:, ::-1].tobytes() + b"\0" for line in RGB)
    for name, data in {
        "deep.png": png((21, 40, 16, 2, 0, 0, 0), b"".join(b"\0" + line.astype(">u2").tobytes() for line in DEEP)),
        "deep.ppm": b"P6 21 40 65535\n" + DEEP.astype(">u2").tobytes(),
        "plain.ppm": b"P3\r\n# A comment\r\n21 40\r\n255\r\n" + " ".join(map(str, RGB.ravel())).encode() + b"\r\n",
        "top-down.bmp": bmp(21, -40, 24, 0, b"", top_down),
        "runs8.bmp": run_length_bmp(8),
        "runs4.bmp": run_length_bmp(4),
        "UPPER.PNG": (folder / "rgb.png").read_bytes(),
        "wrong.jpg": (folder / "rgb.bmp").read_bytes(),
        "missing": (folder / "rgb.tif").read_bytes(),
    }.items():
        (folder / name).write_bytes(data)
    return sorted(folder.iterdir())


def rows_by_name(folder, *options):
    gaussid("extract", folder, "-o", "out", "--skip-unreadable", *(options or QUICK))
    rows, table = read_features("out")
    return {Path(entry["path"]).name: row for entry, row in zip(table, rows)}


@pytest.mark.parametrize("options", [QUICK, ("--descriptor", "pixels")])
def test_every_lossless_format_gives_the_same_descriptor(tmp_path, options):
    files = save_lossless(tmp_path / "in")
    rows = rows_by_name("in", *options)
    assert [file.name for file in files if not np.array_equal(rows.get(file.name), rows["rgb.png"])] == []


def test_a_cut_file_is_named_or_read_whole(tmp_path):
    folder = tmp_path / "in"
    save_lossless(folder)
    for name, options in {"base.jpg": {}, "progressive.jpg": {"progressive": True}, "lossy.webp": {}}.items():
        Image.fromarray(RGB).save(folder / name, **options)
    Image.fromarray(RGB).save(folder / "jpeg.tif", compression="jpeg")
    Image.fromarray(DEEP[..., 0]).save(folder / "gray.tif")
    names = [file.name for file in folder.iterdir() if file.suffix]
    for name in names:
        data = (folder / name).read_bytes()
        for size in {*range(0, len(data), len(data) // 23), *range(len(data) - 16, len(data))}:
            (folder / f"{size}@{name}").write_bytes(data[:size])
    rows = rows_by_name("in")
    assert [name for name, row in rows.items() if not np.array_equal(row, rows[name.split("@")[-1]])] == []
    skipped = {Path(entry["path"]).name: entry["reason"] for entry in read_table("out/skipped.csv")}
    assert set(skipped) | set(rows) == {file.name for file in folder.iterdir()}
    assert all("empty" in skipped[f"0@{name}"] for name in names)


@pytest.mark.parametrize("extension", ["png", "webp", "tif"])
def test_orientation_in_lossless_formats(tmp_path, extension):
    (tmp_path / "in").mkdir()
    undoing = {
        2: 0,
        3: 3,
        4: 1,
        5: 5,
        6: 2,
        7: 6,
        8: 4,
    }  # Pillow's transpositions, by the orientation that undoes each.
    for orientation, transposition in undoing.items():
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(RGB).transpose(transposition).save(f"in/{orientation}.{extension}", exif=exif, lossless=True)
    Image.fromarray(RGB).save("in/upright.png")
    rows = rows_by_name("in")
    assert len(rows) == 8
    assert [name for name, row in rows.items() if not np.array_equal(row, rows["upright.png"])] == []


def test_from_one_pixel_to_fifty_megapixels(tmp_path):
    (tmp_path / "in").mkdir()
    for size in [(1, 1), (1, 5000), (5000, 1), (16, 32), (6000, 8400)]:
        Image.new("RGB", size, (200, 90, 30)).save(f"in/{size[0]}x{size[1]}.png", compress_level=1)
    rows = rows_by_name("in")
    assert len(rows) == 5
    assert all(np.array_equal(row, rows["16x32.png"]) for row in rows.values())


def test_a_header_past_the_pixel_limit_is_refused_for_that(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    for extension in ("jpg", "gif", "webp", "tif"):
        Image.fromarray(RGB).save(folder / f"small.{extension}", lossless=True)
    jpeg, gif, webp = ((folder / f"small.{extension}").read_bytes() for extension in ("jpg", "gif", "webp"))
    frame = jpeg.index(b"\xff\xc0") + 5
    huge = {
        "jpg": jpeg[:frame] + struct.pack(">HH", 60000, 60000) + jpeg[frame + 4 :],
        "gif": gif[:6] + struct.pack("<HH", 60000, 60000) + gif[10:],
        "webp": webp[:21] + struct.pack("<I", 16000 | 16000 << 14) + webp[25:],
        "png": png((60000, 60000, 8, 2, 0, 0, 0), b""),
        "bmp": bmp(60000, 60000, 24, 0, b"", bytes(99)),
        "runs.bmp": bmp(60000, 60000, 8, 1, bytes(8), b"\0\1"),
        "pgm": b"P5 60000 60000 255\n",
        "tif": (folder / "small.tif").read_bytes(),
    }
    for extension, data in huge.items():
        (folder / f"huge.{extension}").write_bytes(data)
    with tifffile.TiffFile(folder / "huge.tif", mode="r+b") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(60000)
    assert len(rows_by_name("in")) == 4
    assert {Path(row["path"]).name for row in read_table("out/skipped.csv") if "100 megapixels" in row["reason"]} == {
        f"huge.{extension}" for extension in huge
    }
