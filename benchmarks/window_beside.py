"""The first picture, the key latency and the memory, in turns with an earlier commit's window.

    xvfb-run -a -s "-screen 0 1440x900x24" python benchmarks/window_beside.py [COMMIT]

Each side is measured by its own window.py.
"""

import compileall
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from side_by_side import ROOT, check_out
from window import SHAPES, child, write_text

LAUNCHES, TYPINGS = 7, 2


def main(folder: Path, commit: str = "7d8d373") -> None:
    check_out(commit, folder)
    for root in (folder, ROOT):  # as pip does, or each launch might compile the source again
        compileall.compile_dir(root / "rnnviz", quiet=1)
    write_text(text := folder / "text.txt", SHAPES["words"]["vocab"])

    def in_turns(rounds: int, mode: str, source: object, choices: dict) -> list[list[dict]]:
        sides = [[], []]
        for _ in range(rounds):
            for root, found in zip((folder, ROOT), sides, strict=True):
                os.environ["PYTHONPATH"] = str(root)
                script = str(root / "benchmarks" / "window.py")
                found.append(child(script, mode, str(source), json.dumps(choices)))
        return sides

    typed = in_turns(TYPINGS, "typing", text, SHAPES["words"] | {"tokens": "whitespace"})
    launched = in_turns(LAUNCHES, "default", "stories", {})
    print("| Window | First picture, s | Key, median ms | Key, 99% ms | Peak MB | Tokens/s |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, launches, typings in zip((commit, "now"), launched, typed, strict=True):
        first = statistics.median(run["first_picture"] - run["began"] for run in launches)
        keys = statistics.quantiles([1e3 * s for run in typings for s in run["latencies"]], n=100)
        memory = max(run["megabytes"] for run in typings)
        speed = statistics.mean(run["speed"] for run in typings)
        cells = f"{first:.2f} | {keys[49]:.1f} | {keys[-1]:.1f} | {memory:.0f} | {speed:,.0f}"
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
