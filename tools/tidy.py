"""Runs clang-tidy once on every C++ and CUDA source, on all cores: tidy.py BUILD [FILE...]"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def host_commands(build: Path) -> dict[str, dict[str, str]]:
    """One command for each file. CUDA sources are checked as the emulation compiles them."""
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {e["file"]: e for e in reversed(entries) if "nvcc" not in e["command"].split()[0]}
    for entry in commands.values():
        entry["command"] += " -Wno-unknown-warning-option -Wno-error"
    return commands


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = host_commands(build)
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))

    def passes(file: str) -> bool:
        done = subprocess.run(
            ["clang-tidy", "--quiet", "-p", database, file], capture_output=True, text=True, check=False
        )
        print(done.stdout, end="", flush=True)
        if done.returncode != 0:
            print(done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, sys.argv[2:] or commands))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
