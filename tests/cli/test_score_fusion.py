"""fuse ranks and fuse scores."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import QUICK, contents, failure, gaussid, read_table, result, save_picture, write_table
from scipy.stats import rankdata


def write_scores(folder, distances, queries, gallery, columns=("path", "identity")):
    os.makedirs(folder)
    np.save(f"{folder}/distances.npy", np.array(distances, float))
    write_table(f"{folder}/query.csv", columns, queries)
    write_table(f"{folder}/gallery.csv", columns, gallery)
    return folder


def fused(*words):
    outcome = result("fuse", *words, "-o", "fused")
    return np.load("fused/distances.npy"), outcome


@pytest.mark.parametrize(
    ("rule", "first", "second", "expected"),
    [
        ("highest-rank", (1, 2), (3, 1), (1, 1)),
        ("modified-highest-rank", (1, 2), (3, 1), (1.03, 1.04)),
        ("borda", (1, 2, 3, 3, 100), (9, 10, 12, 14, 15), (109, 60)),
        ("modified-borda", (1, 2, 3, 3, 100), (9, 10, 12, 14, 15), (9, 45)),
    ],
)
def test_the_rules_textbook_examples(rule, first, second, expected):
    count = max(*first, *second)
    folders = []
    for matcher, pair in enumerate(zip(first, second)):
        ranks = np.array([*pair, *sorted(set(range(1, count + 1)) - set(pair))])
        gallery = [("", identity) for identity in range(count)]
        folders.append(write_scores(f"m{matcher}", [ranks**2], [("probe.png", 0)], gallery))
    assert fused("ranks", *folders, "--rule", rule)[0][0, :2] == pytest.approx(expected)


def test_rows_and_columns_are_aligned_and_identities_take_their_nearest_image():
    rng = np.random.default_rng(0)
    least = []
    for matcher, shots in enumerate((1, 2, 3)):
        distances = rng.integers(0, 9, (24, 12 * shots)) * 10.0**matcher - 5
        least.append(distances.reshape(24, 12, shots).min(2))
        rows, columns = (rng.permutation(24) if matcher else np.arange(24)), rng.permutation(12 * shots)
        queries = [(f"m{matcher}\\p{row}.{matcher}x", f"s{row // 2}") for row in rows]
        write_scores(f"m{matcher}", distances[rows][:, columns], queries, [(j, f"s{j // shots}") for j in columns])
    distances, outcome = fused("ranks", "m0", "m1", "m2")
    np.testing.assert_array_equal(distances, rankdata(least, "min", axis=2).sum(0))
    assert [row["identity"] for row in read_table("fused/gallery.csv")] == [f"s{j}" for j in range(12)]
    for each, shown in zip([*least, distances], [*outcome["matchers"], outcome]):
        assert shown["rank1"] == pytest.approx((each.argmin(1) == np.arange(24) // 2).mean())
    assert result("evaluate", "--scores", "fused")["roc"] == outcome["roc"]

    scaled = [(each - each.min()) / np.ptp(each) for each in least]
    np.testing.assert_allclose(fused("scores", "m0", "m1", "m2")[0], np.mean(scaled, 0), atol=1e-6)
    weighted = fused("scores", "m0", "m1", "m2", "--weights", "3,0,1")[0]
    np.testing.assert_allclose(weighted, 0.75 * scaled[0] + 0.25 * scaled[2], atol=1e-6)


def pairs_of(first, second, columns=("path", "identity")):
    """The second matcher's row for each of the first's that was paired, and the notes."""
    gallery = [("g", identity, "")[: len(columns)] for identity in "ab"]
    write_scores("first", np.zeros((len(first), 2)), first, gallery, columns)
    write_scores("second", [(row, 100) for row in range(len(second))], second, gallery, columns)
    distances, outcome = fused("scores", "first", "second", "--weights", "0,1")
    rows = (100 - (1 - distances[:, 0]) * 100).round().tolist()
    return dict(zip((row["path"] for row in read_table("fused/query.csv")), rows)), "\n".join(outcome["notes"])


def test_the_sample_column_comes_before_names():
    columns = ("path", "identity", "sample")
    pairs, notes = pairs_of([("1", "a", "x"), ("2", "a", "y")], [("1", "a", "y"), ("2", "a", "x")], columns)
    assert pairs == {"1": 1, "2": 0} and "sample column" in notes


def test_other_names_pair_in_natural_order_only_if_the_counts_agree():
    first = [("v10.png", "a"), ("v9.png", "a"), ("v1.png", "b")]
    pairs, notes = pairs_of(first, [("t02.tif", "a"), ("t03.tif", "a"), ("t1.tif", "b"), ("t2.tif", "b")])
    assert pairs == {"v9.png": 0, "v10.png": 1}
    assert "first, unpaired probes (1): v1.png" in notes and "second, unpaired probes (2): t1.tif, t2.tif" in notes


def test_a_missing_image_does_not_shift_the_others():
    pairs, notes = pairs_of([("1.png", "a"), ("2.png", "a")], [("2.tif", "a"), ("3.tif", "a")])
    assert pairs == {"2.png": 0} and "1.png" in notes and "3.tif" in notes


def test_images_that_ranking_drops_do_not_stand_for_an_identity():
    columns = ("path", "identity", "camera")
    gallery = [("g1", 1, 1), ("g2", 1, 2), ("g3", 2, 2), ("g4", -1, 2), ("g5", 3, 2)]
    queries = [("p", 1, 1), ("lonely", 2, 2), ("stranger", 9, 1)]
    write_scores("m0", [[0, 5, 4, 0, 0], [1, 1, 1, 1, 1], [1, 1, 2, 1, 1]], queries, gallery, columns)
    write_scores("m1", [[0, 5, 4, 0], [1, 1, 1, 1], [1, 1, 2, 1]], queries, gallery[:4], columns)
    distances, outcome = fused("ranks", "m0", "m1")
    assert distances.tolist() == [[4, 2], [2, 4]]
    assert (outcome["rank1"], outcome["open_set"]["impostor_probes"]) == (0, 1)
    assert "gallery lacks (1): 3" in str(outcome["notes"]) and "(1): lonely" in str(outcome["notes"])


@pytest.mark.parametrize("level", ["ranks", "scores"])
def test_renamed_copies_of_one_image_set_fuse_to_its_own_ranking(level):
    for identity in range(12):
        for shot in range(4):
            part = "gallery" if shot < 2 else "probe"
            save_picture(f"one/{part}/s{identity}/{shot}.png", identity % 5, 10 * identity + shot)
            os.makedirs(f"two/{part}/s{identity}", exist_ok=True)
            shutil.copy(f"one/{part}/s{identity}/{shot}.png", f"two/{part}/s{identity}/ir_{shot + 7}.png")
    for name in ("one", "two"):
        alone = result("run", name, *QUICK, "--method", "none", "--save-scores", f"{name}-scores")
    outcome = fused(level, "one-scores", "two-scores")[1]
    assert 0 < alone["rank1"] < 1 and outcome["rank1"] == alone["rank1"]
    assert [matcher["cmc"] for matcher in outcome["matchers"]] == [outcome["cmc"]] * 2
    lines = gaussid("fuse", level, "one-scores", "two-scores", "-o", "fused").stdout.splitlines()
    table = lines[next(i for i, line in enumerate(lines) if line.startswith("%")) + 1 :][:3]
    assert [row.split()[0] for row in table] == ["one-scores", "two-scores", "fusion"]


def test_splits_fuse_one_by_one(figures):
    for name, trials in (("a", 2), ("b", 2), ("c", 3)):
        alone = result("run", figures, *QUICK, "--trials", trials, "--save-scores", name)
    outcome = result("fuse", "scores", "a", "b", "-o", "fused")
    assert [split["rank1"] for split in outcome["per_split"]] == [split["rank1"] for split in alone["per_split"][:2]]
    assert Path("fused/split-02/distances.npy").exists()
    assert "one of the matchers" in failure("fuse", "ranks", "a/split-01", "b/split-01", "-o", "a")
    assert "a has 2 splits, but c has 3" in failure("fuse", "ranks", "a", "c", "-o", "fused")


def test_what_cannot_be_fused_is_named():
    for name, identity in (("a", "7"), ("b", "007"), ("c", "x")):
        write_scores(name, [[1]], [("p", identity)], [("g", identity)])
    assert "may or may not be the same" in failure("fuse", "ranks", "a", "b", "-o", "out")
    assert "no identity in common" in failure("fuse", "ranks", "a", "c", "-o", "out")
    assert "at least two" in failure("fuse", "ranks", "a", "-o", "out", status=2)
    for weights in ("1", "1,-1", "0,0", "1,nan", "1;2"):
        assert "weight" in failure("fuse", "scores", "a", "a", "--weights", weights, "-o", "out", status=2)
    assert not Path("out").exists()
    gaussid("fuse", "ranks", "a", "a", "-o", "out")
    before = contents("out")
    assert "one of the matchers" in failure("fuse", "ranks", "a", "out", "-o", "./out/")
    assert contents("out") == before
