"""Stands in for a translation team's stages. Its models are tables from one word to another."""

from __future__ import annotations

import argparse
import json
import random
import sys
import time
from pathlib import Path

STEPS = 10
STUDENT_WORDS = 45


def read_pairs(path: str) -> list[list[str]]:
    return [line.split("\t") for line in Path(path).read_text(encoding="utf-8").splitlines()]


def clean(pair: str) -> None:
    """Keeps the lines that have both sides. With no corpus.tsv, it invents a corpus."""
    if Path("corpus.tsv").exists():
        lines = read_pairs("corpus.tsv")
    else:
        words = random.Random(pair).choices(range(50), k=300)
        lines = [[f"{pair[:2]}{word}", f"{pair[-2:]}{word}"] for word in words]
    kept = ["\t".join(line) for line in lines if len(line) == 2 and all(line)]
    if not kept:
        sys.exit(f"ValueError: the corpus of {pair} has no line with two sides")
    Path("clean.tsv").write_text("\n".join(kept) + "\n", encoding="utf-8")


def teach(resume_from: Path | None) -> None:
    first, table = 0, {}
    if resume_from is not None:
        state = json.loads((resume_from / "state.json").read_text())
        first, table = state["step"], state["table"]
    lines = read_pairs("clean.tsv")
    for step in range(first + 1, STEPS + 1):
        table.update((line[0], line[1]) for line in lines[step - 1 :: STEPS])
        time.sleep(0.1)
        folder = Path("out", f"step-{step}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "state.json").write_text(json.dumps({"step": step, "table": table}))
        (folder / "DONE").write_text("ok\n")
    Path("teacher.json").write_text(json.dumps(table))


def distil() -> None:
    teacher = json.loads(Path("teacher.json").read_text())
    student = dict(sorted(teacher.items())[:STUDENT_WORDS])
    lines = read_pairs("clean.tsv")
    score = sum(student.get(source) == target for source, target in lines) / len(lines)
    Path("student").mkdir(exist_ok=True)
    Path("student/model.json").write_text(json.dumps(student))
    Path("student/score").write_text(f"{score:.3f}\n")


def scores() -> None:
    files = sorted(Path("students").glob("*/score"))
    table = "".join(f"{file.parent.name}\t{file.read_text()}" for file in files)
    Path("scores.tsv").write_text(table)
    print(table, end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["clean", "teach", "distil", "scores"])
    parser.add_argument("pair", nargs="?", default="")
    parser.add_argument("--resume_from", type=Path)
    args = parser.parse_args()
    if args.stage == "clean":
        clean(args.pair)
    elif args.stage == "teach":
        teach(args.resume_from)
    elif args.stage == "distil":
        distil()
    else:
        scores()


if __name__ == "__main__":
    main()
