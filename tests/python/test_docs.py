"""The Python samples of each page run as one program, and print what their comments say.

A block that is marked `py` and not `python` needs a GPU or MPI, and is only compiled.
"""

import re
from pathlib import Path

import pytest
from processes import output_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page, "python")], ids=lambda page: page.name)
def test_samples_print_what_they_say(page):
    program = "\n".join(samples(page, "python"))
    expected = re.findall(r"^ *print\(.*\)  # (.*)$", program, re.MULTILINE)
    assert expected and output_of(program).splitlines() == expected


def test_the_other_samples_compile():
    assert [compile(sample, page, "exec") for page in PAGES for sample in samples(page, "py")]


def test_the_benchmark_agrees_with_its_peers():
    program = f"""
        import runpy, sys
        sys.argv[1:] = ["--shrink", "1000", "--rounds", "1"]
        runpy.run_path({str(ROOT / "bench/python/compare.py")!r}, run_name="__main__")
    """
    assert "| svd, 300 of sides 2..12 |" in output_of(program)
