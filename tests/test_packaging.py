import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from metacourse.shipped import shipped_path
from metacourse.version import __version__
from tests.clone import fresh_clone
from tools.pairs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
CONDA_NAMES = {"torch": "pytorch", "matplotlib": "matplotlib-base"}
CONDA_NAMES["huggingface-hub"] = "huggingface_hub"
CONDA_NAMES |= dict.fromkeys(["xgboost", "xgboost-cpu"], "py-xgboost")

USE_THE_LIBRARY = """
import torch
import metacourse as mc

tasks = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=1)
learner = mc.MAML(mc.models.Conv4(ways=5), inner_lr=0.4, inner_steps=1)
before = torch.nn.utils.parameters_to_vector(learner.parameters()).clone()
mc.meta_train(learner, tasks.train, steps=3, tasks_per_step=2, seed=0)
assert not torch.equal(torch.nn.utils.parameters_to_vector(learner.parameters()).cpu(), before)

score = mc.evaluate(mc.pretrained("omniglot-maml"), tasks.test, episodes=40, seed=0)
assert score.mean > 0.5, score  # guessing gets 0.2
print(mc.__file__)
"""


def requirements(*lists):
    parsed = [Requirement(line) for lines in lists for line in lines]
    return [requirement for requirement in parsed if requirement.name != "metacourse"]


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def test_dependencies_have_lower_bounds_only():
    for requirement in requirements(PROJECT["dependencies"], *EXTRAS.values()):
        assert [bound.operator for bound in requirement.specifier] == [">="], requirement


def test_environment_yml_lists_what_the_lab_extra_installs():
    wanted = requirements(
        PROJECT["dependencies"], *(EXTRAS[k] for k in ("chapters", "trees", "lab"))
    )
    bounds = {CONDA_NAMES.get(each.name, each.name): each.specifier for each in wanted}
    bounds |= {"python": PROJECT["requires-python"], "pip": ""}
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    *from_conda, from_pip = environment["dependencies"]
    assert sorted(from_conda) == sorted(f"{name}{bound}" for name, bound in bounds.items())
    assert from_pip == {"pip": ["--editable ."]}


def test_colab_already_satisfies_every_bound_that_a_chapter_asks_for():
    pins = (ROOT / "tests/colab/requirements.txt").read_text(encoding="utf-8")
    colab = dict(re.findall(r"^(\S+)==(\S+)$", pins, re.MULTILINE))
    for requirement in requirements(PROJECT["dependencies"], EXTRAS["chapters"]):
        if requirement.name != "loky":  # which Colab lacks; adding a package replaces none
            assert colab[requirement.name] in requirement.specifier


def test_the_constraints_pin_every_dependency_within_its_bound():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    pins = {canonicalize_name(k): v for k, v in re.findall(r"^(\S+)==(\S+)$", lines, re.MULTILINE)}
    for requirement in requirements(PROJECT["dependencies"], *EXTRAS.values()):
        if not requirement.marker or requirement.marker.evaluate({"sys_platform": "linux"}):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_installed_version_is_the_librarys():
    assert version("metacourse") == __version__


def test_an_editable_install_reads_the_checkouts_data():
    assert shipped_path("checkpoints", "a") == ROOT / "data" / "checkpoints" / "a"


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_outside_the_checkout_it_trains_and_loads_a_checkpoint(route, tmp_path):
    def pip(command, *arguments):
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
        subprocess.run([sys.executable, "-m", "pip", command, *offline, *arguments], check=True)

    clone, site = fresh_clone(tmp_path), tmp_path / "site"
    source = f"git+{clone.as_uri()}@main"
    if route == "wheel":
        pip("wheel", f"--wheel-dir={tmp_path}", clone)
        (source,) = tmp_path.glob("metacourse-*.whl")
    pip("install", f"--target={site}", source)

    shipped = {"data" / path for path in files_under(clone / "data")}
    assert files_under(site / "metacourse") == files_under(clone / "lib/metacourse") | shipped
    result = subprocess.run(
        [sys.executable, "-c", USE_THE_LIBRARY],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert result.stdout.splitlines()[-1] == str(site / "metacourse" / "__init__.py")
