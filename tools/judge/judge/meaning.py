"""When two values mean the same."""

import json

from judge.chain import Chain, Comparison, Json
from judge.terraform import Values


def differences(chain: Chain, expected: Values, actual: Values) -> list[str]:
    """One sentence for each probe that does not have the value that it should."""
    found = []
    for probe, value in expected.items():
        comparison = chain.comparisons[probe.rpartition("/")[2]]
        if _text(_meaning(comparison, value)) != _text(_meaning(comparison, actual[probe])):
            found.append(f"{probe} should be {_text(value)}\nbut is {_text(actual[probe])}")
    return found


def _meaning(comparison: Comparison, value: Json) -> Json:
    if comparison is Comparison.UNORDERED and isinstance(value, list):
        return sorted(value, key=_text)
    if comparison is Comparison.SET and isinstance(value, list):
        return sorted(set(map(_text, value)))
    if comparison in (Comparison.POLICY, Comparison.DECODED) and isinstance(value, str):
        try:
            document = json.loads(value)
        except json.JSONDecodeError:
            return value
        return {"decoded": _policy(document) if comparison is Comparison.POLICY else document}
    return value


def _policy(document: Json) -> Json:
    if not isinstance(document, dict) or "Statement" not in document:
        return document
    return document | {"Statement": sorted(map(_statement, _as_list(document["Statement"])), key=_text)}


def _statement(statement: Json) -> Json:
    if not isinstance(statement, dict):
        return statement
    return {key: value if key in ("Sid", "Effect") else _element(value) for key, value in statement.items()}


def _element(value: Json) -> Json:
    """IAM takes `"a"` for `["a"]` and `true` for `"true"`, and ignores order and repetition."""
    if isinstance(value, dict):
        return {key: _element(member) for key, member in value.items()}
    if value is None:
        return None
    return sorted({_text(_text(item) if isinstance(item, bool | int) else item) for item in _as_list(value)})


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _text(value: Json) -> str:
    # Compared as text, since Python holds `True == 1`.
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
