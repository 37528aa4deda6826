#!/usr/bin/env python3
"""Times whole runs of sheaf-word2vec beside gensim, in turns, and scores the vectors of both.

Run it with a Python that has gensim. The table goes to standard output, and each run to standard error.
"""

import argparse
import gzip
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# gensim trains on threads of its own, and a BLAS with more would compete with them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gensim

DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
EVALUATED_WORDS = 30_000


@dataclass(frozen=True)
class Algorithm:
    """What gensim is asked for. Modes with the same algorithm share its runs."""

    cbow: bool = False
    hierarchical: bool = False


@dataclass(frozen=True)
class Mode:
    flags: tuple[str, ...]
    peer: Algorithm


MODES = {
    "shared": Mode((), Algorithm()),
    "per-pair": Mode(("--per-pair",), Algorithm()),
    "deterministic": Mode(("--deterministic",), Algorithm()),
    "cbow": Mode(("--mode", "cbow"), Algorithm(cbow=True)),
    "cbow-deterministic": Mode(("--mode", "cbow", "--deterministic"), Algorithm(cbow=True)),
    "cbow-hs": Mode(("--mode", "cbow", "--hs"), Algorithm(cbow=True, hierarchical=True)),
    "cbow-hs-deterministic": Mode(
        ("--mode", "cbow", "--hs", "--deterministic"), Algorithm(cbow=True, hierarchical=True)
    ),
    "hs": Mode(("--hs",), Algorithm(hierarchical=True)),
    "hs-deterministic": Mode(("--hs", "--deterministic"), Algorithm(hierarchical=True)),
}


@dataclass(frozen=True)
class Job:
    corpus: Path
    output: Path
    dim: int
    seed: int
    epochs: int
    threads: int
    binary: bool


@dataclass(frozen=True)
class Result:
    seconds: float
    accuracy: float
    words: frozenset[str]


def build_corpus(path: Path) -> None:
    """Writes the dictionary's runs of letters in lower case, 1000 to a line."""
    if not DICTIONARY.exists():
        sys.exit(f"{DICTIONARY} is missing; install Debian's dict-gcide, or give --corpus")
    words = re.findall(rb"[a-z]+", gzip.decompress(DICTIONARY.read_bytes()).lower())
    path.write_bytes(b"".join(b" ".join(words[i : i + 1000]) + b"\n" for i in range(0, len(words), 1000)))


def train_gensim(job: Job, algorithm: Algorithm) -> float:
    start = time.perf_counter()
    model = gensim.models.Word2Vec(
        corpus_file=str(job.corpus),
        vector_size=job.dim,
        sg=int(not algorithm.cbow),
        hs=int(algorithm.hierarchical),
        negative=0 if algorithm.hierarchical else 5,
        alpha=0.05 if algorithm.cbow else 0.025,
        window=5,
        sample=1e-3,
        min_count=5,
        epochs=job.epochs,
        workers=job.threads,
        seed=job.seed,
    )
    model.wv.save_word2vec_format(str(job.output), binary=job.binary)
    return time.perf_counter() - start


def time_gensim(job: Job, algorithm: Algorithm) -> float:
    """In a process of its own, whose start and imports are not counted."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(train_gensim, job, algorithm).result()


def time_sheaf(job: Job, mode: Mode, program: str) -> float:
    """The whole process. The window, negatives, sample, minimum count and rate are the program's defaults."""
    command = [program, "--input", str(job.corpus), "--output", str(job.output), *mode.flags]
    command += [f"--dim={job.dim}", f"--seed={job.seed}", f"--epochs={job.epochs}", f"--threads={job.threads}"]
    start = time.perf_counter()
    run = subprocess.run(command + ["--binary"] * job.binary, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if run.returncode != 0:
        sys.exit(run.stderr)
    return seconds


def judge(name: str, job: Job, seconds: float, questions: Path) -> Result:
    """gensim loads and scores the vectors of both programs."""
    vectors = gensim.models.KeyedVectors.load_word2vec_format(str(job.output), binary=job.binary)
    job.output.unlink()
    accuracy = 100 * vectors.evaluate_word_analogies(str(questions), restrict_vocab=EVALUATED_WORDS)[0]
    print(f"{name}, {job.dim} dimensions, seed {job.seed}: {seconds:.2f} s, {accuracy:.2f}%", file=sys.stderr)
    return Result(seconds, accuracy, frozenset(vectors.index_to_key))


def print_row(name: str, dim: int, pairs: list[tuple[Result, Result]]) -> None:
    """Times and the ratio are medians over the seeds, and accuracies are means."""
    sides = list(zip(*pairs, strict=True))
    ratios = [peer.seconds / ours.seconds for ours, peer in pairs]
    cells = [name, str(dim)]
    cells += [f"{statistics.median(result.seconds for result in side):.1f} s" for side in sides]
    cells += [f"{statistics.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})"]
    cells += [f"{statistics.mean(result.accuracy for result in side):.1f}%" for side in sides]
    print("|", " | ".join(cells), "|", flush=True)


def compare(options: argparse.Namespace, corpus: Path, output: Path, dim: int) -> None:
    pairs: dict[str, list[tuple[Result, Result]]] = defaultdict(list)
    for seed in options.seeds:
        job = Job(corpus, output, dim, seed, options.epochs, options.threads, not options.text)
        peers: dict[Algorithm, Result] = {}
        for name in options.modes:
            mode = MODES[name]
            ours = judge(f"Sheaf {name}", job, time_sheaf(job, mode, options.program), options.questions)
            if mode.peer not in peers:
                peers[mode.peer] = judge(f"gensim beside {name}", job, time_gensim(job, mode.peer), options.questions)
            if ours.words != peers[mode.peer].words:
                sys.exit("the two vocabularies differ, so the programs did not do the same work")
            pairs[name].append((ours, peers[mode.peer]))
    for name, results in pairs.items():
        print_row(name, dim, results)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("questions", type=Path, help="word2vec's questions-words.txt")
    parser.add_argument("--program", default="build/release/bin/sheaf-word2vec", help="the trainer")
    parser.add_argument("--corpus", type=Path, help="a text to use in place of Debian's dict-gcide")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES), help="the rows of the table")
    parser.add_argument("--dims", nargs="+", type=int, default=[100], help="the lengths of a vector")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="one run of each program for each")
    parser.add_argument("--epochs", type=int, default=5, help="passes over the text")
    parser.add_argument("--threads", type=int, default=2, help="for both programs")
    parser.add_argument("--text", action="store_true", help="save text, which is slower for gensim than binary")
    options = parser.parse_args()
    for path in (options.questions, options.corpus):
        if path is not None and not path.is_file():
            parser.error(f"{path} is not a file")
    if shutil.which(options.program) is None:
        parser.error(f"{options.program} is not a program; build it, or give --program")
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        corpus = options.corpus or Path(folder, "gcide.txt")
        if options.corpus is None:
            build_corpus(corpus)
        print(f"gensim {gensim.__version__}, {corpus.name}, {options.epochs} epochs, {options.threads} threads\n")
        print("| Mode | Dimensions | Sheaf | gensim | Ratio | Sheaf's accuracy | gensim's accuracy |")
        print("|---" * 7 + "|", flush=True)
        for dim in options.dims:
            compare(options, corpus, Path(folder, "vectors"), dim)


if __name__ == "__main__":
    main()
