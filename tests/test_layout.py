"""Imports point one way."""

import ast
from graphlib import TopologicalSorter

from tests.support.apps import ROOT

PACKAGE = ROOT / "constructs_lib"


def imports_between_top_level_names():
    graph = {}
    for file in PACKAGE.rglob("*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                graph.setdefault(parts[0], set()).update(name.split(".")[0] for name in names)
    return graph


def test_no_cycle_and_no_import_of_a_higher_layer():
    graph = imports_between_top_level_names()
    TopologicalSorter(graph).prepare()  # raises on a cycle
    layers = ["__init__", "files", "patterns", "config", "monitoring", "evaluators"]
    for name, imported in graph.items():
        layer = "config" if name.startswith("config_") else name
        above = layers[: layers.index(layer)] if layer in layers else layers
        assert not imported & set(above), name
