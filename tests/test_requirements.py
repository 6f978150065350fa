"""The pinned lists hold every package that an install brings, on each system."""

import tomllib
from importlib.metadata import distributions
from itertools import chain

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = list(chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()))
NEEDS = {canonicalize_name(each.name): each.requires or [] for each in distributions()}
if any(need.startswith("nvidia") for need in NEEDS.get("torch", [])):
    NEEDS["torch"] = []  # a CUDA build names its own packages


def lines(file):
    return [line for line in (ROOT / file).read_text().splitlines() if line[:1].isalpha()]


def applying(requirements, system, extras=()):
    """The name and extras of each requirement whose marker holds."""
    return {
        (canonicalize_name(each.name), tuple(each.extras))
        for each in map(Requirement, requirements)
        for extra in ("", *extras)
        if not each.marker or each.marker.evaluate({**system, "extra": extra})
    }


def installed_by(requirements, system):
    found, waiting = set(), applying(requirements, system)
    while waiting:
        name, extras = waiting.pop()
        found.add((name, extras))
        waiting |= applying(NEEDS.get(name, []), system, extras) - found
    return {name for name, _ in found}


@pytest.mark.parametrize(
    ("platform", "name", "machine", "version", "has_torch"),
    [
        ("linux", "Linux", "x86_64", "#1 SMP Debian 6.1.76-1", True),
        ("win32", "Windows", "AMD64", "10.0.22631", True),
        ("darwin", "Darwin", "arm64", "Darwin Kernel Version 23.6.0: Mon Jul 29", True),
        ("darwin", "Darwin", "arm64", "Darwin Kernel Version 22.6.0: Mon Feb 19", False),
        ("darwin", "Darwin", "x86_64", "Darwin Kernel Version 23.6.0: Mon Jul 29", False),
    ],
)
def test_every_package_is_pinned_and_torch_only_where_it_exists(
    platform, name, machine, version, has_torch
):
    keys = ("sys_platform", "platform_system", "platform_machine", "platform_version")
    system = dict(zip(keys, (platform, name, machine, version), strict=True))
    pins = lines("requirements.txt")
    for asked, listed in ((DECLARED, pins), 2 * [pins + lines("requirements-dev.txt")]):
        brought = installed_by(asked, system)
        assert brought - {name for name, _ in applying(listed, system)} == set()
        assert ("torch" in brought) == has_torch
