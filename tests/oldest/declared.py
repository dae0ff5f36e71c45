"""The product's dependencies, as pyproject.toml declares them."""

import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
EXTRAS = [name for name in PROJECT["optional-dependencies"] if name != "dev"]


def lower_bounds():
    """Map each dependency of the product and its extras to its oldest allowed version, or to None."""
    lines = PROJECT["dependencies"] + [
        line for extra in EXTRAS for line in PROJECT["optional-dependencies"][extra]
    ]
    return {
        canonicalize_name(each.name): next(
            (bound.version for bound in each.specifier if bound.operator in (">=", "==")), None
        )
        for each in map(Requirement, lines)
        if not each.marker or each.marker.evaluate()
    }
