"""enroll, search and the gallery's file."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from program import (
    PROGRAM,
    QUICK,
    command,
    failure,
    gaussid,
    read_features,
    read_table,
    result,
    save_picture,
    write_table,
)

TESTS = Path(__file__).parents[1]


@pytest.fixture
def people():
    """g.db, with two pictures each of ann and bob."""
    for identity, name in enumerate(("ann", "bob"), 1):
        for shot in (1, 2):
            save_picture(f"people/{name}/{shot}.png", identity, shot)
    save_picture("visitor.png", 2, 9)
    gaussid("enroll", "g.db", "people", *QUICK)


def listed(gallery="g.db"):
    return [(os.path.relpath(e["path"]), e["identity"]) for e in result("gallery", "list", gallery)["images"]]


def matches(*words):
    return result("search", *words)["results"][0]["matches"]


def change(sql, gallery="g.db"):
    with closing(sqlite3.connect(gallery)) as database:
        database.executescript(sql)


@pytest.mark.parametrize("distance", ["squared", "euclidean", "cosine"])
def test_search_gives_the_models_distances(figures, distance):
    gaussid("train", figures, *QUICK, "--distance", distance, "-o", "model")
    for camera in "ab":
        gaussid("extract", figures / f"cam_{camera}", "--model", "model", "-o", camera)
    (queries, _), (vectors, rows) = read_features("a"), read_features("b")
    squared = ((queries[:, None].astype(float) - vectors) ** 2).sum(-1)
    expected = {"squared": squared, "euclidean": squared**0.5, "cosine": 1 - queries @ vectors.T}[distance]
    gaussid("enroll", "g.db", figures / "cam_b", "--model", "model")
    os.remove("model")
    for source in ("a", figures / "cam_a"):
        for found, row in zip(result("search", "g.db", source, "--top", 3)["results"], expected, strict=True):
            assert [m["path"] for m in found["matches"]] == [rows[i]["path"] for i in np.argsort(row)[:3]]
            assert [m["distance"] for m in found["matches"]] == pytest.approx(np.sort(row)[:3], rel=1e-3, abs=1e-5)
    by_identity = matches("g.db", "a", "--top", 99, "--by-identity")
    order = dict.fromkeys(rows[i]["identity"] for i in np.argsort(expected[0]))
    assert [m["identity"] for m in by_identity] == list(order)


def test_distances_that_are_not_euclidean(people):
    gaussid("enroll", "lbp.db", "people", "--descriptor", "lbp")
    gaussid("extract", "visitor.png", "people", "--descriptor", "lbp", "-o", "lbp")
    query, *rows = read_features("lbp")[0]
    expected = sorted(((query - row) ** 2 / np.maximum(query + row, 1e-30)).sum() for row in rows)
    assert [m["distance"] for m in matches("lbp.db", "visitor.png")] == pytest.approx(expected, rel=1e-3)
    gaussid("enroll", "prototypes.db", "people", *QUICK, "--method", "prototypes")
    assert "no prototypes" in failure("enroll", "prototypes.db", "visitor.png", "--identity", "cy")
    assert [m["identity"] for m in matches("prototypes.db", "visitor.png", "--by-identity")] == ["bob", "ann"]


def test_no_labels_no_model_and_a_threshold(people):
    found = matches("g.db", "visitor.png")
    assert [m["identity"] for m in found] == ["bob", "bob", "ann", "ann"]
    assert matches("g.db", "visitor.png", "--threshold", found[1]["distance"]) == found[:2]
    assert result("search", "g.db", "visitor.png", "--threshold", 1e-3)["results"][0]["unknown"]
    assert "unknown" in gaussid("search", "g.db", "visitor.png", "--threshold", 1e-3).stdout
    gaussid("enroll", "one.db", "people/ann/1.png", *QUICK)
    gaussid("enroll", "one.db", "people/bob/1.png")
    assert matches("one.db", "visitor.png", "--by-identity")[0]["path"].endswith("bob/1.png")
    info = result("info", "g.db")
    assert (info["images"], info["identities"], info["settings"]["norm"]) == (4, 2, "l2")
    assert "at least 1" in failure("search", "g.db", "visitor.png", "--top", 0, status=2)


def test_adding_twice_changes_nothing_and_corrections_count(people):
    before = Path("g.db").read_bytes()
    os.utime("people/ann/1.png", (1, 1))
    assert result("enroll", "g.db", "people", *QUICK)["unchanged"] == 4
    assert result("enroll", "g.db", "./people/../people/ann/2.png", "people/ann/2.png")["added"] == 0
    assert Path("g.db").read_bytes() == before
    shutil.copy("visitor.png", "people/ann/1.png")
    assert result("enroll", "g.db", "people")["updated"] == 1
    odd = "o'; DROP TABLE images; --"
    assert result("enroll", "g.db", "people/ann/1.png", "--identity", odd)["updated"] == 1
    assert matches("g.db", "visitor.png")[0]["identity"] == odd
    twice = write_table("twice.csv", ["path", "identity"], [("visitor.png", "a"), ("visitor.png", "b")])
    assert "both as 'a' and as 'b'" in failure("enroll", "g.db", twice)


def test_listing_and_removing(people):
    assert gaussid("gallery", "list", "g.db", "--identities").stdout == "identity,images\nann,2\nbob,2\n"
    assert "nothing was removed" in failure("gallery", "remove", "g.db", "--identity", "bob", "al")
    assert "nothing was removed" in failure("gallery", "remove", "g.db", "people/an")
    assert result("gallery", "remove", "g.db", "--identity", "bob")["removed"] == 2
    assert b"people/bob" not in Path("g.db").read_bytes()
    gaussid("gallery", "remove", "g.db", "people/ann/1.png")
    assert listed() == [("people/ann/2.png", "ann")]
    gaussid("gallery", "remove", "g.db", "people")
    assert "has no images" in failure("search", "g.db", "visitor.png")


def test_unreadable_images(people):
    Path("people/ann/3.png").write_text("no picture")
    assert "3.png" in gaussid("enroll", "g.db", "people", "visitor.png", status=3).stderr
    assert [Path(row["path"]).name for row in read_table("g.db.skipped.csv")] == ["3.png"]
    assert len(listed()) == 5
    gaussid("enroll", "g.db", "people", "--skip-unreadable")
    assert "3.png" in gaussid("search", "g.db", "people", status=3).stderr
    assert "no image could be read" in failure("enroll", "new.db", "people/ann/3.png")
    assert not Path("new.db").exists()


def test_other_files_and_models_are_refused(people):
    change("CREATE TABLE notes (text)", "other.db")
    for other in ("visitor.png", "other.db", "people"):
        before = Path(other).is_file() and Path(other).read_bytes()
        assert other in failure("enroll", other, "people")
        assert before == (Path(other).is_file() and Path(other).read_bytes())
    assert "no such gallery" in failure("search", "missing.db", "visitor.png")
    gaussid("train", "people", *QUICK, "--method", "none", "-o", "model")
    assert "another model" in failure("enroll", "g.db", "visitor.png", "--model", "model")
    assert "g.db" in failure("enroll", "g.db", "visitor.png", "--strips", 3)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: change("UPDATE images SET identity = 'eve' WHERE id = 1"), "altered"),
        (lambda: change("UPDATE images SET vector = zeroblob(length(vector))"), "altered"),
        (lambda: change("DELETE FROM images WHERE id = 2"), "altered"),
        (lambda: change("UPDATE model SET bytes = substr(bytes, 1, 99)"), "g.db"),
        (lambda: change("PRAGMA user_version = 7"), "version is 7"),
        (lambda: os.truncate("g.db", os.path.getsize("g.db") - 9), "truncated"),
        (lambda: os.truncate("g.db", 32768), "truncated"),
    ],
)
def test_damage_is_detected(people, damage, cause):
    damage()
    assert cause in failure("search", "g.db", "visitor.png")
    assert cause in failure("info", "g.db")


def test_a_read_only_gallery_is_searched(people):
    os.chmod("g.db", 0o444)
    os.chmod(".", 0o555)
    # Root would write all the same.
    unprivileged = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    searched, enrolled = (
        subprocess.run(
            [*unprivileged, *command(verb, "g.db", "visitor.png")], capture_output=True, text=True, check=False
        )
        for verb in ("search", "enroll")
    )
    os.chmod(".", 0o755)
    assert searched.returncode == 0 and "bob" in searched.stdout
    assert enrolled.returncode == 1 and "read-only" in enrolled.stderr


def test_searching_beside_an_enroll_and_killing_it(people):
    before = listed()
    rows = [("visitor.png", -x, -y, 200, 200) for x in range(100) for y in range(60)]
    write_table("many.csv", ["path", *"xywh"], rows)
    with subprocess.Popen(command("enroll", "g.db", "many.csv", "--threads", 1), stdout=subprocess.DEVNULL) as writer:
        while result("search", "g.db", "visitor.png")["images"] == len(before):
            assert writer.poll() in (None, 0)
            time.sleep(0.01)
        writer.send_signal(signal.SIGKILL)
    kept = listed()
    assert kept[:4] == before
    writers = [subprocess.Popen(command("enroll", "g.db", "many.csv"), stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert result("info", "g.db")["images"] == 4 + len(rows)


def test_a_write_that_was_cut_short_is_undone(people):
    before = listed()
    with closing(sqlite3.connect("g.db")) as database:
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE images SET vector = zeroblob(1000000)")
        for suffix in ("", "-journal"):
            shutil.copy(f"g.db{suffix}", f"cut.db{suffix}")
    assert listed("cut.db") == before


def test_the_version_1_sample_still_opens():
    shutil.copy(TESTS / "formats/gallery-1.db", "g.db")
    vectors, rows = read_features(TESTS / "formats/compact-1")
    found = matches("g.db", TESTS / "formats/features-1", "--top", 99)
    expected = ((vectors - vectors[0]) ** 2).sum(1)
    assert [m["path"] for m in found] == [rows[i]["path"] for i in np.argsort(expected)]
    assert [m["distance"] for m in found] == pytest.approx(np.sort(expected), rel=1e-3, abs=1e-3)


def test_the_pages_examples():
    for identity, name in enumerate(("ann", "bob", "cy"), 1):
        for shot in (1, 2, 3):
            save_picture(f"photos/{name}/{shot}.jpg", identity, shot)
    for name in ("visitor.jpg", "new/dee.jpg"):
        save_picture(name, 4, 1)
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    script = re.findall(r"```sh\n(.*?)```", (TESTS.parent / "docs/gallery.md").read_text(), re.DOTALL)
    subprocess.run(["sh", "-ec", "".join(script)], env=environment, check=True)
    assert [identity for _, identity in listed("people.db")] == ["ann"] * 2 + ["cy"] * 3 + ["dee"]


def test_a_path_too_long_for_sqlite_is_named(figures):
    assert "longer than 504 bytes" in failure("enroll", Path(*["d" * 100] * 5, "people.db"), figures, *QUICK)


@pytest.mark.parametrize("spellings", [("007", "7"), ("Jos\u00e9", "Jose\u0301")])
def test_one_input_with_two_spellings_of_an_identity_is_refused(people, spellings):
    Path("two.csv").write_text("path,identity\nvisitor.png,{}\npeople/ann/1.png,{}\n".format(*spellings), "utf-8")
    before = listed()
    assert "may or may not be the same" in failure("enroll", "g.db", "two.csv")
    assert listed() == before
    gaussid("enroll", "g.db", "two.csv", "--identity", "dee")
    assert ("visitor.png", "dee") in listed()
