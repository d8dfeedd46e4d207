"""Throwaway Git repositories."""

import os
from pathlib import Path

from support.commands import run

# The user's own settings may sign commits or install hooks.
NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull}


def commit_all(folder: Path) -> None:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "--all", "--force"], [*identity, "commit", "--message=Snapshot"]):
        run("git", *arguments, cwd=folder, env=NO_USER_SETTINGS)
