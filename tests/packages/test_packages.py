"""Each way to install gaussid runs the main job, away from the checkout and the build."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("GAUSSID", ROOT / "build/bin/gaussid")).absolute()
BUILD = PROGRAM.parents[1]
# What the manylinux standard lets a wheel expect of the system.
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|m|dl|rt|pthread|util|z|gcc_s|stdc\+\+))\.so.*"
debian = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="this package is built on Debian")


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def main_job(*program, **options):
    folder = Path(f"figures-{len(list(Path().iterdir()))}")
    run(*program, "synthesize", "-o", folder, "--identities", 40, **options)
    return folder, json.loads(run(*program, "run", folder, "--trials", 2, "--json", **options))


def check_program(program, **options):
    folder, outcome = main_job(program, **options)
    assert outcome["per_split"] == main_job(PROGRAM)[1]["per_split"]
    assert outcome["rank1"] > 0.5
    return folder, outcome


def new_environment(requirement, **options):
    run(sys.executable, "-m", "venv", "environment")
    scripts = Path("environment/bin").absolute()
    run(scripts / "pip", "install", "--no-compile", requirement, **options)
    return scripts


def check_environment(scripts):
    """With nothing but the environment on the path, and so no compiler."""
    bare = {"env": {"PATH": str(scripts)} | {k: v for k, v in os.environ.items() if k.startswith("OPENBLAS")}}
    folder, outcome = check_program("gaussid", **bare)
    code = f"import gaussid; gaussid.XQDA(); print(gaussid.run('{folder}', trials=2)['mAP'], gaussid.__file__)"
    figure, file = run("python", "-c", code, **bare).split()
    assert float(figure) == outcome["mAP"]
    assert Path(file).is_relative_to(scripts.parent)
    assert Path(file).with_name("py.typed").exists()


def check_example(prefix):
    shutil.copytree(prefix / "share/doc/gaussid/examples/identify", "identify")
    run("cmake", "-S", "identify", "-B", "identify/build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "identify/build")
    run(prefix / "bin/gaussid", "synthesize", "-o", "people", "--identities", 12)
    run(prefix / "bin/gaussid", "train", "people", "-o", "model.safetensors")
    query, match = sorted(Path("people").rglob("*0005*"))
    others = sorted(set(Path("people").rglob("*.jpg")) - {query})
    assert run("identify/build/identify", "model.safetensors", query, *others).strip() == str(match)


@debian
def test_the_wheel_carries_its_libraries_and_their_licenses(tmp_path):
    run(ROOT / "tools/wheel", "dist")
    (wheel,) = Path("dist").glob("gaussid-*manylinux*.whl")
    scripts = new_environment(wheel)
    check_environment(scripts)

    (module,) = scripts.parent.rglob("gaussid/_core*.so")
    found = re.findall(r"=> (.*?)(?: \(|$)", run("ldd", module), re.MULTILINE)
    outside = [Path(path).name for path in found if not Path(path).is_relative_to(tmp_path)]
    assert [name for name in outside if not re.fullmatch(SYSTEM_LIBRARIES, name)] == []

    names = zipfile.ZipFile(wheel).namelist()
    licensed = {Path(name).name.split("_")[0] for name in names if "/licenses/third-party/" in name}
    assert {"openblas", "lapack", "tiff", "hdf5", "libexif", "libcsv", "eigen3", "nanobind"} <= licensed
    assert not {"jbigkit", "curl", "openssl", "gnutls28"} & licensed


def test_pip_installs_from_git(tmp_path):
    # A repository of its own, since the checkout may have changes that are not committed.
    shutil.copytree(
        ROOT,
        "source",
        ignore=lambda folder, names: folder == str(ROOT)
        and [n for n in names if n.startswith((".", "build", "dist"))]
        or [],
    )
    git = [
        "git",
        "-C",
        "source",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *words)
    # The same relative paths as in the checkout, for ccache.
    cached = {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path), "SKBUILD_BUILD_DIR": "build"}
    scripts = new_environment(f"git+file://{tmp_path}/source", env=os.environ | cached)
    shutil.rmtree("source")
    check_environment(scripts)


def test_cmake_installs_the_program_and_a_package_to_build_against(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = Path(shutil.move("first", tmp_path / "moved"))
    check_program(prefix / "bin/gaussid")
    check_example(prefix)


@debian
def test_the_deb_runs_and_names_its_dependencies(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("gaussid_*.deb")
    run("dpkg-deb", "--extract", deb, "root")
    prefix = tmp_path / "root/usr"
    check_program(prefix / "bin/gaussid")
    check_example(prefix)

    depends = set(re.findall(r"(?:^|[,|] )([\w.+-]+)", run("dpkg-deb", "--field", deb, "Depends")))
    assert not [name for name in depends if "cuda" in name or name.endswith("-dev")]
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", prefix / "bin/gaussid", *prefix.rglob("*.so")))
    for library in set(needed):
        owners = {line.split(":")[0] for line in run("dpkg-query", "-S", f"*/{library}").splitlines()}
        # OpenBLAS comes in several builds, behind one name.
        assert {owner.removesuffix("-pthread") for owner in owners} & depends, library
    run("apt-get", "install", "--simulate", deb)
