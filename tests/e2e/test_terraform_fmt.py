"""A file that `terraform fmt` accepts is still accepted after tfnorm has rewritten it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

from support.commands import REPOSITORY, run, tfnorm, tfnorm_report
from support.files import read_files, write_files
from support.generator import Generator

FIRST_SEED = int(os.environ.get("TFNORM_SEED", "0"))
GENERATED_FILES = 600
DEFAULT_RULES = {"policy-order", "document-order", "list-order", "single-value", "quoted-value", "duplicate-item"}
UNSAFE_RULES = {"missing-version", "default-schedule", "empty-parameters"}


class Rewrite(NamedTuple):
    path: Path
    before: bytes
    after: bytes


def golden_rewrites() -> Iterator[Rewrite]:
    for case in sorted(want.parent for want in REPOSITORY.glob("fixtures/*/*/want")):
        for want in sorted((case / "want").rglob("*.*")):
            yield Rewrite(want, (case / "in" / want.relative_to(case / "want")).read_bytes(), want.read_bytes())


def scenario_rewrites() -> Iterator[Rewrite]:
    for path in sorted((REPOSITORY / "fixtures/scenarios").iterdir()):
        for name, diff in re.findall(rb"^--- (.*)\n((?:(?!--- |=== ).*\n)*)", path.read_bytes(), re.MULTILINE):
            before = re.sub(rb"^\+.*\n|^-", b"", diff, flags=re.MULTILINE)
            after = re.sub(rb"^-.*\n|^\+", b"", diff, flags=re.MULTILINE)
            # Those two short forms are expanded only by `cargo test`.
            if before != after and not re.search(rb"SINK\(|DOC\(", diff):
                yield Rewrite(path / name.decode(), before, after)


@pytest.mark.parametrize("rewrites", [golden_rewrites, scenario_rewrites])
def test_expected_outputs(rewrites: Callable[[], Iterator[Rewrite]], tmp_path: Path) -> None:
    def complaint(text: bytes) -> str:
        # Under one name, because Terraform refuses to open a .tofu file.
        (tmp_path / "main.tf").write_bytes(text)
        result = run("terraform", "fmt", "-check", "-diff", "-no-color", cwd=tmp_path, exits=(0, 2, 3))
        return result.stdout + result.stderr if result.returncode else ""

    accepted = [it for it in rewrites() if it.path.suffix in (".tf", ".tofu", ".tfvars") and not complaint(it.before)]

    assert accepted, "Terraform accepts no input"
    complaints = [f"{it.path}\n{text}" for it in accepted if (text := complaint(it.after))]
    assert not complaints, "\n".join(complaints)


@pytest.fixture(scope="module")
def laid_out(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """Generated files as Terraform lays them out, each in a module named after its seed."""
    folder = tmp_path_factory.mktemp("generated")
    seeds = range(FIRST_SEED, FIRST_SEED + GENERATED_FILES)
    write_files(folder, {f"seed-{seed}/main.tf": Generator(seed).file() for seed in seeds})
    run("terraform", "fmt", "-recursive", cwd=folder)
    run("terraform", "fmt", "-recursive", "-check", cwd=folder)
    return read_files(folder)


@pytest.mark.parametrize(
    ("options", "rules"),
    [
        pytest.param([], DEFAULT_RULES, id="default"),
        pytest.param(["--unsafe"], DEFAULT_RULES | UNSAFE_RULES, id="unsafe"),
        pytest.param(["--extend-select=statement-order"], DEFAULT_RULES | {"statement-order"}, id="statement-order"),
    ],
)
def test_generated_files(options: list[str], rules: set[str], laid_out: dict[str, str], tmp_path: Path) -> None:
    write_files(tmp_path, laid_out)

    report = tfnorm_report(*options, cwd=tmp_path)

    # Leaving the files alone would satisfy Terraform too.
    rewrites = Counter(finding["rule"] for finding in report["findings"] if finding["level"] == "change")
    assert {rule for rule, count in rewrites.items() if count >= 20} == rules, rewrites
    rewritten = [text for name, text in read_files(tmp_path).items() if text != laid_out[name]]
    assert len(rewritten) > GENERATED_FILES / 2
    assert any("\r\n" in text for text in rewritten)
    run("terraform", "fmt", "-recursive", "-check", "-diff", cwd=tmp_path)
    tfnorm("--check", *options, cwd=tmp_path)
