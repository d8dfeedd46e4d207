"""Terraform or OpenTofu, with the real AWS provider pointed at the mock."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from support.commands import LAB, Result, run
from support.mock_aws import MockAws

CONFIGURATIONS = Path(__file__).resolve().parents[1] / "configurations"
CURRENT_PROVIDER = "6.46.0"


@dataclass(frozen=True)
class RootModule:
    program: str
    folder: Path
    aws: MockAws

    @classmethod
    def initialise(
        cls, name: str, folder: Path, aws: MockAws, program: str = "terraform", provider: str = CURRENT_PROVIDER
    ) -> Self:
        """Copies the configuration `name` into `folder`."""
        shutil.copytree(CONFIGURATIONS / name, folder, dirs_exist_ok=True)
        write_provider(folder, aws, provider)
        module = cls(program, folder, aws)
        module.run("init")
        return module

    def run(self, *arguments: str, exits: int = 0) -> Result:
        # A request to a service that has no endpoint yet must fail at the mock, not leave the machine.
        proxies = {"HTTP_PROXY": self.aws.url, "HTTPS_PROXY": self.aws.url, "NO_PROXY": "127.0.0.1"}
        env = proxies | {"TF_CLI_ARGS": "-no-color"}
        return run(self.program, *arguments, cwd=self.folder, exits=exits, env=env)

    def apply(self) -> None:
        self.run("apply", "-auto-approve")

    def assert_plan_is_empty(self) -> None:
        self.run("plan", "-detailed-exitcode")

    def plan(self, has_changes: bool = True) -> str:
        """The JSON of a fresh plan."""
        self.run("plan", "-detailed-exitcode", "-out=plan.bin", exits=2 if has_changes else 0)
        return self.run("show", "-json", "plan.bin").stdout

    def attributes(self, resource_type: str) -> dict[str, Any]:
        """What the state holds for the only resource of this type."""
        resources = json.loads((self.folder / "terraform.tfstate").read_text())["resources"]
        (resource,) = (resource for resource in resources if resource["type"] == resource_type)
        return dict(resource["instances"][0]["attributes"])


def write_provider(folder: Path, aws: MockAws, provider: str = CURRENT_PROVIDER) -> None:
    mirror = LAB / "aws" / "plugins"
    # The full address, because OpenTofu would look for `hashicorp/aws` elsewhere in the mirror.
    source = next(mirror.glob("*/hashicorp/aws")).relative_to(mirror)
    requirement = f'aws = {{ source = "{source}", version = "{provider}" }}'
    settings = f"terraform {{\n  required_providers {{\n    {requirement}\n  }}\n}}\n"
    (folder / "provider.tf").write_text(settings + aws.provider_block(provider))


def changed_addresses(plan: str) -> set[str]:
    changes = json.loads(plan)["resource_changes"]
    return {change["address"] for change in changes if change["change"]["actions"] != ["no-op"]}
