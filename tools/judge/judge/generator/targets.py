"""The argument that a chain ends in, and the `terraform_data` that stands in for its resource."""

from collections.abc import Callable
from dataclasses import dataclass

from judge.chain import Comparison, Job
from judge.generator.builder import Builder, Route, for_formatter, interpolated
from judge.generator.literals import other
from judge.generator.readers import add_reader, assertion, reading
from judge.generator.values import STRINGS, TEXT, Kind, Value, bare


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    comparison: Comparison
    mode: str = "resource"
    # The nested block that holds it, if any.
    block: str = ""

    def __str__(self) -> str:
        return f"{self.type}.{self.name}"


DOCUMENT_ACTIONS = Argument("aws_iam_policy_document", "actions", Comparison.SET, "data", "statement")

FORMATTED = [
    Route(6, Argument("aws_s3_bucket_policy", "policy", Comparison.POLICY), TEXT),
    Route(3, Argument("aws_iam_policy", "policy", Comparison.POLICY), TEXT),
    Route(1, Argument("aws_iam_role", "assume_role_policy", Comparison.POLICY), TEXT),
    Route(0.5, Argument("aws_iam_role", "policy", Comparison.POLICY, block="inline_policy"), TEXT),
    Route(3, DOCUMENT_ACTIONS, STRINGS),
    Route(2, Argument("aws_lakeformation_permissions", "permissions", Comparison.UNORDERED), STRINGS),
    Route(2, Argument("google_project_iam_binding", "members", Comparison.UNORDERED), STRINGS),
    # The providers compare these strictly.
    Route(0.3, Argument("aws_organizations_policy", "content", Comparison.EXACT), TEXT),
    Route(0.3, Argument("aws_lambda_function", "layers", Comparison.EXACT), STRINGS),
]
FORMATTED += for_formatter(
    Route(8, DOCUMENT_ACTIONS, STRINGS),
    Route(1.5, Argument("aws_iam_role", "policy", Comparison.POLICY, block="inline_policy"), TEXT),
    Route(1, Argument("google_project_iam_custom_role", "permissions", Comparison.UNORDERED), STRINGS),
)

ALIGNED = [Route(1, Argument("terraform_data", "input", Comparison.DECODED))]


@dataclass(frozen=True)
class Target:
    argument: Argument
    name: str

    @property
    def opening(self) -> str:
        """The resource up to its argument's equals sign."""
        argument = self.argument
        block = f"  {argument.block} {{\n  " if argument.block else ""
        return f'{argument.mode} "{argument.type}" "{self.name}" {{\n{block}  {argument.name} ='

    @property
    def stand_in(self) -> str:
        """What replaces the opening. A nested block becomes an object, which its closing brace then closes."""
        nesting = " {\n    nested =" if self.argument.block else ""
        return f'resource "terraform_data" "{self.name}" {{\n  input ={nesting}'

    @property
    def stand_in_attribute(self) -> str:
        return "input.nested" if self.argument.block else "input"

    def text(self, expression: str, rest: str = "") -> str:
        closing = "  }\n" if self.argument.block else ""
        return f"{self.opening} {bare(expression)}\n{closing}{rest}}}"


def end(builder: Builder, value: Value) -> None:
    chain = builder.chain
    argument = builder.choose("target", ALIGNED if chain.job is Job.ALIGN else FORMATTED, value.kind)
    target = Target(argument, f"{chain.name}_target")
    chain.stand_ins[target.opening] = target.stand_in

    key = builder.choose("form", FORMS[:3] if argument.block else FORMS, value.kind)(builder, target, value)
    address = f"terraform_data.{target.name}{key}"
    builder.probe("target", f"{address}.{target.stand_in_attribute}", argument.comparison)
    path = builder.module.path()
    chain.target_probe = "/".join([*path, "target"])
    chain.target_address = "".join(f"module.{call}." for call in path) + address

    if not argument.block and builder.chance(0.12):
        attribute = f"{argument.type}.{target.name}{key}.{argument.name}"
        chain.stand_ins[attribute] = f"{address}.input"
        if own := _own_attribute(builder, value, attribute):
            chain.routes.append("reader of the target's attribute")
            add_reader(builder, own)


def _own_attribute(builder: Builder, value: Value, attribute: str) -> Value | None:
    """What may be read from the target itself, where the stand-in gives what the provider would."""
    if value.kind is Kind.TEXT:
        # The text is no fair reader: a provider keeps the text that it has for as long as the meaning stays.
        return Value(f"jsondecode({attribute})", Kind.DOCUMENT)
    # The formatter's lists are sets to their providers.
    return value.written(attribute) if builder.chain.job is Job.ALIGN else None


# Each form writes the target, and returns the key of the instance that gets the value.


def plain(builder: Builder, target: Target, value: Value) -> str:
    builder.write(target.text(value.expression))
    return ""


def counted(builder: Builder, target: Target, value: Value) -> str:
    builder.write(target.text(value.expression, "\n  count = 1\n"))
    return "[0]"


def for_each(builder: Builder, target: Target, value: Value) -> str:
    builder.write(target.text("each.value", f"\n  for_each = {{ k = {value.expression} }}\n"))
    return '["k"]'


def overridden(builder: Builder, target: Target, value: Value) -> str:
    builder.write(target.text(value.expression if builder.chance(0.5) else other(builder, value)))
    if builder.chance(0.5):
        builder.write(target.text(value.expression), f"{target.name}_override.tf")
    else:
        _write_json(builder, target, value, "_override.tf.json")
    return ""


def json_syntax(builder: Builder, target: Target, value: Value) -> str:
    _write_json(builder, target, value, ".tf.json")
    return ""


def postcondition(builder: Builder, target: Target, value: Value) -> str:
    attribute = f"self.{target.argument.name}"
    own = _own_attribute(builder, value, attribute)
    if own is None:
        return plain(builder, target, value)
    expression = reading(builder, own)
    builder.write(target.text(value.expression, f"\n lifecycle {{\n{assertion('postcondition', expression)}\n }}\n"))
    builder.chain.stand_ins[attribute] = "self.input"
    builder.probe(builder.name("reader"), expression.replace(attribute, f"terraform_data.{target.name}.input"))
    builder.chain.repeated_readers.append(expression)
    return ""


def _write_json(builder: Builder, target: Target, value: Value, suffix: str) -> None:
    def opening(type_: str, argument: str) -> str:
        return f'"{type_}": {{"{target.name}": {{"{argument}":'

    argument = target.argument
    builder.chain.stand_ins[opening(argument.type, argument.name)] = opening("terraform_data", "input")
    content = {argument.type: {target.name: {argument.name: interpolated(value.expression)}}}
    builder.write_json({"resource": content}, suffix)


# The first three also suit an argument in a nested block.
FORMS: list[Route[Callable[[Builder, Target, Value], str]]] = [
    Route(20, plain),
    Route(2, counted),
    Route(1, for_each),
    Route(1, overridden),
    Route(0.3, json_syntax),
    Route(1, postcondition),
]
