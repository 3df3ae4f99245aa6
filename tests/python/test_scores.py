from pathlib import Path

import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from program import measures, oracle, scores
from scipy import linalg
from scipy.spatial.distance import cdist
from tensors import GpuTensor, Tensor

RNG = np.random.default_rng(0)
QUERY_IDS, GALLERY_IDS = RNG.integers(0, 20, 50), RNG.integers(-1, 20, 200)
QUERY_CAMERAS, GALLERY_CAMERAS = RNG.integers(0, 3, 50), RNG.integers(0, 3, 200)
LABELS = QUERY_IDS, GALLERY_IDS, QUERY_CAMERAS, GALLERY_CAMERAS
CENTERS = RNG.normal(size=(20, 12))
Q, G = ((CENTERS[ids] + RNG.normal(size=(len(ids), 12))).astype(np.float16) for ids in LABELS[:2])


def expected(distances, query_cameras=QUERY_CAMERAS):
    return scores(oracle.rank(distances, QUERY_IDS, query_cameras, GALLERY_IDS, GALLERY_CAMERAS))


@pytest.mark.parametrize(
    "form", [np.float32, np.float16, np.asfortranarray, Tensor, GpuTensor, np.ndarray.tolist, np.int64]
)
def test_a_matrix_of_any_form_is_scored_as_by_the_oracle(form):
    distances = np.round(cdist(Q, G) * 8)  # With ties, and exact in every type.
    assert measures(gaussid.evaluate(form(distances), *LABELS)) == expected(distances)


def test_labels_may_be_text_floats_or_tensors_and_cameras_absent():
    distances = cdist(Q, G)
    as_text = [str(identity) for identity in QUERY_IDS]
    outcome = gaussid.evaluate(distances, as_text, GALLERY_IDS * 1.0, Tensor(QUERY_CAMERAS), GALLERY_CAMERAS[:, None])
    assert measures(outcome) == expected(distances)
    assert measures(gaussid.evaluate(distances, QUERY_IDS, GALLERY_IDS)) == expected(distances, QUERY_CAMERAS + 9)


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_features_are_scored_as_their_distances_are(distance, kind):
    outcome = gaussid.evaluate_features(Q.astype(kind), G.astype(kind, order="F"), *LABELS, distance=distance)
    assert measures(outcome) == expected(cdist(Q, G, distance))


def test_reranking_agrees_with_the_oracle_and_the_program():
    kept = GALLERY_IDS != -1
    reranked = gaussid.rerank(Q, G[kept], k1=8, k2=3, mix=0.2)
    both = np.vstack([Q, G[kept]])
    assert_allclose(reranked, oracle.rerank(cdist(both, both) ** 2, len(Q), 8, 3, 0.2), atol=1e-4)
    outcome = gaussid.evaluate_features(Q, G, *LABELS, rerank=True, rerank_k1=8, rerank_k2=3, rerank_mix=0.2)
    by_matrix = gaussid.evaluate(reranked, QUERY_IDS, GALLERY_IDS[kept], QUERY_CAMERAS, GALLERY_CAMERAS[kept])
    assert measures(outcome) == scores(by_matrix)

    for name, vectors, labels in (("q", Q, LABELS[::2]), ("g", G, LABELS[1::2])):
        np.save(f"{name}.npy", vectors)
        program.write_table(f"{name}.csv", ["identity", "camera"], zip(*labels))
    theirs = program.result("evaluate", "q.npy", "g.npy", "--rerank-k1", 8, "--rerank-k2", 3, "--rerank-mix", 0.2)
    for key in theirs.keys() - {"dataset", "layout", "seconds"}:
        assert outcome[key] == theirs[key], key
    assert theirs.keys() == by_matrix.keys()


def test_scores_of_arrays_can_be_saved_fused_and_shown(people, pixels):
    paths, identities, cameras = people
    named = {"query_paths": paths[::4], "gallery_paths": paths, "threshold": 900}
    sides = identities[::4], identities, cameras[::4], cameras
    top, bottom = pixels[:, 40, ::4].reshape(96, -1), pixels[:, 90, ::4].reshape(96, -1)
    outcome = gaussid.evaluate(cdist(top[::4], top), *sides, save_scores="top", report="page.html", **named)
    gaussid.evaluate_features(bottom[::4], bottom, *sides, save_scores="bottom", curves="curves", **named)
    assert measures(program.result("evaluate", "--scores", "top")) == scores(outcome)
    assert "data:image/" in Path("page.html").read_text() and Path("curves/roc.svg").exists()
    fused = gaussid.command("fuse scores", "top", "bottom", output="fused", weights=[0.7, 0.3])
    assert measures(fused) == scores(
        program.result("fuse", "scores", "top", "bottom", "-o", "again", "--weights", "0.7,0.3")
    )


def test_results_go_back_to_the_inputs_gpu():
    result = gaussid.rerank(GpuTensor(Q), GpuTensor(G))
    assert isinstance(result, GpuTensor)
    assert_array_equal(result.values, gaussid.rerank(Q, G))


def test_bad_input_is_named():
    distances = cdist(Q, G)
    spoiled = distances.copy()
    spoiled[33, 5] = np.nan
    for message, call in {
        "row 33 .* NaN": lambda: gaussid.evaluate(spoiled, *LABELS),
        "query_ids must be a list of 200": lambda: gaussid.evaluate(distances.T, *LABELS),
        "no query has a true match": lambda: gaussid.evaluate(distances, QUERY_IDS + 100, GALLERY_IDS),
        "no camera": lambda: gaussid.evaluate(distances, *LABELS[:3]),
        "'0?7' and '0?7'": lambda: gaussid.evaluate(distances, [f"{i:02}" for i in QUERY_IDS % 2 * 7], GALLERY_IDS + 2),
        "need vectors": lambda: gaussid.evaluate(distances, *LABELS, rerank=True),
        "complex": lambda: gaussid.evaluate(distances * 1j, *LABELS),
        r"\[12\].*\[5\]": lambda: gaussid.evaluate_features(Q, G[:, :5], *LABELS),
        "12 dimensions and the gallery 5": lambda: gaussid.rerank(Q, G[:, :5]),
        "k1": lambda: gaussid.rerank(Q, G, k1=0),
    }.items():
        with pytest.raises(gaussid.Error, match=message):
            call()


def spd_matrices(*shape):
    factors = np.random.default_rng(len(shape)).normal(size=(*shape, 4, 9))
    return factors @ factors.swapaxes(-1, -2)


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-9)])
def test_matrix_functions_keep_shape_and_precision(kind, tolerance):
    matrices, spd = spd_matrices(2, 3).astype(kind), gaussid.spd
    for ours, theirs in (
        (spd.logm, linalg.logm),
        (spd.sqrtm, linalg.sqrtm),
        (lambda m: spd.expm(m / 10), lambda m: linalg.expm(m / 10)),
        (lambda m: spd.powm(m, -1), linalg.inv),
    ):
        result = ours(matrices.swapaxes(0, 1))
        assert (result.shape, result.dtype) == ((3, 2, 4, 4), kind)
        assert_allclose(result[2, 1], theirs(matrices[1, 2].astype(float)), atol=tolerance)
        assert ours(matrices[0, 0]).shape == (4, 4)
        assert ours(matrices[:0]).shape == (0, 3, 4, 4)


def test_maps_distances_and_means_broadcast():
    a, b, spd = spd_matrices(3), spd_matrices(2, 1), gaussid.spd
    assert_allclose(spd.airm_distance(a, b)[1, 2], np.linalg.norm(np.log(linalg.eigvalsh(a[2], b[1, 0]))))
    assert_allclose(spd.log_euclidean_distance(a, b[0, 0])[1], np.linalg.norm(linalg.logm(a[1]) - linalg.logm(b[0, 0])))
    assert_allclose(spd.exp_map(a[0], spd.log_map(a[0], b)), b)
    assert_allclose(spd.log_map(spd.airm_mean(a), a).sum(0), 0, atol=1e-5)
    assert_allclose(spd.log_euclidean_mean(a), linalg.expm(sum(map(linalg.logm, a)) / 3))
    a[2] *= -1
    with pytest.raises(gaussid.Error, match="2.*positive definite"):
        spd.logm(a)
    with pytest.raises(gaussid.Error, match=r"\(3, 2, 8\)"):
        spd.logm(a.reshape(3, 2, 8))
