"""Local modules: how they are called, how they declare the input, and how the value comes back."""

from collections.abc import Callable

from judge.generator.builder import Builder, Module, Route, interpolated
from judge.generator.literals import other, other_literal, type_of
from judge.generator.loops import Loop
from judge.generator.readers import add_reader, assertion, reading, repeat_in_probe
from judge.generator.values import Kind, Value


def into_module(builder: Builder, value: Value) -> Value:
    """The chain goes on inside a local module, and may end there."""
    name = builder.name("m")
    arguments = {name: value.expression}
    if builder.chance(0.3):
        shared = builder.local(value.expression)
        differs = builder.is_for_formatter and builder.chance(0.6)
        arguments = {name: shared, f"{name}_again": other(builder, value) if differs else shared}
    for call, argument in arguments.items():
        builder.choose("call", CALLS, value.kind)(builder, call, f"./{name}", argument)
    return _enter(builder, Module(f"{builder.module.folder}{name}/", builder.module, list(arguments)), value)


def into_instances(builder: Builder, loop: Loop, element: Value) -> Value:
    """The same with `count` or `for_each`. The chain goes on in the first instance."""
    name = builder.name("m")
    arguments = {"source": f'"./{name}"', loop.argument: loop.collection, "given": element.expression}
    builder.block(f'module "{name}"', arguments)
    builder.probe(builder.name("keys"), f"[for key, instance in module.{name} : key]")
    usual = f"module.{name}[0]" if loop.argument == "count" else f"values(module.{name})[0]"
    instance = builder.random.choice([usual, usual, f"[for called in module.{name} : called][0]"])
    called = Module(f"{builder.module.folder}{name}/", builder.module, [name], instance=instance)
    return _enter(builder, called, element)


def out_of_modules(builder: Builder, value: Value, caller: Module) -> Value:
    """Hands the value up from output to output, until it is back in `caller`."""
    while builder.module is not caller and builder.module.caller is not None:
        called = builder.module
        arguments = {"value": value.expression}
        if builder.is_for_formatter and builder.chance(0.25):
            builder.chain.routes.append("output with a type")
            arguments["type"] = type_of(builder, value)
        builder.block('output "result"', arguments)
        value = value.written(called.output("result"))
        builder.module = called.caller or caller
        if called.calls[1:] and builder.chance(0.6):
            add_reader(builder, value.written(f"module.{called.calls[1]}.result"))
        elif builder.chance(0.15):
            add_reader(builder, value)
    return value


def _enter(builder: Builder, called: Module, value: Value) -> Value:
    builder.module.children.append(called)
    builder.module = called
    given = value.written("var.given")
    lines = [f"  type = {type_of(builder, value)}"]
    if builder.is_for_formatter and builder.chance(0.4):
        lines.append(builder.choose("declaration", DECLARATIONS, value.kind)(builder, given))
    builder.write("\n".join(['variable "given" {', *lines, "}"]))
    return given


def validated(builder: Builder, given: Value) -> str:
    expression = reading(builder, given)
    repeat_in_probe(builder, expression)
    return assertion("validation", expression)


def with_default(builder: Builder, given: Value) -> str:
    # Only a constant can be a default.
    default = other_literal(builder, given) if given.kind is Kind.STRINGS else "null"
    return f"\n  default = {default}"


def not_nullable(builder: Builder, given: Value) -> str:
    return "\n  nullable = false"


DECLARATIONS: list[Route[Callable[[Builder, Value], str]]] = [
    Route(3, validated),
    Route(2, with_default),
    Route(1, not_nullable),
]


def plain_call(builder: Builder, name: str, source: str, argument: str) -> None:
    builder.block(f'module "{name}"', {"source": f'"{source}"', "given": argument})


def json_call(builder: Builder, name: str, source: str, argument: str) -> None:
    builder.write_json({"module": {name: {"source": source, "given": interpolated(argument)}}})


def overridden_call(builder: Builder, name: str, source: str, argument: str) -> None:
    plain_call(builder, name, builder.random.choice([source, "./elsewhere"]), "null")
    builder.block(f'module "{name}"', {"source": f'"{source}"', "given": argument}, f"{name}_override.tf")


def computed_call(builder: Builder, name: str, source: str, argument: str) -> None:
    builder.block(f'module "{name}"', {"source": builder.local(f'"{source}"'), "given": argument})


CALLS: list[Route[Callable[[Builder, str, str, str], None]]] = [
    Route(5, plain_call),
    Route(1, json_call),
    Route(1, overridden_call),
    Route(1, computed_call),
]
