"""Every example runs: in docstrings, in the manual, and in examples/."""

import doctest
import os
import re
import runpy
from pathlib import Path

import pytest

import fastnmi

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def every_extra_and_a_scratch_folder(tmp_path, monkeypatch):
    for module in "sklearn", "pandas", "dask.array", "networkx", "igraph", "pyarrow", "tqdm":
        pytest.importorskip(module)
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["example"])


@pytest.mark.parametrize("name", fastnmi.__all__)
def test_docstring(name):
    public = {each: getattr(fastnmi, each) for each in fastnmi.__all__}
    found = doctest.DocTestFinder().find(getattr(fastnmi, name), name, globs=public)
    results = [doctest.DocTestRunner().run(test) for test in found]
    assert sum(result.attempted for result in results)
    assert not any(result.failed for result in results)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))],
    ids=os.path.basename,
)
def test_page(page):
    """The examples make their own assertions."""
    namespace = {}
    for block in PYTHON_BLOCK.findall(page.read_text("utf-8")):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=os.path.basename)
def test_example(script, capsys, tmp_path):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or list(tmp_path.rglob("*.png"))


@pytest.mark.parametrize("page", list(ROOT.glob("docs/reference.md")), ids=os.path.basename)
def test_the_reference_lists_every_name(page):
    listed = set(re.findall(r"::: fastnmi\.(\w+)", page.read_text("utf-8")))
    assert listed == set(fastnmi.__all__) - {"nmi", "ami"}
