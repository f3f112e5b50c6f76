"""The distributions, as another repository uses them."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.apps import ROOT

pytestmark = pytest.mark.package
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd=ROOT, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pinned(tool):
    return f"{tool}=={version(tool)}"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--out-dir", folder)  # builds the wheel from the sdist
    return folder


def requirements(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith("METADATA"))
        lines = archive.read(metadata).decode().splitlines()
    return [line.split()[1] for line in lines if line.startswith("Requires-Dist:")]


def test_contents(dist):
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    names = zipfile.ZipFile(wheel).namelist()
    assert "constructs_lib/py.typed" in names
    assert all(name.startswith("constructs_lib") for name in names)
    assert [each.split("<")[0] for each in requirements(wheel)] == [
        "aws-cdk-lib",
        "constructs",
        "jsii",
        "pydantic",
    ]
    with tarfile.open(sdist) as archive:
        assert any(name.endswith("constructs_lib/py.typed") for name in archive.getnames())


def use_from_another_repository(folder, *packages):
    repository, python = folder / "consumer", folder / "venv/bin/python"
    shutil.copytree(ROOT / "examples/consumer", repository)
    run(UV, "venv", "--python", sys.executable, folder / "venv")
    run(UV, "pip", "install", "--python", python, *packages, pinned("pytest"), pinned("syrupy"))
    env = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    run(ROOT / "node_modules/.bin/cdk", "--no-notices", "synth", cwd=repository, env=env)
    assert (repository / "cdk.out/SupportEvaluation.template.json").exists()
    assert "1 snapshot passed" in run(python, "-m", "pytest", cwd=repository)
    return python


def test_the_wheel_at_its_lower_bounds(dist, tmp_path):
    (wheel,) = dist.glob("*.whl")
    lowest = [f"{each.split('<')[0]}=={each.split('>=')[1]}" for each in requirements(wheel)]
    python = use_from_another_repository(tmp_path, wheel, *lowest)
    # The loaders are all that use pydantic.
    run(UV, "pip", "install", "--python", python, pinned("hypothesis"))
    run(python, "-m", "pytest", "-p", "no:cacheprovider", "tests/files", "tests/test_snapshots.py")


def test_a_git_url(tmp_path):
    origin = tmp_path / "origin"
    shutil.copytree(ROOT / "constructs_lib", origin / "constructs_lib")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, origin)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        run("git", *command, cwd=origin)
    use_from_another_repository(tmp_path, f"constructs-lib @ git+{origin.as_uri()}")
