"""The real pre-commit installs each hook from a Git URL and runs it."""

import json
from pathlib import Path

from support.commands import ENVIRONMENT, TFNORM, run
from support.files import SORTED, UNSORTED, write_files
from support.git import commit_all
from support.source import QUICK_BUILD, Source

DOCUMENT = '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": %s, "Resource": "*"}]}\n'
DOCUMENTS = ["policy.json", "policy.tpl", "policy.tftpl", "policy.tmpl"]
BYSTANDERS = {
    # --unsafe brings in .tfvars and Terragrunt inputs.
    "tfnorm.toml": 'exclude = ["vendor"]\nunsafe = true\n',
    "readers.tf": "".join(
        f'resource "aws_iam_policy" "p{number}" {{\n  policy = file("${{path.module}}/{name}")\n}}\n'
        for number, name in enumerate(DOCUMENTS)
    ),
    "vendor/main.tf": UNSORTED,
    "package.json": '{"files": ["b", "a"]}\n',
    "greeting.tpl": "Hello, ${name}!\n",
}


def one_file_of_each_kind(configuration: str, actions: list[str]) -> dict[str, str]:
    document = DOCUMENT % json.dumps(actions)
    return dict.fromkeys(DOCUMENTS, document) | {
        "main.tf": configuration,
        "-x.tf": configuration,
        "tofu/main.tofu": configuration,
        "live/prod.tfvars": f"policy = <<EOT\n{document}EOT\n",
        "live/terragrunt.hcl": f"inputs = {{\n  policy = <<EOT\n{document}EOT\n}}\n",
    }


BEFORE = BYSTANDERS | one_file_of_each_kind(UNSORTED, ["s3:PutObject", "s3:GetObject"])
AFTER = BYSTANDERS | one_file_of_each_kind(SORTED, ["s3:GetObject", "s3:PutObject"])


class Project:
    """A user's repository with all three hooks configured."""

    def __init__(self, scratch: Path, source: Source, path: str) -> None:
        self.folder = scratch / "project"
        self.env = QUICK_BUILD | {"PRE_COMMIT_HOME": str(scratch / "pre-commit"), "PATH": path}
        revision = run("git", "rev-parse", "HEAD", cwd=source.folder).stdout.strip()
        hooks = [{"id": hook} for hook in ("tfnorm", "tfnorm-check", "tfnorm-system")]
        settings = {"repos": [{"repo": source.git_url, "rev": revision, "hooks": hooks}]}
        write_files(self.folder, BEFORE | {".pre-commit-config.yaml": json.dumps(settings)})
        commit_all(self.folder)

    def run_hook(self, hook: str, exits: int) -> str:
        return run("pre-commit", "run", hook, "--all-files", cwd=self.folder, env=self.env, exits=exits).stdout

    def files(self) -> dict[str, str]:
        return {name: (self.folder / name).read_text() for name in BEFORE}


def test_the_compiled_hooks_report_and_then_fix(tmp_path: Path, source: Source) -> None:
    project = Project(tmp_path, source, ENVIRONMENT["PATH"])

    assert "main.tf:4" in project.run_hook("tfnorm-check", exits=1)
    assert project.files() == BEFORE

    assert "files were modified by this hook" in project.run_hook("tfnorm", exits=1)
    assert project.files() == AFTER

    for hook in ("tfnorm", "tfnorm-check"):
        assert "Passed" in project.run_hook(hook, exits=0)


def test_the_system_hook_runs_the_binary_on_path(tmp_path: Path, source: Source) -> None:
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "tfnorm").symlink_to(TFNORM)
    project = Project(tmp_path, source, f"{programs}:{ENVIRONMENT['PATH']}")

    output = project.run_hook("tfnorm-system", exits=1)

    assert "files were modified by this hook" in output
    assert "Installing environment" not in output
    assert project.files() == AFTER
    assert "Passed" in project.run_hook("tfnorm-system", exits=0)

    (project.folder / "tofu/main.tofu").write_text('resource "aws_sqs_queue" "q" { name = uuid() }\n')
    assert "tofu/main.tofu:1:39: changes-every-plan" in project.run_hook("tfnorm-system", exits=0)
