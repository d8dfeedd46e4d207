"""`tfnorm plan` on the plans of a real `terragrunt run --all`."""

import shutil
from pathlib import Path

import pytest

from support.commands import run, tfnorm, tfnorm_report
from support.files import write_files

MODULE = """\
variable "size" {}

resource "terraform_data" "key" {
  input = var.size
}

locals {
  key = terraform_data.key.output
}

resource "terraform_data" "user" {
  triggers_replace = local.key
}
"""
ROOT = """\
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
"""
UNIT = """\
include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//app"
}

inputs = { size = %d }
"""


@pytest.fixture(scope="module")
def live(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Two applied units, of which `prod/app` was then edited, and their plans in `plans/`."""
    folder = tmp_path_factory.mktemp("terragrunt")
    units = {f"live/{name}/app/terragrunt.hcl": UNIT % 1 for name in ("dev", "prod")}
    write_files(folder, units | {"modules/app/main.tf": MODULE, "live/root.hcl": ROOT})
    run("terragrunt", "run", "--all", "apply", cwd=folder / "live")
    (folder / "live/prod/app/terragrunt.hcl").write_text(UNIT % 2)
    run("terragrunt", "run", "--all", "--json-out-dir", "plans", "--out-dir", "binary", "plan", cwd=folder / "live")
    return folder / "live"


def causes(report: dict) -> list[str]:
    (user,) = (entry for entry in report["resources"] if entry["address"] == "terraform_data.user")
    return [cause for attribute in user["attributes"] for cause in attribute["causes"]]


def test_one_report_names_the_unit_that_changes_and_folds_the_other(live: Path) -> None:
    text = tfnorm("plan", "plans", "--fail-on=replace", cwd=live, exits=1).stdout
    assert text.index("prod/app") < text.index("terraform_data.user") < text.index("dev/app")
    tfnorm("plan", "plans", "--fail-on=delete,drift,failed-check", cwd=live)
    tfnorm("plan", "plans/dev", "--check", cwd=live)


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_a_cause_is_followed_through_a_local_of_the_units_module(live: Path, tmp_path: Path, keeps_cache: bool) -> None:
    shutil.copytree(live, tmp_path / "live", ignore=None if keeps_cache else shutil.ignore_patterns(".terragrunt-*"))
    # Either copy of the module is enough.
    if not keeps_cache:
        shutil.copytree(live.parent / "modules", tmp_path / "modules")
    dev, prod = tfnorm_report("plan", "plans", cwd=tmp_path / "live")["plans"]
    assert (dev["name"], dev["resources"], prod["name"]) == ("dev/app", [], "prod/app")
    assert causes(prod) == ["terraform_data.key.output"]


def test_a_binary_plan_is_converted_from_the_units_folder(live: Path) -> None:
    report = tfnorm_report("plan", live / "binary/prod/app/tfplan.tfplan", cwd=live / "prod/app")
    assert causes(report) == ["terraform_data.key.output"]
