"""Splits files and lists of labels as editors, scripts, spreadsheets and other machines save them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import QUICK, failure, gaussid, measures, read_features, read_table, result, save_picture, scores

PARTS = ("train", "query", "gallery")


@pytest.fixture(scope="module")
def clean(figures, tmp_path_factory):
    """A split of the figures, their feature folder, and the scores."""
    folder = tmp_path_factory.mktemp("clean")
    outcome = result("run", figures, *QUICK, "--trials", 1, "--save-splits", folder / "splits.json")
    gaussid("extract", figures, *QUICK, "-o", folder / "rows")
    return json.loads((folder / "splits.json").read_text())[0], folder / "rows", scores(outcome)


def each_entry(change):
    return lambda split: json.dumps([{part: [change(*entry) for entry in split[part]] for part in PARTS}])


SAVINGS = {
    "a byte-order mark and CRLF": lambda s: "\ufeff" + json.dumps([s], indent=4).replace("\n", "\r\n"),
    "tabs, empty lines and a title": lambda s: "// My split\n\n" + json.dumps([s], indent="\t").replace("\n", "\n\n"),
    "one split without a list": json.dumps,
    "keys in any case, with spaces": lambda s: json.dumps([{f" {part.title()} ": s[part] for part in PARTS}]),
    "other keys, in any order": lambda s: json.dumps([{"num_train_pids": 12, **s}], sort_keys=True),
    "empty entries": lambda s: json.dumps([{part: [[], *s[part], None] for part in PARTS}]),
    "extra items": each_entry(lambda *entry: [*entry, 0, "note"]),
    "backslashes": each_entry(lambda path, *labels: [".\\" + path.replace("/", "\\"), *labels]),
    "spaces around cells": each_entry(lambda *entry: [f" {cell} " for cell in entry]),
    "labels as padded text": each_entry(lambda path, identity, camera: [path, f"{identity:03}", f"c{camera}"]),
    "labels as floats": each_entry(lambda path, identity, camera: [path, float(identity), float(camera)]),
    "another machine's paths": each_entry(lambda path, *labels: [f"/home/zoë/reid-data/old/{path}", *labels]),
    "Windows paths": each_entry(lambda path, *labels: ["D:\\data\\" + path.replace("/", "\\"), *labels]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_ways_of_saving_a_splits_file(figures, clean, saving):
    split, rows, expected = clean
    Path("splits.json").write_bytes(SAVINGS[saving](split).encode())
    for source in (figures, rows):
        assert measures(result("run", source, *QUICK, "--splits", "splits.json")) == expected


def test_absolute_paths_do_not_lead_away_from_the_dataset_that_is_given(figures, own_figures, clean):
    Path("splits.json").write_text(each_entry(lambda path, *labels: [str(figures / path), *labels])(clean[0]))
    assert result("run", figures, *QUICK, "--splits", "splits.json")["protocol"] == "the splits in splits.json"
    assert f"without the {figures}/ of" in result("run", own_figures, *QUICK, "--splits", "splits.json")["protocol"]
    gaussid("extract", own_figures, *QUICK, "--splits", "splits.json", "-o", "out")
    assert all(Path(row["path"]).is_relative_to(own_figures) for row in read_table("out/images.csv"))


def test_one_cameras_images_do_not_stand_in_for_the_others(figures, clean):
    Path("splits.json").write_text(each_entry(lambda path, *labels: [f"/old/{path}", *labels])(clean[0]))
    assert "matches no row" in failure("run", figures / "cam_b", *QUICK, "--splits", "splits.json")


def with_query(entry):
    return lambda split: json.dumps([split | {"query": [*split["query"][:2], entry(*split["query"][2])]}])


@pytest.mark.parametrize(
    ("saving", "cause"),
    [
        (with_query(lambda path, identity, camera: [path, f"{identity:03}", camera]), "may or may not be the same"),
        (with_query(lambda path, identity, camera: [path, "#N/A", camera]), "query entry 3: the label '#N/A' marks"),
        (with_query(lambda path, identity, camera: [path, identity]), "has no camera"),
        (with_query(lambda *entry: entry[::-1]), "split 1, query entry 3: [1,"),
        (with_query(lambda path, *_: path), "is not [path, identity, camera]"),
        (with_query(lambda *entry: [*entry, [1, 2, 3]]), "is not [path, identity, camera]"),
        (lambda split: json.dumps([{"train": [], "test": split["query"]}]), 'split 1 has no "query"'),
        (lambda split: json.dumps([split | {"Query": []}]), 'has "query" twice'),
        (lambda split: json.dumps([split | {"gallery": []}]), "no queries, or no gallery"),
        (lambda split: json.dumps([split], indent=1)[:-40], "parse error at line"),
        (lambda split: json.dumps([split]).encode("utf-16").decode("latin-1"), "save it as UTF-8"),
        (lambda _: "path;identity;split\r\na.png;1;train", "is the input itself, without --splits"),
        (lambda _: "[]", "it has no splits"),
        (lambda _: "\n", "it is empty"),
    ],
)
def test_faults_of_a_splits_file_are_named(figures, clean, saving, cause):
    Path("splits.json").write_bytes(saving(clean[0]).encode("latin-1"))
    assert cause in failure("run", figures, *QUICK, "--splits", "splits.json")


def test_saved_splits_keep_odd_names_and_labels():
    names = ["007", "=SUM(1)", 'Zoë, "李"', "NaN", "back\\slash", "1e3"]
    for identity, name in enumerate(names):
        for shot in range(3):
            save_picture(f"people/{name}/{shot}.png", identity, shot)
    first = result("run", "people", *QUICK, "--trials", 2, "--save-splits", "first.json")
    again = result("run", "people", *QUICK, "--splits", "first.json", "--save-splits", "again.json")
    assert measures(again) == scores(first)
    assert Path("again.json").read_text() == Path("first.json").read_text()
    assert {entry[1] for part in json.loads(Path("first.json").read_text())[0].values() for entry in part} == set(names)


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("\ufeffpath,identity,camera,split\r\n", "{path},{identity},{camera},{split}\r\n"),
        (
            "sep=;\nMy list;;\n\n SPLIT ;Note;Camera;Path;Identity\n",
            "{split};a,b;{camera};{windows};{identity} \n;;;;\n",
        ),
        ("\tpath\tidentity\tcamera\tsplit\r", '0\t"{path}"\t"{identity:03}"\t{camera}.0\t{split}\t\r'),
    ],
)
def test_a_split_column_as_spreadsheets_save_it(figures, clean, start, line):
    split, rows, expected = clean
    shutil.copytree(figures, "data")
    entries = [(part, *entry) for part in PARTS for entry in split[part]]
    lines = [
        line.format(split=part.title(), path=path, windows=path.replace("/", "\\"), identity=identity, camera=camera)
        for part, path, identity, camera in entries
    ]
    Path("data/list.csv").write_bytes((start + "".join(lines)).encode())
    assert measures(result("run", "data/list.csv", *QUICK)) == expected

    values, table = read_features(rows)
    by_path = {row["path"]: vector for row, vector in zip(table, values)}
    blocks = np.split(np.stack([by_path[str(figures / entry[1])] for entry in entries]), [46 * 47 // 2], axis=1)
    for number, block in enumerate(blocks):
        np.save(f"{number}.npy", block)
    assert measures(result("run", "0.npy", "1.npy", "--labels", "data/list.csv")) == expected
