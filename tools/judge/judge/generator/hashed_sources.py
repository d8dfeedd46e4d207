"""A hash of the bytes of a `.tf` file, as in the trigger that redeploys an API Gateway."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass

from judge.generator.builder import Builder, Route
from judge.generator.readers import resource
from judge.generator.roots import another_root
from judge.generator.values import Kind

# `<folder>` leads to the folder of `<file>`, and `<pattern>` matches that file there.
HASHES = [
    Route(4, 'filesha1("<folder>/<file>")'),
    Route(2, 'sha1(file("<folder>/<file>"))'),
    Route(1, 'sha1(jsonencode([file("<folder>/<file>"), "v2"]))'),
    Route(1, '{ for f in ["<file>"] : f => filemd5("<folder>/${f}") }'),
    Route(3, 'sha1(join("", [for f in fileset("<folder>", "<pattern>") : filesha1("<folder>/${f}")]))'),
]


@dataclass(frozen=True)
class Source:
    # From the chain's root module.
    path: str
    pattern: str


def hash_source(builder: Builder) -> None:
    """Comes last, when the chain's files are written. The hash stands beside the target, or in a root module."""
    source = builder.choose("hashed source", SOURCES, Kind.PATH)(builder)
    if builder.chance(0.35):
        builder.module = another_root(builder)
    elif builder.chance(0.5):
        builder.module = builder.root

    folder, file = posixpath.split(source.path)
    way = posixpath.relpath(f"/{folder}", f"/{builder.module.folder}")
    if builder.module is builder.root and builder.chance(0.25):
        start = way
    else:
        start = "${path.module}" if way == "." else f"${{path.module}}/{way}"
    template = builder.choose("hash of a source", HASHES, Kind.PATH)
    resource(builder, template.replace("<folder>", start).replace("<file>", file).replace("<pattern>", source.pattern))


def own_file(builder: Builder) -> Source:
    """The one that has the chain's literal, if that is in a `.tf` file."""
    name = builder.chain.name
    sources = {path: text for path, text in builder.chain.files.items() if path.endswith(".tf")}
    with_literal = [path for path, text in sources.items() if builder.first_items[0] in text]
    path = builder.random.choice(with_literal or list(sources) or [neighbour(builder).path])
    # Many chains share the root module's folder when Terraform evaluates them.
    return Source(path, "*.tf" if "/" in path else f"{{{name},{name}_*}}.tf")


def neighbour(builder: Builder) -> Source:
    name = builder.name("routes")
    builder.chain.files[f"{name}.tf"] = f'locals {{\n  {name} = ["POST /orders", "GET /orders"]\n}}\n'
    return Source(f"{name}.tf", f"{builder.chain.name}_routes*.tf")


def file_of_another_module(builder: Builder) -> Source:
    path = f"{builder.name('api')}/routes.tf"
    builder.chain.files[path] = 'locals {\n  routes = ["POST /orders", "GET /orders"]\n}\n'
    return Source(path, "*.tf")


SOURCES: list[Route[Callable[[Builder], Source]]] = [
    Route(4, own_file),
    Route(2, neighbour),
    Route(1, file_of_another_module),
]
