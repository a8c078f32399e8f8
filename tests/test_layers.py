"""The source is in layers, with no import cycle between folders or inside one."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from os.path import commonprefix
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Lowest first. A part imports only from the layers before its own, and from its own.
LAYERS = [
    "support",
    "data",
    "embeddings",
    "concepts",
    "selectors",
    "regressors",
    "metrics",
    "study forecast_table index",
    "panel",
    "backtest",
    "outlook",
    "forecast",
    "engine estimators regions",
    "nowcast review experiments impact posts suggest online export",
]
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in ("core", "flutui")
    for file in (ROOT / package).rglob("*.py")
}


def imported_by(file):
    """Every import counts: those inside functions, and those for type checking too."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.fixture(scope="module")
def imports():
    # `core` itself holds only the version and the public names, which it loads on first use.
    modules = {name: file for name, file in MODULES.items() if name != "core"}
    return {(name, other) for name, file in modules.items() for other in imported_by(file)}


def test_core_knows_nothing_of_the_terminal(imports):
    terminal = {"flutui", "textual", "plotext", "rich", "argparse"}
    assert not [(a, b) for a, b in imports if a.startswith("core") and b.split(".")[0] in terminal]


def test_no_part_of_core_imports_from_a_higher_layer(imports):
    height = {part: index for index, layer in enumerate(LAYERS) for part in layer.split()}
    inside = [(a, b) for a, b in imports if a.startswith("core.") and b.startswith("core.")]
    assert not [(a, b) for a, b in inside if height[a.split(".")[1]] < height[b.split(".")[1]]]


def test_the_files_and_folders_in_each_folder_form_no_cycle(imports):
    needs = defaultdict(set)
    for pair in imports:
        if pair[1] in MODULES:
            first, second = (name.split(".") for name in pair)
            depth = len(commonprefix([first, second]))  # noqa: RUF071 (lists, not paths)
            if depth < min(len(first), len(second)):
                needs[".".join(first[: depth + 1])].add(".".join(second[: depth + 1]))
    assert "core.engine" in list(TopologicalSorter(needs).static_order())
