"""The benchmarks' layouts, on small files of their documented structure."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image
from program import (
    QUICK,
    failure,
    gaussid,
    labels_of,
    measures,
    oracle,
    oracle_embedding,
    picture,
    read_features,
    result,
    save_picture,
    scores,
)


def splits_of(*words):
    outcome = result("run", *words, *QUICK, "--save-splits", "splits.json")
    return outcome, json.loads(Path("splits.json").read_text())


def vectors_of(features, rows, is_training):
    """The oracle's embedding of all rows."""
    identities = np.unique([row["identity"] for row in rows], return_inverse=True)[1]
    cameras = np.array([row["camera"] for row in rows])
    return oracle_embedding((features[is_training], identities[is_training], cameras[is_training]), [1081])(features)


def squared(a, b):
    return ((a[:, None] - b) ** 2).sum(-1)


@pytest.fixture
def market():
    root = Path("download/Market-1501-v15.09.15")
    for identity in range(1, 31):
        folders = {"bounding_box_train": 2} if identity % 2 else {"query": 1, "bounding_box_test": 2, "gt_bbox": 2}
        for folder, shots in folders.items():
            for camera in (1, 2, 3):
                for shot in range(shots):
                    name = f"{identity:04}_c{camera}s1_00{shot}451_03.jpg" + ".jpg" * (identity == 4)
                    save_picture(root / folder / name, identity, len(folder) * 100 + camera * 10 + shot)
    for shot in range(5):
        save_picture(root / f"bounding_box_test/-1_c1s1_00{shot}401_03.jpg", 2, shot)
        save_picture(root / f"bounding_box_test/0000_c2s1_00{shot}151_01.jpg", 100 + shot, shot)
        save_picture(root / f"images/{shot}.jpg", 200 + shot, shot)
    (root / "query/Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0")
    return root.parent


@pytest.mark.parametrize("mode", ["single", "--multi-query", "--rerank"])
def test_market1501(market, mode):
    gaussid("extract", market, *QUICK, "--multi-query", "-o", "all")
    features, rows = read_features("all")
    ids, cameras = labels_of(rows)
    folder = np.array([Path(row["path"]).parent.name for row in rows])
    z = vectors_of(features, rows, folder == "bounding_box_train")
    query, gallery = folder == "query", (folder == "bounding_box_test") & (ids != -1)
    if mode == "--multi-query":
        for i in np.flatnonzero(query):
            z[i] = z[(folder == "gt_bbox") & (ids == ids[i]) & (cameras == cameras[i])].mean(0)
    both = np.vstack([z[query], z[gallery]])
    distances = oracle.rerank(squared(both, both), query.sum()) if mode == "--rerank" else squared(z[query], z[gallery])
    expected = scores(oracle.rank(distances, ids[query], cameras[query], ids[gallery], cameras[gallery]))
    options = [] if mode == "single" else [mode]
    assert measures(result("run", market, *QUICK, *options)) == expected
    assert measures(result("run", "all", *options)) == expected


def test_market1501_counts_and_training_part(market):
    info = result("info", market)
    assert (info["layout"], info["query"]["images"]) == ("Market-1501", 45)
    assert info["gallery"] == {"images": 100, "identities": 16, "cameras": 3, "junk": 5}
    assert result("info", market, "--protocol", "500k")["gallery"]["images"] == 105
    assert result("train", market, *QUICK, "-o", "model")["images"] == 90
    assert "15 of 30 identities" in result("run", market, *QUICK, "--trials", 1)["protocol"]
    assert "standard, 500k" in failure("run", market, "--protocol", "labeled")
    save_picture(market / "Market-1501-v15.09.15/bounding_box_train/stray.png", 1, 1)
    assert "stray.png has no identity" in failure("run", market)


PERSONS = (7, 5, 3, 2, 2)


def cuhk03_picture(variant, pair, person, shot):
    return picture(pair * 100 + person, shot + 20 * (variant == "labeled"), (24 + 2 * shot, 10 + person))


@pytest.fixture
def cuhk03():
    """As MATLAB stores cells in HDF5: arrays of references, axes reversed, and an empty cell as its two dimensions."""
    Path("cuhk03/cuhk03_release").mkdir(parents=True)
    names = []
    with h5py.File("cuhk03/cuhk03_release/cuhk-03.mat", "w", userblock_size=512) as file:
        stored = file.create_group("#refs#")

        def reference(values):
            return stored.create_dataset(str(len(stored)), data=values, compression="gzip").ref

        def cells(rows):
            return np.array(rows, h5py.ref_dtype).T

        for variant in ("detected", "labeled"):
            tables = [
                [
                    [
                        reference(np.zeros(2, np.uint64) if shot == 5 and person == 2 else image.T)
                        for shot in range(1, 11)
                        for image in [cuhk03_picture(variant, pair, person, shot)]
                    ]
                    for person in range(1, count + 1)
                ]
                for pair, count in enumerate(PERSONS, 1)
            ]
            file[variant] = cells([[reference(cells(table))] for table in tables])
        test_sets = [[[1, 1 + s % 7], [1, 1 + (s + 3) % 7], [2, 1 + s % 5], [3, 2]] for s in range(20)]
        file["testsets"] = cells([[reference(np.array(rows, float).T)] for rows in test_sets])

    for pair, count in enumerate(PERSONS, 1):
        names += [f"{pair}_{person:03}_{1 + (shot > 5)}_{shot:02}.png" for person in range(1, count + 1)
                  for shot in range(1, 11) if (shot, person) != (5, 2)]  # fmt: skip
    training = np.array([int(name[2:5]) % 2 == 1 for name in names])
    asking = ~training & np.array([name.endswith(("01.png", "06.png")) for name in names])
    parts = {"train_idx": training, "query_idx": asking, "gallery_idx": ~training & ~asking}
    config = {key: (np.flatnonzero(mask) + 1)[:, None].astype(float) for key, mask in parts.items()}
    config["filelist"] = np.array(names, object)[:, None]
    scipy.io.savemat("cuhk03/cuhk03_new_protocol_config_labeled.mat", config, do_compression=True)
    return Path("cuhk03")


def test_cuhk03_classic_splits_are_multi_shot(cuhk03):
    outcome, splits = splits_of(cuhk03)
    assert (outcome["splits"], outcome["queries"], outcome["protocol"]) == (20, 4, "the classic splits, detected")
    gaussid("extract", cuhk03, *QUICK, "-o", "all")
    features, rows = read_features("all")
    assert len(rows) == 15 * 10 - 3
    names, cameras = (np.array([row[key] for row in rows]) for key in ("identity", "camera"))
    tested = np.isin(names, ["1_002", "1_005", "2_002", "3_002"])
    assert {identity for _, identity, _ in splits[1]["query"]} == set(names[tested])
    z = vectors_of(features, rows, ~tested)
    query, gallery = tested & (cameras == "1"), tested & (cameras == "2")
    distances = oracle.multi_shot(squared(z[query], z[gallery]), names[query], names[gallery])
    expected = oracle.rank(distances, np.arange(4), np.zeros(4), np.arange(4), np.ones(4))
    assert measures(outcome["per_split"][1]) == scores(expected)
    assert measures(result("run", "all")) == scores(outcome)


def test_cuhk03_767_700_and_pixels(cuhk03):
    outcome, (split,) = splits_of(cuhk03 / "cuhk03_release/cuhk-03.mat", "--protocol", "new-labeled")
    assert (outcome["protocol"], outcome["settings"]["multi_shot"]) == ("767/700, labeled", False)
    assert (len(split["train"]), len(split["query"]), len(split["gallery"])) == (110, 16, 59)
    assert "config_detected.mat" in failure("run", cuhk03, "--protocol", "new-detected")
    gaussid("extract", cuhk03, "--protocol", "labeled", *QUICK, "-o", "all")
    features, rows = read_features("all")
    Image.fromarray(cuhk03_picture("labeled", 2, 3, 7)).save("one.png")
    gaussid("extract", "one.png", *QUICK, "-o", "one")
    (row,) = (i for i, row in enumerate(rows) if row["path"].endswith("labeled/2_003_2_07.png"))
    assert np.array_equal(features[row], read_features("one")[0][0])


def test_a_truncated_cuhk03_is_named(cuhk03):
    file = cuhk03 / "cuhk03_release/cuhk-03.mat"
    file.write_bytes(file.read_bytes()[:50_000])
    assert failure("run", cuhk03).count("\n") == 1
    assert "cuhk-03.mat: the file is damaged" in failure("run", cuhk03)


def test_train_and_test_folders_are_not_identities():
    for identity in range(7):
        for shot in range(3):
            save_picture(f"people/{'train' if identity < 4 else 'test'}/p{identity}/{shot}.png", identity, shot)
    assert result("run", "people", *QUICK)["queries"] == 3
    assert result("train", "people", *QUICK, "-o", "model")["identities"] == 4


def test_cuhk01():
    for identity in range(1, 12):
        for shot in range(1, 5):
            save_picture(f"CUHK01/campus/{identity:04}{shot:03}.png", identity, shot)
    outcome, splits = splits_of("CUHK01")
    assert (outcome["layout"], outcome["splits"], outcome["queries"]) == ("CUHK01", 10, 6)
    assert {path[-5] for path, _, _ in splits[0]["query"]} == {"1", "2"}
    assert result("run", "CUHK01", *QUICK, "--no-multi-shot")["queries"] == 12


def test_grid():
    for identity in range(1, 11):
        save_picture(f"underground_reid/probe/{identity:04}_1_25004_107_32_106_221.jpeg", identity, 1)
        save_picture(f"underground_reid/gallery/{identity:04}_1_25023_116_134_128_330.jpeg", identity, 2)
        save_picture(f"underground_reid/gallery/0000_3_{identity}_101_31_96_203.jpeg", 50 + identity, 1)
    assert "features_and_partitions.mat" in failure("run", "underground_reid")
    partitions = np.empty((1, 10), object)
    for s in range(10):
        partitions[0, s] = {"first": [[0.0]], "second": [[0.0]], "third": [(s + np.arange(5.0)) % 10 + 1]}
    scipy.io.savemat("underground_reid/features_and_partitions.mat", {"trainIdxAll": partitions})
    outcome, splits = splits_of("underground_reid")
    assert (outcome["layout"], outcome["splits"], outcome["queries"]) == ("GRID", 10, 5)
    assert {identity for _, identity, _ in splits[2]["train"]} == {3, 4, 5, 6, 7}
    assert len(splits[2]["gallery"]) == 15


def test_msmt17():
    for name, folder, cameras in (("train", "train", (1, 12)), ("val", "train", (3,)), ("query", "test", (1,)),
                                  ("gallery", "test", (5, 14))):  # fmt: skip
        entries = [(f"{i:04}/{i:04}_000_{c:02}_0303morning_0015_0.jpg", i, c) for i in range(6) for c in cameras]
        for path, identity, camera in entries:
            save_picture(f"MSMT17_V1/{folder}/{path}", identity + len(folder) * 10, camera)
        Path(f"MSMT17_V1/list_{name}.txt").write_text("".join(f"{path} {i}\r\n" for path, i, _ in entries))
    outcome, (split,) = splits_of("MSMT17_V1")
    assert (outcome["layout"], outcome["queries"], outcome["notes"], len(split["train"])) == ("MSMT17", 6, [], 12)
    assert split["gallery"][3][1:] == [1, 14]
    queries = Path("MSMT17_V1/list_query.txt")
    queries.write_bytes(("\ufeff" + queries.read_text().replace("/", "\\").replace("\n", " \r\r")).encode())
    assert splits_of("MSMT17_V1")[1] == [split]
    queries.write_text("")
    assert "list_query.txt: it lists no images" in failure("run", "MSMT17_V1")


def test_gallery_probe_and_impostor_folders():
    for folder, identities, shots in (
        ("gallery", range(5), (1, 2)),
        ("probe", range(5), (3,)),
        ("impostor", (8, 9), (1,)),
    ):
        for identity in identities:
            for shot in shots:
                save_picture(f"faces/{folder}/S{identity}/{shot}.png", identity, shot)
    outcome = result("run", "faces", *QUICK)
    assert (outcome["queries"], outcome["queries_without_match"]) == (5, 2)
    assert "identities of the queries are also in the training part" in outcome["notes"] and outcome["open_set"]
