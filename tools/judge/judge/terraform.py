"""Evaluating many chains in one run of Terraform."""

import json
import os
import re
import subprocess
import tempfile
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from judge.chain import CHAIN_NAME, Chain, Files, Json
from judge.files import write_files

# A run costs 0.1 s to start, and its cost for each chain rises with the size of the module.
CHAINS_PER_RUN = 200

# After any error Terraform prints no value, but it still prints the errors of all that does not depend on it.
# So each chain reports in an error of its own, that of `tonumber("chain7:BASE64")`, and an invalid one spoils no run.
REPORT = re.compile(r'cannot\s+convert\s+"(chain\d+):([A-Za-z0-9+/=]+)"')

# The user's own settings must not reach a run.
SETTINGS = ("TF_", "TG_", "TERRAGRUNT_")

# A chain with its files as they were before tfnorm, or after.
Version = tuple[Chain, Files]
# By probe.
Values = dict[str, Json]


@dataclass(frozen=True)
class Invalid:
    message: str


class TerraformError(Exception):
    """Terraform failed, and no chain is to blame."""


@dataclass(frozen=True)
class Terraform:
    binary: Path
    terragrunt: Path

    def evaluate(self, versions: Sequence[Version]) -> dict[str, Values | Invalid]:
        """The values of each chain's probes, or its error, by the chain's name."""
        results: dict[str, Values | Invalid] = {}
        for start in range(0, len(versions), CHAINS_PER_RUN):
            results |= self._evaluate_together(versions[start : start + CHAINS_PER_RUN])
        return results

    def plan(self, versions: Sequence[Version]) -> tuple[Json, dict[str, Invalid]]:
        """One plan that creates all the chains, less those that Terraform refuses."""
        with _root_module(versions, with_probes=False) as folder:
            result = _run([self.binary, "plan", "-no-color", "-input=false", "-lock=false", "-out=plan"], folder)
            if result.returncode == 0:
                return json.loads(_run([self.binary, "show", "-json", "plan"], folder).stdout), {}
        refused = _errors_by_chain(result.stderr)
        rest = [version for version in versions if version[0].name not in refused]
        if len(rest) == len(versions):
            raise TerraformError(result.stderr)
        plan, refused_later = self.plan(rest)
        return plan, refused | refused_later

    def _evaluate_together(self, versions: Sequence[Version]) -> dict[str, Values | Invalid]:
        if not versions:
            return {}
        # Unlike `plan`, `console -plan` skips validation, where the first error would end the run for all chains.
        with _root_module(versions, with_probes=True) as folder:
            inputs = self._terragrunt_inputs(versions)
            stderr = _run([self.binary, "console", "-no-color", "-plan"], folder, "null\n", inputs).stderr

        reports = {name: _flatten(json.loads(b64decode(payload))) for name, payload in REPORT.findall(stderr)}
        results: dict[str, Values | Invalid] = {**reports, **_errors_by_chain(stderr)}

        # A chain that does not even load hides the others. If it is not named, halving finds it.
        rest = [version for version in versions if version[0].name not in results]
        if len(rest) < len(versions):
            return results | self._evaluate_together(rest)
        if len(versions) == 1:
            return {versions[0][0].name: Invalid(stderr.strip())}
        half = len(versions) // 2
        return self._evaluate_together(versions[:half]) | self._evaluate_together(versions[half:])

    def _terragrunt_inputs(self, versions: Sequence[Version]) -> dict[str, str]:
        """The variables that Terragrunt sets for the chains' units. One run reads them all."""
        units = [(chain, files) for chain, files in versions if chain.unit]
        if not units:
            return {}
        with tempfile.TemporaryDirectory(prefix="judge-") as name:
            folder = Path(name)
            for chain, files in units:
                write_files(folder / chain.name, files)
            # A broken unit gives no inputs, and Terraform then finds its chain invalid.
            paths = (f"../{chain.name}/{chain.unit}" for chain, _ in units)
            inputs = ", ".join(f'try(read_terragrunt_config("{path}").inputs, {{}})' for path in paths)
            write_files(folder / "all", {"terragrunt.hcl": f"inputs = merge({inputs})\n", "empty.tf": ""})
            command: list[str | Path] = [self.terragrunt, "exec", "--tf-path", self.binary, "--", "env", "-0"]
            result = _run(command, folder / "all")
        if result.returncode != 0:
            raise TerraformError(result.stderr)
        return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry.startswith("TF_VAR_"))


def _run(
    command: Sequence[str | Path], folder: Path, stdin: str = "", inputs: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    environment |= {"CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.devnull, **(inputs or {})}
    # One thread, and fewer garbage collections, take the least processor time.
    environment |= {"GOMAXPROCS": "1", "GOGC": "800"}
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, encoding="utf-8", check=False
    )


@contextmanager
def _root_module(versions: Sequence[Version], *, with_probes: bool) -> Iterator[Path]:
    """A folder that holds all the chains, ready to plan."""
    files: Files = {}
    modules = [{"Key": "", "Source": "", "Dir": "."}]
    for chain, own_files in versions:
        probe_files = chain.probe_files | _report_file(chain) if with_probes else {}
        for name, text in (own_files | probe_files).items():
            # The rest are tests and the settings of other tools, which a plan does not read.
            if name.startswith(chain.name) and not re.search(r"\.(tf|tofu)test\.", name):
                for original, stand_in in chain.stand_ins.items():
                    text = text.replace(original, stand_in)
                files[name] = text
        for key, path in chain.module_folders.items():
            modules.append({"Key": key, "Source": f"./{Path(path).name}", "Dir": path})
    # All that `terraform init` would write for local modules.
    files[".terraform/modules/modules.json"] = json.dumps({"Modules": modules})
    # A folder without configuration cannot be planned.
    files["empty.tf"] = ""
    with tempfile.TemporaryDirectory(prefix="judge-") as folder:
        write_files(Path(folder), files)
        yield Path(folder)


def _report_file(chain: Chain) -> Files:
    encoded = f"base64encode(nonsensitive(sensitive(jsonencode({chain.report}))))"
    report = f'tonumber("{chain.name}:${{{encoded}}}")'
    return {f"{chain.name}_report.tf": f"locals {{\n  {chain.name}_report = {report}\n}}\n"}


def _errors_by_chain(stderr: str) -> dict[str, Invalid]:
    errors: dict[str, Invalid] = {}
    for message in re.split(r"^(?=Error: |Warning: )", stderr, flags=re.MULTILINE):
        name = CHAIN_NAME.search(message)
        if name and message.startswith("Error: ") and not REPORT.search(message):
            errors.setdefault(name[0], Invalid(message.strip()))
    return errors


def _flatten(report: Json) -> Values:
    values: Values = dict(report["values"])
    for call, inner in report["calls"].items():
        values |= {f"{call}/{name}": value for name, value in _flatten(inner).items()}
    return values
