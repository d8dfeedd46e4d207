"""Literals of each kind, and the templates that hops and readers are written in."""

import json
import re

from judge.chain import Json
from judge.generator.builder import Builder, Route
from judge.generator.values import Kind, Value

# None is part of another, and the two sets share nothing, so an item can be recognised after a hop has changed it.
OWN_ITEMS = ["s3:Put", "s3:Get", "ec2:Run", "Kms:Sign", "sqs:Send", "iam:Pass", "logs:Tail"]
OTHER_ITEMS = ["acm:List", "sns:Publish", "ecr:Pull", "xray:Trace", "Rds:Stop"]


def some(builder: Builder, items: list[str]) -> list[str]:
    return builder.random.sample(items, builder.random.choice([1, 1, 2, 2, 3, 3]))


def tuple_of(items: list[str]) -> str:
    return "[" + ", ".join(items) + "]"


def hcl(value: Json) -> str:
    """JSON data in HCL. A string in angle brackets is an expression."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {hcl(member)}" for key, member in value.items()) + " }"
    if isinstance(value, list):
        return tuple_of([hcl(item) for item in value])
    if isinstance(value, str) and value.startswith("<"):
        return value[1:-1]
    return json.dumps(value)


def statement(builder: Builder, strings: Json, sid: str = "") -> Json:
    """A statement that has `strings` in the chain's element."""
    for key in reversed(builder.element):
        strings = {key: strings}
    rest: Json = {"Sid": sid} if sid else {}
    rest |= {"Effect": "Allow", "Resource": "*"}
    if "NotAction" not in builder.element:
        rest["Action"] = "sts:Tag"
    return rest | strings


def document(statements: Json) -> Json:
    return {"Version": "2012-10-17", "Statement": statements}


def policy_text(builder: Builder, strings: Json) -> str:
    return json.dumps(document([statement(builder, strings)]), indent=builder.random.choice([None, 2]))


def mixed(builder: Builder, items: list[str]) -> str:
    written = []
    for item, is_list in zip(builder.random.sample(items, 3), builder.mixed_pattern, strict=False):
        text = hcl([item, item + "2"] if is_list else item)
        if builder.chance(0.6):
            text = builder.local(text)
            if not is_list and builder.chance(0.6):
                text = f'"${{{text}}}/*"'
        written.append(text)
    return tuple_of(written)


def record(builder: Builder, items: str) -> str:
    return f'{{ name = "{builder.name("n")}", items = {items} }}'


def as_record(builder: Builder, value: Value) -> Value:
    return Value(record(builder, value.expression), Kind.RECORD, value, '"items"')


def out_of_record(builder: Builder, expression: str) -> str:
    return builder.choose("out of a record", OUT_OF_RECORD, Kind.RECORD).replace("<x>", expression)


OUT_OF_RECORD = [
    Route(5, "<x>.items"),
    Route(1, '<x>["items"]'),
    Route(2, 'lookup(<x>, "items", null)'),
    Route(2, "try(<x>.items, <x>.missing, null)"),
]


def other(builder: Builder, like: Value) -> str:
    """Another value of the same kind, sometimes by way of a local."""
    literal = other_literal(builder, like)
    return builder.local(literal) if builder.chance(0.4) else literal


def other_literal(builder: Builder, like: Value) -> str:
    strings = some(builder, OTHER_ITEMS)
    if builder.is_for_formatter and builder.chance(0.15):
        # Sorting makes this equal to the chain's own list, which `distinct` or a set would notice.
        strings = sorted(builder.first_items)
    if like.carried is not None:
        inner = other(builder, like.carried)
        if like.kind is Kind.RECORD:
            return record(builder, inner)
        return f"{{ {like.key} = {inner} }}" if like.kind is Kind.MAP else f"[{inner}, {inner}]"
    match like.kind:
        case Kind.MIXED:
            return mixed(builder, OTHER_ITEMS)
        case Kind.STRINGS:
            return hcl(strings)
        case Kind.PATH:
            return f'"${{path.root}}/{builder.policy_folder}/write.json"'
        case Kind.STATEMENT:
            return hcl(statement(builder, strings))
        case Kind.STATEMENTS:
            return hcl([statement(builder, strings)])
        case Kind.DOCUMENT:
            return hcl(document([statement(builder, strings)]))
        case _:
            return f"jsonencode({hcl(document([statement(builder, strings)]))})"


def type_of(builder: Builder, value: Value) -> str:
    """A type constraint that the value is likely to fit."""
    if value.carried is not None:
        inner = type_of(builder, value.carried)
        if value.kind is Kind.RECORD:
            return builder.choose("type of a record", RECORD_TYPES, value.kind).replace("<inner>", inner)
        if builder.is_for_formatter and builder.chance(0.2):
            return builder.random.choice(["any", f"set({inner})" if value.kind is Kind.LIST else "map(any)"])
        return f"{value.kind.name.lower()}({inner})"
    choices = {
        Kind.STRINGS: ["list(string)", "list(string)", "set(string)", "list(any)"],
        Kind.STATEMENTS: ["list(any)"],
        Kind.DOCUMENT: ["object({ Version = string, Statement = list(any) })"],
        Kind.TEXT: ["string"],
        Kind.PATH: ["string"],
    }
    if builder.is_for_formatter and value.kind in (Kind.STATEMENT, Kind.STATEMENTS) and builder.chance(0.6):
        return statement_type(builder, value.kind)
    return builder.random.choice([*choices.get(value.kind, []), "any"])


RECORD_TYPES = [
    Route(4, "object({ name = string, items = <inner> })"),
    Route(4, "object({ name = optional(string), items = optional(<inner>), unset = optional(list(string), []) })"),
    Route(1, 'object({ name = optional(string, "none"), items = optional(<inner>, null) })'),
    Route(1, "any"),
]


def statement_type(builder: Builder, kind: Kind) -> str:
    """The type of one of the chain's statements, or of several."""
    inner = builder.random.choice(["list(string)", "list(string)", "set(string)", "any"])
    outermost, *keys = builder.element
    for key in reversed(keys):
        inner = builder.random.choice([f"map({inner})", f"object({{ {key} = {inner} }})"])
    members = dict.fromkeys(["Sid", "Effect", "Action", "Resource"], "string") | {outermost: inner}
    one = "object({ " + ", ".join(f"{key} = optional({type_})" for key, type_ in members.items()) + " })"
    return one if kind is Kind.STATEMENT else f"{builder.random.choice(['list', 'list', 'set'])}({one})"


def fill(builder: Builder, template: str, value: Value) -> str:
    """Replaces `<x>` by the value, `<other>` by another of its kind, and `<true>` and `<false>` by conditions."""

    def replacement(found: re.Match[str]) -> str:
        match found[1]:
            case "x":
                return value.expression
            case "other":
                return other(builder, value)
            case condition:
                return builder.variable(condition) if builder.chance(0.5) else condition

    return re.sub(r"<(x|other|true|false)>", replacement, template)
