"""Readers other than the target: what they compute from a value, and where they stand."""

import json
from collections.abc import Callable

from judge.chain import Job
from judge.generator.builder import Builder, Route, for_formatter, interpolated
from judge.generator.literals import fill
from judge.generator.values import (
    LISTS,
    OBJECTS,
    PATH,
    STRINGS,
    Kind,
    Value,
    bare,
)

# `<same>` is a literal that equals the list which the chain starts from.
READINGS = [
    # These depend on the order.
    Route(1, "<x>"),
    Route(1, "md5(jsonencode(<x>))"),
    Route(0.5, "(<x> == <same>)", STRINGS),
    Route(0.5, "(tolist(<x>) != tolist(<same>))", STRINGS),
    Route(1, "contains([<same>], <x>)", STRINGS),
    Route(0.5, "contains([<x>], <same>)", STRINGS),
    Route(0.5, "length(distinct([<x>, <same>]))", STRINGS),
    Route(0.5, "length(toset([<x>, <same>]))", STRINGS),
    Route(0.5, "length(setunion([<x>], [<same>]))", STRINGS),
    Route(0.3, "can(index([<same>], <x>))", STRINGS),
    Route(1, "<x>[0]", LISTS),
    Route(0.3, "element(<x>, 1)", LISTS),
    Route(0.3, "try(<x>[1], null)", LISTS),
    Route(0.3, "[for i, v in <x> : [i, v]]", LISTS),
    Route(0.5, 'join(",", <x>)', STRINGS),
    Route(0.3, "coalesce(<x>...)", STRINGS),
    Route(0.3, 'length(format("%.4s%[1]s", <x>...))', STRINGS),
    Route(0.3, '"%{ for v in <x> }${v} %{ endfor }"', STRINGS),
    Route(0.5, 'can(regex("^s", <x>[0]))', STRINGS),
    Route(0.3, "length(<x>[0])", LISTS),
    # These depend at most on the type.
    Route(3, "length(<x>)"),
    Route(1, "can(<x>)"),
    Route(1, "(<x> != null)"),
    Route(1, "can(tostring(<x>))"),
    Route(1, "can(<x>[0])", LISTS),
    Route(1, "can(tolist(<x>))", LISTS),
    Route(1, "length(concat(<x>, <other>))", LISTS),
    Route(1, "length(flatten([<x>]))", LISTS),
    Route(1, "length(distinct(concat(<x>, <other>)))", LISTS),
    Route(1, "length([for v in <x> : v])", LISTS),
    Route(2, "length(<true> ? <x> : <other>)"),
    Route(1, "length(tolist([<x>, <other>]))"),
    Route(1, "keys(tomap({ a = <x>, b = <other> }))"),
    Route(1, "can(coalesce(<x>, <other>))"),
    Route(1, "(<true> ? <other> : <x>)"),
    Route(2, 'contains(<x>, "s3:Get")', STRINGS),
    Route(1, "sort(<x>)", STRINGS),
    Route(1, "toset(<x>)", LISTS),
    Route(1, 'join(",", toset(<x>))', STRINGS),
    Route(0.5, 'alltrue([for v in <x> : v != ""])', STRINGS),
    Route(2, "keys(<x>)", OBJECTS),
]
READINGS += for_formatter(
    # Tests of presence in a chain of operators, and comparisons that look like them.
    Route(2, "(<true> && <x> != null)"),
    Route(2, '(<x> != null && <x> != "" && <true>)'),
    Route(1, "(<false> || null == <x> || <false>)"),
    Route(2, "(<x> != null && length(<x>) > 0)"),
    Route(0.7, "(<true> && <x> == <same> && <x> != null)", STRINGS),
    Route(0.5, "(null != <true> && <same> == <x> != null)", STRINGS),
    Route(0.5, '(<x> != null && <x>[0] == "s3:Put")', STRINGS),
    # These depend on the order.
    Route(0.5, 'formatlist("%s/*", <x>)', STRINGS),
    Route(0.5, "{ for i, v in <x> : v => i... }", STRINGS),
    Route(0.5, "{ for v in <x> : length(v) => v... }", STRINGS),
    Route(0.3, "zipmap(<x>, range(length(<x>)))", STRINGS),
    Route(0.5, "[for v in <x> : jsonencode(v)]", LISTS | OBJECTS),
    Route(0.5, "{ for v in <x> : md5(jsonencode(v)) => 1... }", LISTS | OBJECTS),
    # These count a repeated item.
    Route(1, "sum([for v in <x> : length(v)])", STRINGS),
    Route(1, 'length(formatlist("%s", <x>))', STRINGS),
    Route(1, "can({ for v in <x> : v => 1 })", STRINGS),
    Route(0.5, "can(one(<x>))", STRINGS),
    Route(1, "(length(<x>) > 2)", STRINGS),
    # These do neither.
    Route(1, 'anytrue([for v in <x> : v == "s3:Get"])', STRINGS),
    Route(1, "{ for v in distinct(<x>) : v => upper(v) }", STRINGS),
    Route(1, "length(toset(<x>))", STRINGS),
    Route(1, "[for k, v in <x> : k]", LISTS | OBJECTS),
    Route(6, "filemd5(<x>)", PATH),
    Route(2, "filesha256(abspath(<x>))", PATH),
    Route(2, "filebase64(<x>)", PATH),
    Route(2, "md5(templatefile(<x>, {}))", PATH),
    Route(3, "fileexists(<x>)", PATH),
    Route(3, "basename(<x>)", PATH),
)


def add_reader(builder: Builder, value: Value) -> None:
    """`value` is a reference."""
    place(builder, reading(builder, value))


def place(builder: Builder, expression: str) -> None:
    builder.choose("place", PLACES if builder.module.caller else PLACES + ROOT_PLACES, Kind.TEXT)(builder, expression)


def reading(builder: Builder, value: Value) -> str:
    while builder.chance(0.7) and (part := part_of(builder, value)):
        value = part
    template = builder.choose("reading", READINGS, value.kind)
    return fill(builder, template, value).replace("<same>", json.dumps(builder.first_items))


def part_of(builder: Builder, value: Value) -> Value | None:
    """The next smaller part on the way to the chain's list."""
    whole = value.expression
    if value.carried is not None:
        return value.carried.written(f"{whole}[{value.key}]")
    path = ".".join(builder.element)
    match value.kind:
        case Kind.PATH if builder.chance(0.4):
            return Value(f"file({whole})", Kind.TEXT)
        case Kind.TEXT:
            return Value(f"jsondecode({whole})", Kind.DOCUMENT)
        case Kind.DOCUMENT:
            return Value(f"{whole}.Statement", Kind.STATEMENTS)
        case Kind.STATEMENTS if builder.chance(0.3):
            return Value(f"flatten({whole}[*].{path})", Kind.STRINGS)
        case Kind.STATEMENTS:
            return Value(f"{whole}[0]", Kind.STATEMENT)
        case Kind.STATEMENT:
            return Value(f"{whole}.{path}", Kind.STRINGS)
        case _:
            return None


def repeat_in_probe(builder: Builder, expression: str, *, in_json: bool = False) -> None:
    """For a reader whose value no expression can refer to."""
    builder.probe(builder.name("reader"), expression)
    builder.chain.repeated_readers.append(
        json.dumps(bare(expression), ensure_ascii=False)[1:-1] if in_json else bare(expression)
    )


def condition_on(expression: str) -> str:
    """A condition that holds, and that tfnorm cannot tell from one that pins the value."""
    return f'jsonencode({expression}) != "0.5"'


def assertion(kind: str, expression: str) -> str:
    return f'  {kind} {{\n    condition     = {condition_on(expression)}\n    error_message = "No."\n  }}'


def resource(builder: Builder, expression: str) -> None:
    name = builder.name("reader")
    argument = builder.random.choice(["input", "triggers_replace"])
    builder.block(f'resource "terraform_data" "{name}"', {argument: expression})
    builder.probe(name, f"terraform_data.{name}.{argument}")


def json_resource(builder: Builder, expression: str) -> None:
    name = builder.name("reader")
    builder.write_json({"resource": {"terraform_data": {name: {"input": interpolated(expression)}}}})
    builder.probe(name, f"terraform_data.{name}.input")


def overridden_resource(builder: Builder, expression: str) -> None:
    name = builder.name("reader")
    header = f'resource "terraform_data" "{name}"'
    builder.block(header, {"input": "1"})
    if builder.chance(0.5):
        builder.block(header, {"input": expression}, f"{name}_override.tf")
    else:
        content = {"resource": {"terraform_data": {name: {"input": interpolated(expression)}}}}
        builder.write_json(content, "_override.tf.json")
    builder.probe(name, f"terraform_data.{name}.input")


def instance_count(builder: Builder, expression: str) -> None:
    name = builder.name("reader")
    count = f"parseint(substr(md5(jsonencode(nonsensitive(sensitive({expression})))), 0, 1), 16) % 3"
    builder.block(f'resource "terraform_data" "{name}"', {"count": count})
    builder.probe(name, f"length(terraform_data.{name})")


def between_heredocs(builder: Builder, expression: str) -> None:
    """The first heredoc ends at a marker that follows a no-break space."""
    name = builder.name("l")
    builder.write(f"locals {{\n  {name}a = <<EOT\nx\n\u00a0EOT\n  {name} = {expression}\n  {name}b = <<EOT\ny\nEOT\n}}")
    resource(builder, f"local.{name}")


def precondition(builder: Builder, expression: str) -> None:
    check = assertion("precondition", expression)
    builder.write(f'resource "terraform_data" "{builder.name("checked")}" {{\n lifecycle {{\n{check}\n }}\n}}')
    repeat_in_probe(builder, expression)


def check_block(builder: Builder, expression: str) -> None:
    builder.write(f'check "{builder.name("check")}" {{\n{assertion("assert", expression)}\n}}')
    repeat_in_probe(builder, expression)


def validation(builder: Builder, expression: str) -> None:
    name = builder.name("v")
    check = assertion("validation", f"[var.{name}, {expression}]")
    builder.write(f'variable "{name}" {{\n  default = 1\n{check}\n}}')
    repeat_in_probe(builder, expression)


def output(builder: Builder, expression: str) -> None:
    builder.block(f'output "{builder.name("o")}"', {"value": expression, "sensitive": "true"})
    repeat_in_probe(builder, expression)


def json_output(builder: Builder, expression: str) -> None:
    builder.write_json({"output": {builder.name("o"): {"value": interpolated(expression), "sensitive": True}}})
    repeat_in_probe(builder, expression, in_json=True)


def opentofu_file(builder: Builder, expression: str) -> None:
    if builder.chain.job is Job.ALIGN:
        # Its plan comes from Terraform, and would lack this output.
        output(builder, expression)
        return
    name = builder.name("o")
    in_json = builder.chance(0.5)
    if in_json:
        builder.write_json({"output": {name: {"value": interpolated(expression)}}}, ".tofu.json")
    else:
        builder.block(f'output "{name}"', {"value": expression}, f"{name}.tofu")
    repeat_in_probe(builder, expression, in_json=in_json)


def test(builder: Builder, expression: str) -> None:
    choice = builder.random.choice
    file = choice(["", "tests/"]) + builder.name("t") + choice([".tftest", ".tofutest"])
    in_json = builder.chance(0.4)
    if in_json:
        check = {"condition": interpolated(condition_on(expression)), "error_message": "No."}
        builder.write(json.dumps({"run": {"one": {"assert": [check]}}}, ensure_ascii=False), f"{file}.json")
    else:
        builder.write(f'run "one" {{\n{assertion("assert", expression)}\n}}', f"{file}.hcl")
    repeat_in_probe(builder, expression, in_json=in_json)


def terragrunt_generate(builder: Builder, expression: str) -> None:
    name = builder.name("o")
    escaped = expression.replace("${", "$${").replace("%{", "%%{")
    contents = f'<<EOF\noutput "{name}" {{\n  value = {escaped}\n}}\nEOF'
    arguments = {"path": f'"{name}.tf"', "if_exists": '"overwrite"', "contents": contents}
    builder.block(f'generate "{name}"', arguments, "terragrunt.hcl")
    builder.probe(builder.name("reader"), expression)
    builder.chain.repeated_readers.append(escaped)


Place = Callable[[Builder, str], None]

PLACES: list[Route[Place]] = [
    Route(8, resource),
    Route(1, json_resource),
    Route(1, overridden_resource),
    Route(0.5, instance_count),
    Route(0.5, between_heredocs),
    Route(1, precondition),
    Route(0.7, check_block),
    Route(0.5, validation),
]

ROOT_PLACES: list[Route[Place]] = [
    Route(4, output),
    Route(0.7, json_output),
    Route(0.7, opentofu_file),
    Route(3, test),
    Route(0.7, terragrunt_generate),
]
