"""Targets that read the value through `for_each`, `count` or a `dynamic` block."""

from judge.generator.builder import Builder, first_instances
from judge.generator.hops import loop_over
from judge.generator.loops import Loop, Repetition
from judge.generator.readers import reading
from judge.generator.targets import FORMATTED, Target
from judge.generator.values import Kind, Value, bare


def end_in_loop(builder: Builder, value: Value) -> None:
    argument = builder.choose("target", FORMATTED, Kind.TEXT if value.kind is Kind.PATH else value.kind)
    target = Target(argument, f"{builder.chain.name}_target")
    is_dynamic = bool(argument.block) and builder.chance(0.8)
    loop, element = loop_over(builder, value, Repetition.DYNAMIC_BLOCK if is_dynamic else Repetition.RESOURCE)
    expression = f"file({element.expression})" if value.kind is Kind.PATH else element.expression
    second = _second_reader(builder, loop, element)
    builder.chain.routes.append("form: dynamic" if is_dynamic else f"form: {loop.argument} over a collection")
    (_dynamic_block if is_dynamic else _instances)(builder, target, loop, expression, second)


def _second_reader(builder: Builder, loop: Loop, element: Value) -> str:
    """The expression of another argument inside the loop."""
    if builder.chance(0.25):
        return reading(builder, element)
    if builder.chance(0.4):
        return "count.index" if loop.argument == "count" else "each.key"
    return "1"


def _instances(builder: Builder, target: Target, loop: Loop, expression: str, second: str) -> None:
    rest = f"\n  {loop.argument} = {loop.collection}\n\n  triggers_replace = {second}\n"
    builder.write(target.text(expression, rest))
    builder.chain.stand_ins[target.opening] = target.stand_in
    address = f"terraform_data.{target.name}"
    builder.probe("keys", f"{{ for key, instance in {address} : key => instance.triggers_replace }}")
    for index, instance in enumerate(first_instances(address)):
        builder.probe(f"target{index}", f"{instance}.{target.stand_in_attribute}", target.argument.comparison)


def _dynamic_block(builder: Builder, target: Target, loop: Loop, expression: str, second: str) -> None:
    """A `for` expression over the same keys and values stands in for the block."""
    argument = target.argument
    iterator = builder.random.choice([argument.block, argument.block, "it"])
    expression, second = (bare(text).replace("each.", f"{iterator}.") for text in (expression, second))
    opening = f'{argument.mode} "{argument.type}" "{target.name}" {{\n  dynamic "{argument.block}" {{\n    for_each ='
    middle = ("\n    iterator = it" if iterator == "it" else "") + "\n    content {"
    closing = f"    }}\n  }} # {target.name}"
    label = "sid" if argument.block == "statement" else "name"
    content = f"      {argument.name} = {expression}\n\n      {label} = {second}"
    builder.write(f"{opening} {loop.collection}{middle}\n{content}\n{closing}\n}}")
    builder.chain.stand_ins |= {
        opening: f'resource "terraform_data" "{target.name}" {{\n  input = [for {iterator} in [for key, value in (',
        middle: ") : { key = key, value = value }] : {",
        closing: "}]",
    }
    blocks = f"terraform_data.{target.name}.input"
    builder.probe("labels", f"[for block in {blocks} : block.{label}]")
    for index, block in enumerate(first_instances(blocks)):
        builder.probe(f"target{index}", f"{block}.{argument.name}", argument.comparison)
