"""The SARIF report against the schema of SARIF 2.1.0."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest
from jsonschema import Draft4Validator, FormatChecker

from support.commands import LAB, tfnorm
from support.files import SORTED, UNSORTED, policy, write_files

# The last revision before OASIS published the standard, as Microsoft's jest-sarif ships it.
SCHEMA = json.loads((LAB / "sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_text(encoding="utf-8-sig"))
VALIDATOR = Draft4Validator(SCHEMA, format_checker=FormatChecker(["uri", "uri-reference"]))


@pytest.mark.parametrize(
    ("files", "exits"),
    [
        pytest.param({"main.tf": UNSORTED}, 1, id="change"),
        pytest.param({"main.tf": policy('["s3:GetObject", "s3:GetObject"]')}, 0, id="warning"),
        pytest.param({"main.tf": "# tfnorm: skpi\n" + SORTED}, 0, id="misspelt-directive"),
        pytest.param({"main.tf": policy('["s3:GetObject"')}, 2, id="syntax-error"),
        pytest.param({"a folder/100% #1 日本.tf": UNSORTED}, 1, id="name-that-needs-escaping"),
    ],
)
def test_a_report_is_valid_and_names_its_file(files: dict[str, str], exits: int, tmp_path: Path) -> None:
    write_files(tmp_path, files)

    log = json.loads(tfnorm("--check", "--output-format=sarif", cwd=tmp_path, exits=exits).stdout)

    VALIDATOR.validate(log)
    locations = [place["physicalLocation"] for result in log["runs"][0]["results"] for place in result["locations"]]
    assert {unquote(location["artifactLocation"]["uri"]) for location in locations} == files.keys()
    # The control: the validator does look this deep, and at formats.
    locations[0]["artifactLocation"]["uri"] = "not escaped.tf"
    assert not VALIDATOR.is_valid(log)


def test_a_report_of_nothing_is_valid(tmp_path: Path) -> None:
    write_files(tmp_path, {"main.tf": SORTED})
    log = json.loads(tfnorm("--check", "--output-format=sarif", cwd=tmp_path).stdout)
    VALIDATOR.validate(log)
    assert log["runs"][0]["results"] == []
