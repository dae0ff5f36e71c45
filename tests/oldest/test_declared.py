"""pyproject.toml names every library that the source imports, with its oldest version."""

import ast
import sys
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from tests.oldest.declared import lower_bounds
from tests.support import ROOT


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_the_source_imports_is_declared():
    homes, declared = packages_distributions(), lower_bounds().keys()
    undeclared = {
        module: path.name
        for root in ("arena", "protocol")
        for path in (ROOT / root).rglob("*.py")
        for module in imported_by(path)
        if module not in sys.stdlib_module_names
        and not module.startswith("diam_")
        and declared.isdisjoint(map(canonicalize_name, homes.get(module, [module])))
    }
    assert undeclared == {}


def test_every_dependency_has_a_lower_bound():
    assert [name for name, version in lower_bounds().items() if version is None] == []
