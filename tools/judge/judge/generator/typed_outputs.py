"""A policy that comes back from a module through an output with a `type`, which Terraform 1.15 allows."""

from judge.generator.builder import Builder, Module
from judge.generator.literals import document, hcl, statement, statement_type
from judge.generator.values import Kind, Value


def typed_output(builder: Builder, items: list[str]) -> Value:
    """Only the output has a type, so only it needs the brackets of a list of one. In the twin, that type is `any`."""
    if builder.chance(0.5):
        items = builder.first_items = items[:1]
    literal = hcl(document([statement(builder, items)]))
    type_ = f"object({{ Version = string, Statement = {statement_type(builder, Kind.STATEMENTS)} }})"

    name = builder.name("m")
    builder.block(f'module "{name}"', {"source": f'"./{name}"', "given": literal})
    builder.module = called = Module(f"{name}/", builder.root, [name])
    builder.root.children.append(called)
    builder.block('variable "given"', {})
    builder.block('output "result"', {"type": type_ if builder.chance(0.75) else "any", "value": "var.given"})
    builder.module = builder.root
    return Value(called.output("result"), Kind.DOCUMENT)
