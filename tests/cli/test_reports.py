"""--curves and --report, the page in a real browser, and the examples of their pages in the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from program import PROGRAM, QUICK, failure, gaussid, labels_of, oracle, read_table, result, save_picture, write_table

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = '<img src=x onerror="alert(1)">&amp;\'{{title}}'


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a page offline, and fails if it asks for another file, logs an error or shows a broken picture."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))

    def open_page(file):
        page.goto(Path(file).resolve().as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
    assert not errors and all(url.startswith("data:") or url.endswith(".html") for url in requests)


def shown_ranks(page):
    rows = page.locator(".row:visible").evaluate_all("rows => rows.map(r => [r.offsetTop, r.innerText])")
    return [int(re.match(r"rank (\d+)", text)[1]) for _, text in sorted(rows)]


def random_scores(folder, queries, identities=20, cameras=3):
    os.mkdir(folder)
    distances = np.random.default_rng(0).random((queries, identities * cameras), np.float32)
    np.save(f"{folder}/distances.npy", distances)
    for side, count in (("query", queries), ("gallery", identities * cameras)):
        rows = [(f"{side}{i}", i % identities, i // identities % cameras) for i in range(count)]
        write_table(f"{folder}/{side}.csv", ["path", "identity", "camera"], rows)
    return distances, *(labels_of(read_table(f"{folder}/{side}.csv")) for side in ("query", "gallery"))


def test_curves_hold_the_results_figures(figures):
    odd = "=a<b>&\udcff"
    gaussid("run", figures, *QUICK, "--trials", 2, "--save-scores", "xqda")
    gaussid("run", figures, *QUICK, "--trials", 2, "--method", "none", "--save-scores", odd)
    outcome = result("evaluate", "--scores", "xqda", odd, "--curves", "curves")["matchers"][0]
    assert sorted(os.listdir("curves")) == ["cmc.csv", "cmc.svg", "roc.csv", "roc.svg"]
    for name, labels in (("cmc", {"Rank", "Identification rate (%)"}), ("roc", {"False accept rate (%)"})):
        figure = ElementTree.parse(f"curves/{name}.svg")
        texts = [text.text for text in figure.iter(SVG + "text")]
        assert labels <= set(texts) and texts[-1].startswith("=a<b>&\ufffd (")
        lines = list(figure.iter(SVG + "polyline"))
        assert len({line.get("stroke-dasharray") for line in lines}) == 2
        points = np.array([point.split(",") for line in lines for point in line.get("points").split()], float)
        assert (points >= (54, 10)).all() and (points <= (384, 265)).all()
        assert b"\n'=a<b>" in Path(f"curves/{name}.csv").read_bytes()
    gaussid("evaluate", "--scores", "xqda", "--curves", "curves")
    assert [float(row["identification_rate"]) for row in read_table("curves/cmc.csv")] == outcome["cmc"]
    for key, values in outcome["roc"].items():
        assert [float(row[key]) for row in read_table("curves/roc.csv")] == values


def test_other_files_are_refused_before_the_work():
    os.mkdir("curves")
    for file in ("mine.html", "curves/roc.csv"):
        Path(file).write_text("mine")
    assert "mine.html: it is not a report" in failure("run", "nowhere", "--report", "mine.html")
    assert "mine.html: it is not a report" in failure("bench", "--report", "mine.html")
    assert "mine.html: it is not a report" in failure("search", "no.db", "nowhere", "--report", "mine.html")
    assert "mine.html: it is a file" in failure("run", "nowhere", "--curves", "mine.html")
    assert "roc.csv: it is not a curve" in failure("run", "nowhere", "--curves", "curves")
    assert Path("mine.html").read_text() == Path("curves/roc.csv").read_text() == "mine"


def test_the_page_of_a_run(figures, visit):
    outcome = result("run", figures, *QUICK, "--method", "none", "--trials", 1, "--report", "page.html")
    page = visit("page.html")
    text = page.inner_text("body")
    assert all(f"{100 * outcome[key]:.2f}" in text for key in ("rank1", "mAP", "eer")) and "method none" in text
    assert page.locator("figure svg").count() == 3 and page.locator("img").count() == 11 * outcome["queries"]
    firsts = page.locator(".matches > :first-child .sign").all_inner_texts()
    assert set(firsts) == {"✓ right", "✗ wrong"} and firsts.count("✓ right") / len(firsts) == outcome["rank1"]
    in_order = shown_ranks(page)
    page.get_by_label("Worst queries first").check()
    assert shown_ranks(page) == sorted(in_order, reverse=True) != in_order


def test_many_queries_show_the_worst_and_each_camera_pair(visit):
    distances, (identities, cameras), (enrolled, seen_by) = random_scores("scores", 600)
    gaussid("evaluate", "--scores", "scores", "--report", "page.html", "--worst-first")
    page = visit("page.html")
    same = identities[:, None] == enrolled
    nearest = np.where(same & (cameras[:, None] != seen_by), distances, np.inf).min(1, keepdims=True)
    assert shown_ranks(page) == sorted(1 + (~same & (distances < nearest)).sum(1), reverse=True)[:200]
    # From camera 0 to camera 2, for which the true matches in camera 1 are dropped as if they were camera 0's.
    pair = oracle.rank(distances[cameras == 0], identities[cameras == 0], cameras[cameras == 0], enrolled, seen_by // 2)
    cells = page.locator("table:has-text('mAP, %') tr").nth(1).locator("td").all_inner_texts()
    assert (cells[1], cells[3]) == ("", f"{100 * pair['mAP']:.2f}")


def test_names_stay_text(visit):
    rows = [
        (f"{MARKUP}{identity}{shot}.png", f"{MARKUP}{identity}", f"<i>{shot}") for identity in "12" for shot in "12"
    ]
    for shot, (path, identity, _) in enumerate(rows):
        save_picture(path, int(identity[-1]), shot)
    write_table(f"{MARKUP}.csv", ["path", "identity", "camera"], rows)
    gaussid("evaluate", f"{MARKUP}.csv", f"{MARKUP}.csv", *QUICK, "--report", "page.html")
    page = visit("page.html")
    assert page.locator("[onerror], i, script").count() == 0
    assert page.locator(".identity").first.text_content() == rows[0][1]
    assert page.locator(".query").first.get_attribute("title").endswith(rows[0][0])
    assert MARKUP in page.title()


def test_the_page_of_a_search(own_figures, visit):
    gaussid("enroll", "people.db", own_figures / "cam_b", *QUICK)
    search = ("search", "people.db", own_figures / "cam_a", "--top", 3)
    threshold = np.median([row["matches"][0]["distance"] for row in result(*search)["results"]])
    rows = result(*search, "--threshold", threshold)["results"]
    matches = [match["path"] for row in rows for match in row["matches"]]
    os.remove(matches[0])
    gaussid(*search, "--threshold", threshold, "--report", "page.html")
    page = visit("page.html")
    titles = page.locator(".matches .tile").evaluate_all("tiles => tiles.map(tile => tile.title)")
    assert [title.split(": ")[1] for title in titles] == matches
    assert page.locator(".missing").count() == matches.count(matches[0])
    assert page.get_by_text("unknown", exact=True).count() == len(rows) / 2


def test_the_page_of_a_benchmark(visit):
    outcome = result("bench", *QUICK, "--seconds", 0.001, "--precision", "single", "--report", "page.html")
    page = visit("page.html")
    assert page.locator("td.bar").all_inner_texts() == [f"{rate['images_per_second']:.0f}" for rate in outcome["rates"]]


def test_the_manuals_examples_run(visit):
    for band, offset in (("visible", 0), ("thermal", 50)):
        for identity in range(8):
            for shot, part in enumerate(("gallery", "gallery", "probe") if identity < 6 else ("impostor",)):
                save_picture(f"{band}/{part}/s{identity}/{shot}.png", identity + offset, shot)
    environment = {**os.environ, "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    for name in ("scores", "reports"):
        manual = (Path(__file__).parents[2] / f"docs/{name}.md").read_text()
        for language, example in re.findall(r"```(sh|python)\n(.*?)```", manual, re.S):
            runner = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
            subprocess.run([*runner, example], env=environment, check=True)
    assert Path("figures/open_set.svg").exists()
    page = visit("fusion.html")
    assert page.locator("figure svg").count() == 6 and page.locator(".row").count() == 8
