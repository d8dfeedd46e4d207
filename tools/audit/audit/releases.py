"""The pinned provider releases, and their installation."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Version = tuple[int, ...]

NEWEST = ["aws-6.46.0", "azurerm-4.74.0", "google-7.33.0"]
# The last release of each older major version on conda-forge, and the releases on both sides of a bound.
# aws 1.60.0 and google 1.20.0 are missing because they speak only the protocol of Terraform 0.11.
OLDER = [
    "aws-2.70.0",
    "aws-3.68.0",
    "aws-3.69.0",
    "aws-3.71.0",
    "aws-3.74.1",
    "aws-4.67.0",
    "aws-5.16.0",
    "aws-5.66.0",
    "aws-5.67.0",
    "aws-5.81.0",
    "aws-5.82.2",
    "aws-5.100.0",
    "azurerm-1.44.0",
    "azurerm-2.99.0",
    "azurerm-3.62.1",
    "azurerm-4.59.0",
    "google-2.18.1",
    "google-3.90.0",
    "google-4.84.0",
    "google-5.0.0",
    "google-5.42.0",
    "google-6.49.2",
    "google-7.26.0",
]
LIBRARIES = ["grpcio==1.86.1", "msgpack==1.2.4", "protobuf==7.37.1"]

_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
LAB = Path(os.environ.get("TFNORM_LAB", _CACHE / "tfnorm-lab")).absolute()


def parse_version(text: str) -> Version:
    """`3.69` is (3, 69, 0)."""
    return (*map(int, text.split(".")), 0, 0)[:3]


@dataclass(frozen=True)
class Release:
    provider: str
    number: str

    @classmethod
    def named(cls, name: str) -> "Release":
        provider, _, number = name.partition("-")
        if provider not in ("aws", "azurerm", "google"):
            raise ValueError(name)
        parse_version(number)
        return cls(provider, number)

    def __str__(self) -> str:
        return f"{self.provider} {self.number}"

    @property
    def version(self) -> Version:
        return parse_version(self.number)

    @property
    def is_newest(self) -> bool:
        return self.folder.name in NEWEST

    @property
    def folder(self) -> Path:
        return LAB / "providers" / f"{self.provider}-{self.number}"

    @property
    def binary(self) -> Path:
        return next(self.folder.rglob(f"terraform-provider-{self.provider}_v*"))

    def install(self) -> None:
        # A provider is one Go program. Its only dependency is Terraform, which the audit does without.
        package = f"terraform-provider-{self.provider}={self.number}"
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--channel", "conda-forge"]
        _provide(self.folder, package, [[*create, "--prefix", self.folder, package]])


def install_python() -> Path:
    """A Python that has the libraries to talk to a provider."""
    folder = LAB / "audit"
    python = folder / "bin/python"
    commands: list[list[str | Path]] = [
        [sys.executable, "-m", "venv", folder],
        [python, "-m", "pip", "install", "--quiet", *LIBRARIES],
    ]
    _provide(folder, " ".join(LIBRARIES), commands)
    return python


def _provide(folder: Path, content: str, commands: Sequence[Sequence[str | Path]]) -> None:
    """Runs the commands unless an earlier run finished putting this content in the folder."""
    marker = folder / ".installed"
    if marker.exists() and marker.read_text().strip() == content:
        return
    print(f"Installing {content} in {folder}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    for command in commands:
        subprocess.run(command, check=True)
    marker.write_text(f"{content}\n")
