"""Parts of a path that cannot be read off the source: strings from outside it, and numbers that a type converts."""

import json
from collections.abc import Callable

from judge.generator.builder import Builder, Module, Route
from judge.generator.values import Kind


def unknown_string(builder: Builder, text: str) -> str:
    """A reference that gives `text` in the current module, which is a root module."""
    return builder.choose("unknown", SOURCES, Kind.PATH)(builder, text)


def command_line(builder: Builder, text: str) -> str:
    name = builder.name("v")
    builder.block(f'variable "{name}"', {"type": "string"} if builder.chance(0.5) else {})
    builder.module.command_line[name] = text
    return f"var.{name}"


def command_line_over_default(builder: Builder, text: str) -> str:
    variable = builder.variable('"examples/minimal"', "string")
    builder.module.command_line[variable.removeprefix("var.")] = text
    return variable


def values_elsewhere(builder: Builder, text: str) -> str:
    """As with `-var-file=../envs/prod.tfvars`."""
    variable = command_line(builder, text)
    builder.chain.files[f"{builder.name('envs')}/prod.tfvars"] = f'{variable.removeprefix("var.")} = "{text}"\n'
    return variable


def yaml_settings(builder: Builder, text: str) -> str:
    file = builder.name("settings") + ".yaml"
    builder.write(f'audit:\n  source: "{text}"', file)
    return builder.local(f'yamldecode(file("${{path.module}}/{file}"))') + ".audit.source"


def json_settings(builder: Builder, text: str) -> str:
    file = builder.name("settings") + ".json"
    builder.write(json.dumps({"source": text}), file)
    return builder.local(f'jsondecode(file("${{path.module}}/{file}"))') + ".source"


def rare_function(builder: Builder, text: str) -> str:
    return builder.local(builder.random.choice(RARE_FUNCTIONS).replace("<text>", text))


RARE_FUNCTIONS = [
    'regex("^[^?]+", "<text>?ref=main")',
    'textdecodebase64(textencodebase64("<text>", "UTF-8"), "UTF-8")',
    'lookup(zipmap(["prod"], ["<text>"]), "prod")',
    'one(matchkeys(["<text>", "none"], ["prod", "dev"], ["prod"]))',
]

SOURCES: list[Route[Callable[[Builder, str], str]]] = [
    Route(3, command_line),
    Route(1, command_line_over_default),
    Route(2, values_elsewhere),
    Route(2, yaml_settings),
    Route(1, json_settings),
    Route(2, rare_function),
]


def converted_number(builder: Builder, number: int) -> str:
    """An expression that is written with "1.0" or "01", and gives 1."""
    spelling = builder.random.choice([f'"{number}.0"', f'"0{number}"'])
    return builder.choose("conversion", CONVERSIONS, Kind.PATH)(builder, spelling)


def number_variable(builder: Builder, spelling: str) -> str:
    return builder.variable(spelling, "number")


def optional_number(builder: Builder, spelling: str) -> str:
    return builder.variable("{}", f"object({{ version = optional(number, {spelling}) }})") + ".version"


def lookup_default(builder: Builder, spelling: str) -> str:
    """The default takes the type of the map's elements."""
    versions = builder.local("tomap({ dev = { version = 3 } })")
    return builder.local(f'lookup({versions}, "prod", {{ version = {spelling} }})') + ".version"


def number_output(builder: Builder, spelling: str) -> str:
    caller = builder.module
    name = builder.name("m")
    builder.block(f'module "{name}"', {"source": f'"./{name}"'})
    builder.module = called = Module(f"{caller.folder}{name}/", caller, [name])
    caller.children.append(called)
    builder.block('output "release"', {"type": "number", "value": spelling})
    builder.module = caller
    return called.output("release")


CONVERSIONS: list[Route[Callable[[Builder, str], str]]] = [
    Route(1, number_variable),
    Route(1, optional_number),
    Route(2, lookup_default),
    Route(2, number_output),
]
