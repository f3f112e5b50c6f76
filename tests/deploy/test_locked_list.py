"""The same edits, if a running config's evaluator list cannot change."""

from dataclasses import replace

import pytest

from tests.deploy.emulator import emulator
from tests.deploy.history import (
    STERN,
    Version,
    edit_a_judge_that_two_stacks_use,
    live_through_every_edit,
)

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    with emulator(tmp_path_factory.mktemp("cloud"), list_locked=True) as started:
        yield started


def test_every_edit_is_one_deploy_when_the_config_is_replaced(cloud):
    live_through_every_edit(cloud, Version("Life", replaceable=True))


def test_a_judge_that_two_stacks_use(cloud):
    edit_a_judge_that_two_stacks_use(cloud, replaceable=True)


def test_an_edit_in_place_is_refused_and_turning_replacement_on_gets_it_through(cloud):
    first = Version("Switch", replaceable=False)
    cloud.deploy(first.app())
    process, entries = cloud.attempt(replace(first, prompt=STERN).app())
    assert process.returncode == 1
    assert "The evaluator list is locked" in [entry["refusal"] for entry in entries]
    replaced = replace(first, prompt=STERN, replaceable=True)
    cloud.deploy(replaced.app())
    cloud.destroy(replaced.app())
