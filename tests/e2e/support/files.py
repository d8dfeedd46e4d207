"""Small inputs, and snapshots of folders."""

from collections.abc import Mapping
from pathlib import Path


def policy(actions: str, name: str = "example") -> str:
    return f"""\
resource "aws_iam_policy" "{name}" {{
  policy = jsonencode({{
    Version   = "2012-10-17"
    Statement = [{{ Effect = "Allow", Action = {actions}, Resource = "*" }}]
  }})
}}
"""


UNSORTED = policy('["s3:PutObject", "s3:GetObject"]')
SORTED = policy('["s3:GetObject", "s3:PutObject"]')


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def read_files(folder: Path) -> dict[str, str]:
    """Every file below `folder`, hidden ones too, with its line ends as they are."""
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in folder.rglob("*") if path.is_file()}


def replace_once(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert text.count(old) == 1, f"{old!r} should stand once in {path.name}:\n{text}"
    path.write_text(text.replace(old, new))
