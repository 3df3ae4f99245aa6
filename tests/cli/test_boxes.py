"""Boxes within frames, from CSV lists and MOT files, against the same pixels cut by Pillow."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import QUICK, failure, gaussid, measures, picture, read_features, read_table, result, scores, write_table

FRAMES, TRACKS = 6, 8
# By track, as ground truth is: frame, identity, x, y, w, h.
BOXES = [(f, t, 14 * (t - 1) + f, 2 * f, 12, 24) for t in range(1, TRACKS + 1) for f in range(1, FRAMES + 1)]


def frame_path(frame, sequence="seq"):
    return f"{sequence}/img1/{frame:06}.png"


def box_of(row):
    return tuple(int(row[key]) for key in "xywh")


def mot_lines(tail="1,1,1"):
    return "".join(f"{f},{t},{x + 1},{y + 1},{w},{h},{tail}\n" for f, t, x, y, w, h in BOXES)


def features_of(*inputs):
    gaussid("extract", *inputs, *QUICK, "-o", "out")
    return read_features("out")


@pytest.fixture(autouse=True)
def sequence(in_scratch_folder):
    """seq/ as MOTChallenge lays it out, and its boxes as boxes.csv and, cut out, as crops.csv."""
    for folder in ("seq/img1", "seq/gt", "crops"):
        Path(folder).mkdir(parents=True)
    frames = np.random.default_rng(0).integers(0, 256, (FRAMES + 1, 50, 130, 3), np.uint8)
    for f, t, x, y, w, h in BOXES:
        frames[f, y : y + h, x : x + w] = picture(t, f)
        Image.fromarray(picture(t, f)).save(f"crops/{t}_{f}.png")
    for f in range(1, FRAMES + 1):
        Image.fromarray(frames[f]).save(frame_path(f))
    Path("seq/gt/gt.txt").write_text(mot_lines())
    write_table("boxes.csv", ["path", "identity", *"xywh"], [(frame_path(f), *rest) for f, *rest in BOXES])
    write_table("crops.csv", ["path", "identity"], [(f"crops/{t}_{f}.png", t) for f, t, *_ in BOXES])


@pytest.mark.parametrize("source", ["boxes.csv", "seq/gt/gt.txt", "seq"])
def test_boxes_equal_their_crops(source):
    expected = features_of("crops.csv")[0]
    values, rows = features_of(source)
    assert np.array_equal(values, expected)
    assert [(Path(r["path"]), int(r["identity"]), box_of(r)) for r in rows] == [
        (Path(frame_path(f)).absolute(), t, tuple(box)) for f, t, *box in BOXES
    ]
    assert result("info", source)["images"] == len(BOXES)
    assert measures(result("run", source, *QUICK)) == scores(result("run", "crops.csv", *QUICK))


@pytest.mark.parametrize(
    "text",
    [
        'path,bbox\n{},"[3, 4, 10, 20]"',
        "path,bbox\n{},3 4 10 20",
        "Path;X;Y;W;H\r\n{};2,6;4,4;10,8;19,5",
        "path,x,y,width,height\n{},3.0,4.0,1e1,20",
        "path,width,height,xmin,ymin,xmax,ymax\n{},130,50,3,4,13,24",
    ],
)
def test_spellings_of_a_box(text):
    Path("list.csv").write_text(text.format(frame_path(1)))
    assert box_of(features_of("list.csv")[1][0]) == (3, 4, 10, 20)


def test_clipping_whole_frames_and_boxes_outside():
    rows = [(frame_path(1), *box) for box in ((-5, 30, 20, 99), (200, 0, 5, 5), ("",) * 4, (3, 3, 0, 9))]
    done = gaussid("extract", write_table("list.csv", ["path", *"xywh"], rows), *QUICK, "-o", "some", status=3)
    assert "000001.png [200,0,5,5]: the box has no pixel" in done.stderr
    assert [box_of(row) for row in read_table("some/skipped.csv")] == [(200, 0, 5, 5), (3, 3, 0, 9)]
    Image.open(frame_path(1)).crop((0, 30, 15, 50)).save("clipped.png")
    assert np.array_equal(read_features("some")[0], features_of("clipped.png", frame_path(1))[0])


def test_what_mot_files_mark():
    Path("seq/gt/gt.txt").write_text("1,1,1,1,9,9,0,1,1\n1,2,1,1,9,9,1,3,1\r\n2,3,1.6,0.4,9,9,1,1,0.2\n\n")
    assert [(r["identity"], box_of(r)) for r in features_of("seq")[1]] == [("3", (1, -1, 9, 9))]
    assert "without 2" in result("info", "seq")["layout"]
    Path("seq/img1").rename("seq/pictures")
    assert "no numbered frames" in failure("info", "seq")
    Path("seq/seqinfo.ini").write_text("[Sequence]\r\nname=seq\r\nimDir=pictures\r\n")
    Path("seq/pictures/found.txt").write_text("1 -1 1 1 9 9 0\n2 -1 1 1 9 9 -0.4\n")
    for detections in ("seq/pictures/found.txt", shutil.copy("seq/pictures/found.txt", "seq/gt/../det.txt")):
        assert [r["identity"] for r in features_of(detections)[1]] == ["", ""]
    for text, cause in (("7,1,1,1,9,9", "no image with the number 7"), ("1,1,1,1,9,9\n1,1,1", "line 2")):
        Path("seq/det.txt").write_text(text)
        assert cause in failure("info", "seq/det.txt")
    shutil.copy("seq/pictures/000001.png", "seq/pictures/000000.png")
    assert "either of two images" in failure("info", "seq")


def test_sequences_keep_their_tracks_apart():
    for name in ("a", "b"):
        shutil.copytree("seq", f"train/{name}")
    assert {r["identity"] for r in features_of("train")[1]} == {f"{s}/{t}" for s in "ab" for _, t, *_ in BOXES}


def test_a_folder_with_boxes_has_its_own_version_and_guards_them():
    features_of("crops.csv")
    assert json.loads(Path("out/meta.json").read_text())["format_version"] == 1
    features_of("boxes.csv")
    assert json.loads(Path("out/meta.json").read_text())["format_version"] == 2
    Path("out/images.csv").write_text(Path("out/images.csv").read_text().replace(",12,24\n", ",13,24\n", 1))
    assert "changed after" in failure("info", "out")


def test_the_version_2_sample_still_opens():
    gaussid("extract", Path(__file__).parents[1] / "formats/features-2", "-o", "out")
    assert [box_of(row) for row in read_features("out")[1]] == [(2, 4, 20, 40), (-3, 0, 30, 60)]


def test_shards_and_splits_files():
    values, rows = features_of("seq")
    for shard in range(3):
        gaussid("extract", "seq", *QUICK, "--shard", f"{shard}/3", "-o", f"parts/{shard}")
    gaussid("extract", "parts", "-o", "joined")
    assert np.array_equal(read_features("joined")[0], values) and read_features("joined")[1] == rows
    expected = scores(result("run", "seq", *QUICK, "--trials", 2, "--save-splits", "splits.json"))
    for source in ("seq", "boxes.csv", "parts"):
        assert measures(result("run", source, *QUICK, "--splits", "splits.json")) == expected
    whole = [[frame_path(1), 1, 1]]
    Path("frames.json").write_text(json.dumps([{"train": [], "query": whole, "gallery": whole}]))
    assert "several rows" in failure("run", "boxes.csv", "--splits", "frames.json")


def test_resuming_rows_that_are_out_of_frame_order():
    expected = features_of("seq")[0]
    Path("again/.partial/images.csv").mkdir(parents=True)  # Fails the run after its last row.
    failure("extract", "seq", *QUICK, "-o", "again")
    Path("again/.partial/images.csv").rmdir()
    assert result("extract", "seq", *QUICK, "-o", "again")["resumed"] == len(BOXES)
    assert np.array_equal(read_features("again")[0], expected)


def test_train_evaluate_enroll_and_search():
    gaussid("train", "seq", *QUICK, "-o", "model")
    expected = scores(result("evaluate", "crops.csv", "crops.csv", "--model", "model"))
    assert measures(result("evaluate", "seq", "boxes.csv", "--model", "model")) == expected
    assert result("enroll", "g.db", "seq", "--model", "model")["added"] == len(BOXES)
    assert result("enroll", "g.db", "boxes.csv")["unchanged"] == len(BOXES)
    found = result("search", "g.db", "seq", "--top", 1)["results"]
    assert [r["box"] for r in found] == [r["matches"][0]["box"] for r in found] == [list(b[2:]) for b in BOXES]
    assert result("gallery", "remove", "g.db", f"{frame_path(1)} [1,2,12,24]")["removed"] == 1
    assert result("gallery", "remove", "g.db", frame_path(1))["removed"] == TRACKS - 1
