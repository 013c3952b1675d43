"""Compares `predict_file` on 10,000 rows with a loop over `run.predict`, in CPU time.

    python benchmarks/predict_file.py [--looped N]

The target is five times as fast. With --looped, the loop reads N rows and its time is scaled up.
"""

import argparse
import csv
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from threadpoolctl import threadpool_limits

import rnnviz
from rnnviz.text.corpora.builtin import BUILT_IN

ROWS = 10_000
TASKS = ("classify", "tag", "translate", "next")


def texts_of(corpus: str) -> list[str]:
    pairs = BUILT_IN[corpus].pairs
    assert pairs is not None
    return list(islice(cycle(str(text) for text, _ in pairs()), ROWS))


def trained(task: str) -> rnnviz.Run:
    if task != "tag":
        corpus = {"classify": "reviews", "translate": "dates", "next": "stories"}[task]
        return rnnviz.train(corpus, cell="gru", steps=100, progress=False)
    lines = ["text\ttags"]
    for text in texts_of("reviews")[:2000]:
        tags = ["long" if len(word) > 3 else "short" for word in text.split()]
        lines.append(f"{text}\t{' '.join(tags)}")
    return rnnviz.train(text="\n".join(lines), task=task, cell="gru", steps=100, progress=False)


def measure(task: str, looped: int, folder: Path) -> str:
    run = trained(task)
    texts = texts_of("dates" if task == "translate" else "reviews")
    source = folder / f"{task}.csv"
    with source.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "id"), *zip(texts, range(ROWS), strict=True)])

    with threadpool_limits(1):  # idle BLAS threads would count as CPU time
        began = time.process_time()
        run.predict_file(source, folder / f"{task}-answers.csv", column="text")
        in_batches = time.process_time() - began

        began = time.process_time()
        for text in texts[:looped]:
            run.predict(text, top=1)
        in_a_loop = (time.process_time() - began) * ROWS / looped
    return f"| {task} | {in_a_loop:.1f} s | {in_batches:.2f} s | {in_a_loop / in_batches:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--looped", type=int, default=ROWS, metavar="N")
    looped = min(parser.parse_args().looped, ROWS)
    with tempfile.TemporaryDirectory() as folder:
        lines = [measure(task, looped, Path(folder)) for task in TASKS]
    print("| Task | Loop | File | Times as fast |", "|---|---|---|---|", *lines, sep="\n")


if __name__ == "__main__":
    main()
