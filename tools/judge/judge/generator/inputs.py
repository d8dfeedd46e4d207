"""Values that reach the root module as variables: by a default, an automatic `.tfvars` file or Terragrunt."""

from judge.generator.builder import Builder, Route
from judge.generator.literals import as_record, document, hcl, statement, type_of
from judge.generator.readers import add_reader, resource
from judge.generator.values import Kind, Value

# The type, the default and what gives the list. Where the type is no set, callers elsewhere could see the order.
DEFAULTS = [
    Route(4, ("set(string)", "<x>", "<var>")),
    Route(2, ("map(set(string))", "{ k = <x> }", "<var>.k")),
    Route(2, ("list(object({ items = optional(set(string)) }))", "[{ items = <x> }]", "<var>[0].items")),
    Route(1, ("set(list(string))", "[<x>]", "one(<var>)")),
    Route(1, ("object({ a = set(string), b = list(string) })", "{ a = [], b = <x> }", "<var>.b")),
    Route(1, ("object({ items = optional(set(string), <x>) })", "{}", "<var>.items")),
    Route(1, ("object({ items = optional(list(string), <x>) })", "{}", "<var>.items")),
]


def typed_default(builder: Builder, items: list[str]) -> Value:
    type_, default, read = (
        text.replace("<x>", hcl(items)) for text in builder.choose("default", DEFAULTS, Kind.STRINGS)
    )
    return _with_reader(builder, Value(read.replace("<var>", builder.variable(default, type_)), Kind.STRINGS))


def automatic_values(builder: Builder, items: list[str]) -> Value:
    given, own = _constant(builder, items)
    name = builder.name("v")
    builder.block(f'variable "{name}"', {"type": type_of(builder, given)} if builder.chance(0.8) else {})
    builder.write(f"{name} = {given.expression}", f"{name}.auto.tfvars")
    return _inside(_with_reader(builder, given.written(f"var.{name}")), own)


# The unit's own text, and that of the `root.hcl` above it. `<v>` is the variable, and `<copy>` another one.
INCLUDE = 'include "root" {\n  path   = find_in_parent_folders("root.hcl")\n  expose = true\n}\n'
READ = 'read_terragrunt_config(find_in_parent_folders("root.hcl"))'
LOCALS = "locals {\n  given = <x>\n}\n"
UNITS = {
    "inputs": ("inputs = {\n  <v> = <x>\n}", ""),
    "locals and merge": (LOCALS + "inputs = merge({ <v> = null }, { <v> = local.given })", ""),
    "include": (INCLUDE, "inputs = {\n  <v> = <x>\n}"),
    "include without a label": ('include {\n  path = "../root.hcl"\n}', "inputs = {\n  <v> = <x>\n}"),
    "exposed locals": (INCLUDE + "inputs = { <v> = include.root.locals.given }", LOCALS),
    "read locals": (f"locals {{\n  root = {READ}\n}}\ninputs = {{ <v> = local.root.locals.given }}", LOCALS),
    "read inputs": (f"inputs = merge({READ}.inputs, {{}})", "inputs = {\n  <v> = <x>\n}"),
    "locals as inputs": (f"inputs = merge({READ}.locals, {{}})", "locals {\n  <v> = <x>\n}"),
    "hashed locals": (LOCALS + "inputs = { <v> = local.given, <copy> = md5(jsonencode(local.given)) }", ""),
    "copied locals": (LOCALS + "inputs = { <v> = local.given, <copy> = local.given }", ""),
    "hashed include": (
        INCLUDE + "inputs = { <copy> = md5(jsonencode(include.root.inputs.<v>)) }",
        "inputs = {\n  <v> = <x>\n}",
    ),
    "hashed read": (
        INCLUDE + f"inputs = {{ <copy> = md5(jsonencode({READ}.locals)) }}",
        LOCALS + "inputs = { <v> = local.given }",
    ),
}


def terragrunt_inputs(builder: Builder, items: list[str]) -> Value:
    given, own = _constant(builder, items)
    if given.kind is Kind.DOCUMENT and builder.chance(0.5):
        given = own = Value(f"jsonencode({given.expression})", Kind.TEXT)
    name, copy, live = builder.name("v"), builder.name("v"), builder.name("live")
    unit, root = (
        text.replace("<v>", name).replace("<copy>", copy).replace("<x>", given.expression)
        for text in UNITS[builder.choose("unit", [Route(1, way) for way in UNITS], given.kind)]
    )
    builder.chain.unit = f"{live}/app/terragrunt.hcl"
    builder.write(f'terraform {{\n  source = "../.."\n}}\n{unit}', builder.chain.unit)
    if root:
        builder.write(root, f"{live}/root.hcl")
    if copy in unit:
        builder.block(f'variable "{copy}"', {})
        resource(builder, f"var.{copy}")

    # Inputs arrive as text, which Terraform decodes only for a variable that has a type other than `string`.
    type_ = type_of(builder, given) if builder.chance(0.75) else ""
    builder.block(f'variable "{name}"', {"type": type_} if type_ else {})
    expression = f"var.{name}"
    if given.kind is Kind.TEXT and type_ == "any":
        expression = f"jsonencode({expression})"
    elif given.kind is not Kind.TEXT and not type_:
        expression = f"jsondecode({expression})"
    return _inside(_with_reader(builder, given.written(expression)), own)


def _constant(builder: Builder, items: list[str]) -> tuple[Value, Value]:
    """A literal without references, and the part of it that the chain goes on with."""
    statements = [statement(builder, items)]
    strings = Value(hcl(items), Kind.STRINGS)
    own = builder.random.choice(
        [strings, strings, Value(hcl(statements), Kind.STATEMENTS), Value(hcl(document(statements)), Kind.DOCUMENT)]
    )
    return as_record(builder, own) if builder.chance(0.3) else own, own


def _inside(given: Value, own: Value) -> Value:
    return own.written(f"{given.expression}.items" if given.kind is Kind.RECORD else given.expression)


def _with_reader(builder: Builder, value: Value) -> Value:
    if builder.chance(0.3):
        add_reader(builder, value)
    return value
