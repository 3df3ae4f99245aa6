"""Runs the program as a user would, and reads what it writes with independent tools."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))
import oracle

PROGRAM = os.path.abspath(os.environ.get("GAUSSID", Path(__file__).parents[2] / "build/bin/gaussid"))
# A short descriptor, for tests of everything around it.
QUICK = ("--size", "32x16", "--strips", 1, "--color", "rgb,nrng")
MEASURES = ("rank1", "rank5", "rank10", "rank20", "mAP", "mAP_trapezoid", "mINP")


def command(*words):
    return [PROGRAM, *map(str, words)]


def gaussid(*words, status=0, **options):
    done = subprocess.run(command(*words), capture_output=True, text=True, errors="replace", check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def result(*words):
    return json.loads(gaussid(*words, "--json").stdout)


def failure(*words, status=1, **options):
    done = gaussid(*words, status=status, **options)
    assert done.stdout == ""
    return done.stderr


def scores(outcome):
    return pytest.approx({key: outcome[key] for key in MEASURES}, abs=1e-6)


def measures(outcome):
    return {key: outcome[key] for key in MEASURES}


def read_table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_features(folder):
    return np.load(Path(folder, "features.npy")), read_table(Path(folder, "images.csv"))


def labels_of(rows):
    return np.array([int(row["identity"]) for row in rows]), np.array([int(row["camera"]) for row in rows])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def picture(identity, shot, size=(24, 12)):
    """Noise around a pattern that belongs to the identity."""
    pattern = np.random.default_rng(abs(identity)).integers(60, 200, (2, 1, 3)).repeat(size[0] // 2, 0)
    noise = np.random.default_rng([abs(identity), shot]).normal(0, 25, (*size, 3))
    return np.clip(pattern + noise + 3 * noise[0, 0] / 2, 0, 255).astype(np.uint8)


def save_picture(path, identity, shot):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(identity, shot)).save(path)


def oracle_scores(train, query, gallery, blocks=()):
    """E-L2, XQDA and ranking by the oracle. Each part is (features, identities, cameras)."""
    embed = oracle_embedding(train, blocks)
    distances = ((embed(query[0])[:, None] - embed(gallery[0])) ** 2).sum(-1)
    return oracle.rank(distances, *query[1:], *gallery[1:])


def oracle_embedding(train, blocks=()):
    def normalized(x):
        pairs = zip(np.split(train[0].astype(float), blocks, 1), np.split(x.astype(float), blocks, 1))
        return np.hstack([oracle.extrinsic_l2(*pair) for pair in pairs])

    w, kernel = oracle.xqda(normalized(train[0]), *train[1:])
    return lambda x: normalized(x) @ w * np.sqrt(np.diag(kernel))
