"""Fixtures that more than one test file uses."""

import os
import shutil
from collections.abc import Iterator

import pytest

from support import mock_aws
from support.commands import ENVIRONMENT, LAB, REPOSITORY, TFNORM, run
from support.git import commit_all
from support.mock_aws import MockAws
from support.source import Source


def pytest_report_header() -> str:
    return f"tfnorm: {TFNORM}, tools: {LAB}"


def pytest_configure() -> None:
    # boto3 and moto run in this process, and must not see the user's accounts either.
    os.environ.clear()
    os.environ.update(ENVIRONMENT)


@pytest.fixture(scope="session")
def aws_server() -> Iterator[MockAws]:
    with mock_aws.serve() as server:
        yield server


@pytest.fixture
def aws(aws_server: MockAws) -> MockAws:
    """An account with nothing in it."""
    aws_server.reset()
    return aws_server


@pytest.fixture
def source(tmp_path_factory: pytest.TempPathFactory) -> Source:
    """This checkout, uncommitted edits included, as a repository of its own."""
    folder = tmp_path_factory.mktemp("source")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in filter(None, listing.split("\0")):
        if os.path.lexists(REPOSITORY / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
    commit_all(folder)
    source = Source(folder)
    source.forget_last_build()
    return source
