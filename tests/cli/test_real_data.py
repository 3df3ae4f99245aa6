"""Published figures. GAUSSID_DATA holds viper/ and viper-splits.json; GAUSSID_MARKET is Market-1501."""

import os
from pathlib import Path

import pytest
from program import result

DATA, MARKET = (
    os.environ.get(name) and Path(os.environ[name]).resolve() for name in ("GAUSSID_DATA", "GAUSSID_MARKET")
)


@pytest.mark.skipif(not DATA, reason="GAUSSID_DATA is not set")
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--solver svd", (49.68, 79.72, 88.67, 94.53)),
        ("", (50.19, 79.84, 88.77, 94.59)),
        ("--color rgb", (42.37, 75.09, 85.51, 92.78)),
        ("--descriptor zoz", (47.66, 75.60, 85.28, 93.07)),
        ("--descriptor hgd", (51.61, 80.38, 89.30, 94.78)),
        ("--norm i-l2", (51.65, 81.11, 89.62, 94.81)),
        ("--descriptor zoz --norm i-l2", (49.18, 76.68, 86.01, 93.07)),
        ("--descriptor hgd --norm i-l2", (52.41, 80.82, 89.21, 95.06)),
    ],
)
def test_viper(options, expected):
    outcome = result("run", DATA / "viper", "--splits", DATA / "viper-splits.json", *options.split())
    got = [100 * outcome[f"rank{k}"] for k in (1, 5, 10, 20)]
    assert got == pytest.approx(expected, abs=0.5 if "i-l2" in options else 0.3)


@pytest.mark.skipif(not DATA, reason="GAUSSID_DATA is not set")
def test_the_best_recipe_on_viper():
    outcome = result("run", DATA / "viper", "--splits", DATA / "viper-splits.json", "--preset", "best")
    assert 100 * outcome["rank1"] == pytest.approx(55.0, abs=0.3)


@pytest.mark.skipif(not MARKET, reason="GAUSSID_MARKET is not set")
@pytest.mark.parametrize(("options", "expected"), [([], (65.05, 41.50)), (["--rerank"], (71.11, 58.73))])
def test_market1501(options, expected):
    outcome = result("run", MARKET, *options)
    assert (100 * outcome["rank1"], 100 * outcome["mAP"]) == pytest.approx(expected, abs=0.3)
