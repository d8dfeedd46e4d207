"""Generated inputs of any size. The same arguments always give the same bytes."""

import json
import os
import random
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

FILES_PER_MODULE = 20
# In public repositories about one file in eight mentions a policy.
FILES_PER_POLICY_FILE = 8
ACTIONS = [
    f"{service}:{verb}{noun}"
    for service in ("ec2", "kms", "logs", "s3", "sqs")
    for verb in ("Delete", "Get", "List", "Put")
    for noun in ("Object", "Policy", "Tags")
]


def monorepo(folder: Path, files: int) -> None:
    for first in range(0, files, FILES_PER_MODULE):
        number = first // FILES_PER_MODULE
        module(folder / f"team-{number // 10}" / f"service-{number}", min(FILES_PER_MODULE, files - first), number)


def module(folder: Path, files: int, seed: int = 0) -> None:
    """`file-0.tf` builds a policy in a local, so formatting it means reading its siblings."""
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(seed)
    for number in range(files):
        blocks = [_instance(f"host_{number}_{index}") for index in range(6)]
        if number % FILES_PER_POLICY_FILE == 0:
            blocks[:2] = [_policies(f"access_{number}", chance)]
        (folder / f"file-{number}.tf").write_text("\n".join(blocks))


def long_list(folder: Path, items: int) -> None:
    lines = [f'        "arn:aws:s3:::bucket-{number}",\n' for number in range(items)]
    random.Random(0).shuffle(lines)
    (folder / "main.tf").write_text(_policy("long", f"[\n{''.join(lines)}      ]"))


def chained_locals(folder: Path, count: int) -> None:
    """Each local adds a list of its own to the one before, and a policy reads the last."""
    values = ["[]"] + [f'concat(local.value_{number}, ["b{number}", "a{number}"])' for number in range(count)]
    (folder / "main.tf").write_text(_locals(values) + _policy("last", f"local.value_{count}"))


def independent_locals(folder: Path, count: int) -> None:
    """Each local is a list with one policy that reads it."""
    policies = (_policy(f"reader_{number}", f"local.value_{number}") for number in range(count))
    values = (f'["b{number}", "a{number}"]' for number in range(count))
    (folder / "main.tf").write_text(_locals(values) + "".join(policies))


def computed_keys(folder: Path, entries: int) -> None:
    """One map of lists, and as many policies, each of which could read any entry."""
    lists = "".join(f'    key_{number} = ["b{number}", "a{number}"]\n' for number in range(entries))
    policies = (_policy(f"reader_{number}", f"local.lists[var.keys[{number}]]") for number in range(entries))
    (folder / "main.tf").write_text(f"locals {{\n  lists = {{\n{lists}  }}\n}}\n" + "".join(policies))


def nested_modules(folder: Path, depth: int) -> None:
    _module_ladder([folder.joinpath(*["m"] * level) for level in range(depth)])


def sibling_modules(folder: Path, depth: int) -> None:
    _module_ladder([folder / f"level-{level}" for level in range(depth)])


def _module_ladder(folders: Sequence[Path]) -> None:
    """Each module calls its child and its grandchild, so the ways from the first to the last multiply.

    A list goes down as an input and comes back as an output, and the last module reads a policy file by a path that
    depends on the root module and on an input.
    """
    for level, folder in enumerate(folders):
        below = {number: os.path.relpath(folders[number], folder) for number in range(len(folders))[level + 1 :][:2]}
        given, name = ("var.given", "var.name") if level else ('["b", "a"]', '"read"')
        inputs = f"  given  = {given}\n  name   = {name}\n"
        calls = [f'module "m{number}" {{\n  source = "./{path}"\n{inputs}}}\n' for number, path in below.items()]
        returned = f"concat({', '.join(['var.given', *(f'module.m{number}.result' for number in below)])})"
        blocks = [
            'variable "given" {\n  type = list(string)\n}\nvariable "name" {}\n',
            *calls,
            _policy("given", "var.given"),
            _policy("own", '["d", "c"]'),
            f'output "result" {{\n  value = {returned}\n}}\n',
        ]
        if not below:
            blocks.append(_policy_from_file('"${path.root}/${var.name}.json"'))
        folder.mkdir(exist_ok=True)
        (folder / "main.tf").write_text("".join(blocks))
    (folders[0] / "read.json").write_text(_unsorted_policy_file())


def statements_in_distinct(folder: Path, statements: int) -> None:
    """Sorting a list must not make its statement equal to any other, or `distinct` would drop one."""
    lines = "".join(
        f'      {{ Effect = "Allow", Action = ["s3:PutObject", "s3:GetObject"], Resource = "bucket-{number}" }},\n'
        for number in range(statements)
    )
    document = f'{{\n    Version = "2012-10-17"\n    Statement = distinct([\n{lines}    ])\n  }}'
    (folder / "main.tf").write_text(f'resource "aws_iam_policy" "all" {{\n  policy = jsonencode({document})\n}}\n')


def computed_sources(folder: Path, roots: int) -> None:
    """As many modules as root modules, each of which could call any of them."""
    call = 'variable "name" {\n  const = true\n}\nmodule "called" {\n  source = "../modules/${var.name}"\n}\n'
    for number in range(roots):
        _write_files(folder / f"root-{number}", {"main.tf": call})
        _write_files(folder / f"modules/module-{number}", {"main.tf": _policy("own", '["b", "a"]')})
    track_in_git(folder)


def policy_files_and_paths(folder: Path, roots: int) -> None:
    """Each root module has a policy file, and another path that every policy file has to be held against."""
    main = _policy_from_file('"${path.module}/policy.json"')
    main += 'resource "terraform_data" "build" {\n  input = "${path.module}/build"\n}\n'
    for number in range(roots):
        _write_files(folder / f"root-{number}", {"main.tf": main, "policy.json": _unsorted_policy_file()})
    track_in_git(folder)


def policy_files_to_one_module(folder: Path, roots: int) -> None:
    """Each root module hands the path of its own `policy.json` to the same module."""
    reader = 'variable "policy_file" {}\n' + _policy_from_file("var.policy_file")
    _write_files(folder / "modules/policy", {"main.tf": reader})
    call = 'module "policy" {\n  source      = "../modules/policy"\n  policy_file = "${path.module}/policy.json"\n}\n'
    for number in range(roots):
        _write_files(folder / f"root-{number}", {"main.tf": call, "policy.json": _unsorted_policy_file()})
    track_in_git(folder)


def track_in_git(folder: Path) -> None:
    """Makes the folder a work tree whose index lists every file."""
    for arguments in (["init", "--quiet"], ["add", "--intent-to-add", "--force", "."]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


def _write_files(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def _policy_from_file(path: str) -> str:
    return f'resource "aws_iam_policy" "file" {{\n  policy = file({path})\n}}\n'


def _unsorted_policy_file() -> str:
    statement = {"Effect": "Allow", "Action": ["s3:PutObject", "s3:GetObject"], "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


Statement = dict[str, Sequence[str]]


def random_statement(sid: str, chance: random.Random) -> Statement:
    resources = [f"arn:aws:s3:::{sid.lower()}"]
    return {"Sid": sid, "Effect": "Allow", "Action": chance.sample(ACTIONS, 3), "Resource": resources}


def _locals(values: Iterable[str]) -> str:
    return "locals {\n" + "".join(f"  value_{number} = {value}\n" for number, value in enumerate(values)) + "}\n"


def _policy(name: str, resources: str) -> str:
    return f"""\
resource "aws_iam_policy" "{name}" {{
  policy = jsonencode({{
    Version = "2012-10-17"
    Statement = [{{
      Effect   = "Allow"
      Action   = "s3:GetObject"
      Resource = {resources}
    }}]
  }})
}}
"""


def _policies(name: str, chance: random.Random) -> str:
    return f"""\
locals {{
  {name} = {json.dumps([f"arn:aws:s3:::bucket-{number}" for number in chance.sample(range(99), 3)])}
}}

{_policy(name, f"local.{name}")}
data "aws_iam_policy_document" "{name}" {{
  statement {{
    actions   = {json.dumps(chance.sample(ACTIONS, 6))}
    resources = ["*"]
  }}
}}

resource "aws_s3_bucket_policy" "{name}" {{
  bucket = var.bucket
  policy = <<EOT
{json.dumps({"Version": "2012-10-17", "Statement": [random_statement("Read", chance)]}, indent=2)}
EOT
}}
"""


def _instance(name: str) -> str:
    return f"""\
# Serves the {name} pool.
resource "aws_instance" "{name}" {{
  count                  = var.enabled ? length(var.zones) : 0
  ami                    = data.aws_ami.base.id
  instance_type          = lookup(var.sizes, "{name}", "t3.micro")
  vpc_security_group_ids = [for group in var.groups : group.id]

  root_block_device {{
    encrypted   = true
    volume_size = 40
  }}

  tags = merge(var.tags, {{ Name = "${{var.prefix}}-{name}-${{count.index}}" }})
}}
"""
