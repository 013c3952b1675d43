"""Time, memory and responsiveness of loading a large corpus. It generates its own text.

    python benchmarks/loading.py                     # every case, at 50 MB
    python benchmarks/loading.py word --sizes 25 50 100 200
    python benchmarks/loading.py csv jsonl labelled --sizes 5 50 --against ../earlier-checkout

With --against, each file is also loaded by the rnnviz in that folder. "CPU per MB" stays level
if the cost grows in proportion to the rows.

Each load runs in a thread of a new process. "Stall" is the longest that the main thread, which
stands in for the window, had to wait meanwhile. Memory is the process's peak (Linux and macOS).
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import load_corpus
from rnnviz.training.recipe import read_corpus

MEGABYTE = 1 << 20
TYPES = 200_000
LETTERS = "abcdefghijklmnopqrstuvwxyz"
HAN = bytes(b for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF) for b in (row, cell))

# Case: the file's suffix, the tokens, and how a paragraph is written.
CASES: dict[str, tuple[str, str, Callable[[str], str]]] = {
    "word": (".txt", "word", lambda text: f"“{text}”\n\n"),
    "char": (".txt", "char", lambda text: text + "\n"),
    "whitespace": (".txt", "whitespace", lambda text: text + "\n"),
    "one-line": (".txt", "word", lambda text: text + " "),
    "chinese": (".txt", "word", lambda text: text + "\n"),
    "markdown": (".md", "word", lambda text: f"- **{text}** [link](page.md)\n\n"),
    "csv": (".csv", "word", lambda text: f'{len(text)},"{text}"\n'),
    "jsonl": (".jsonl", "word", lambda text: json.dumps({"id": len(text), "text": text}) + "\n"),
    "labelled": (".csv", "word", lambda text: f'"{text}",{"ab"[len(text) % 2]}\n'),
}


def paragraphs(chinese: bool) -> Iterator[str]:
    """Endless paragraphs of made-up words whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(0)
    alphabet = list(HAN.decode("gb2312") if chinese else LETTERS)
    lengths = 1 + np.log10(np.arange(TYPES) + 10) * (0.3 if chinese else 1.2)
    spellings = rng.integers(len(alphabet), size=(TYPES, 8)).tolist()
    words = [
        "".join(alphabet[letter] for letter in spelling[: int(length)])
        for spelling, length in zip(spellings, lengths, strict=True)
    ]
    space, comma, stop = ("", "，", "。") if chinese else (" ", ", ", ". ")
    while True:
        for paragraph in (TYPES ** rng.random((1000, 4, 2, 8))).astype(int).tolist():
            yield "".join(
                comma.join(space.join(words[rank] for rank in clause) for clause in sentence) + stop
                for sentence in paragraph
            ).strip()


def write(path: Path, case: str, megabytes: int) -> None:
    with path.open("wb") as file:
        for paragraph in paragraphs(chinese=case == "chinese"):
            file.write(CASES[case][2](paragraph).encode("utf-8"))
            if file.tell() >= megabytes * MEGABYTE:
                return


def load(path: Path, case: str) -> int:
    """The number of tokens."""
    if case == "labelled":
        return read_corpus(path, {"task": "classify"}).report.tokens
    return load_corpus(path, TextOptions(tokens=CASES[case][1])).report.tokens


def measure(path: Path, case: str, version: str) -> None:
    cpu_before = time.process_time()
    start = last = time.perf_counter()
    stall = 0.0
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(load, path, case)
        while not loading.done():
            time.sleep(0.01)
            now = time.perf_counter()
            stall = max(stall, now - last - 0.01)
            last = now
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak //= MEGABYTE if sys.platform == "darwin" else 1024
    cpu = time.process_time() - cpu_before
    size = path.stat().st_size / MEGABYTE
    print(
        f"| {case} | {version} | {size:.0f} | {loading.result():,} | {last - start:.1f} "
        f"| {cpu:.1f} | {cpu / size:.2f} | {peak} | {stall * 1000:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[50], help="in MB")
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    parser.add_argument("--version", help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure, arguments.cases[0], arguments.version)
        return
    versions = {"this": Path(__file__).resolve().parents[1]}
    if arguments.against:
        versions["other"] = arguments.against.resolve()
    print("| Case | Version | MB | Tokens | Seconds | CPU | CPU per MB | Peak MB | Stall, ms |")
    print("|---" * 9 + "|", flush=True)
    for case in arguments.cases:
        for size in arguments.sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, case + CASES[case][0])
                write(path, case, size)
                for version, root in versions.items():
                    command = [
                        sys.executable,
                        __file__,
                        case,
                        "--measure",
                        path,
                        "--version",
                        version,
                    ]
                    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(root)})


if __name__ == "__main__":
    main()
