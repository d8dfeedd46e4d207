"""A policy file whose path is computed, often beside a hash of it, or of its neighbour, by another path."""

import re

from judge.generator.builder import Builder, Route
from judge.generator.hops import travel
from judge.generator.literals import OTHER_ITEMS, policy_text
from judge.generator.readers import place
from judge.generator.values import Kind, Value

# `<name>` is the file's name without `.json`. `<local:X>` and `<variable:X>` are references to the expression X.
PATHS = [
    Route(5, '"${path.module}/<folder>/<name>.json"'),
    Route(2, '"${path.root}/<folder>/<name>.json"'),
    Route(2, '"<folder>/<name>.json"'),
    Route(1, '"./<folder>/../<folder>//<name>.json"'),
    Route(3, '"${<local:"${path.module}/<folder>">}/<name>.json"'),
    Route(3, '"${path.module}/<folder>/${<local:"<name>">}.json"'),
    Route(2, '"${path.module}/${<variable:"<folder>/<name>.json">}"'),
    Route(1, '<variable:"<folder>/<name>.json">'),
    Route(2, 'format("%s/%s/%s.json", path.module, "<folder>", <local:"<name>">)'),
    Route(2, 'join("/", [path.module, "<folder>", "<name>.json"])'),
    Route(1, '"${path.module}/<folder>/${lower(upper("<name>"))}.json"'),
    Route(1, 'replace("${path.module}/<folder>/<name>.txt", ".txt", ".json")'),
    Route(1, 'trimsuffix("${path.module}/<folder>/<name>.json.bak", ".bak")'),
    Route(1, '"${dirname("${path.module}/<folder>/unused")}/<name>.json"'),
    Route(1, '"${path.module}/${one(fileset(path.module, "<folder>/<name>.*"))}"'),
    Route(1, '"${path.module}/<folder>/${terraform.workspace == "default" ? "<name>" : "absent"}.json"'),
    Route(1, '"${path.module}/<folder>/%{ if <variable:true> }<name>%{ else }absent%{ endif }.json"'),
    Route(1, 'base64decode(base64encode("<folder>/<name>.json"))'),
]

# `<x>` is a path.
HASHES = [
    Route(6, "filemd5(<x>)"),
    Route(2, "sha256(file(<x>))"),
    Route(1, "filebase64sha256(abspath(<x>))"),
    Route(1, 'filesha1("${path.cwd}/${<x>}")'),
    Route(1, "md5(templatefile(<x>, {}))"),
    Route(1, "[for p in [<x>] : filemd5(p)]"),
    Route(1, '[for f in fileset(dirname(<x>), "*") : filemd5("${dirname(<x>)}/${f}")]'),
    Route(1, 'filemd5(replace(<x>, "write", "read"))'),
]


def computed_policy_file(builder: Builder, items: list[str]) -> Value:
    builder.write(policy_text(builder, items), f"{builder.policy_folder}/read.json")
    builder.write(policy_text(builder, OTHER_ITEMS[2::-1]), f"{builder.policy_folder}/write.json")
    if builder.chance(0.5):
        _hash(builder, builder.random.choice(["read", "read", "write"]))
    return _path(builder, "read")


def _hash(builder: Builder, name: str) -> None:
    """The path takes hops of its own, which may end in a module."""
    module, steps_left = builder.module, builder.steps_left
    path = travel(builder, _path(builder, name))
    place(builder, builder.choose("hash", HASHES, Kind.PATH).replace("<x>", path.expression))
    builder.module, builder.steps_left = module, steps_left


def _path(builder: Builder, name: str) -> Value:
    text = builder.choose("path", PATHS, Kind.PATH).replace("<folder>", builder.policy_folder).replace("<name>", name)
    text = re.sub(r"<local:([^>]*)>", lambda found: builder.local(found[1]), text)
    return Value(re.sub(r"<variable:([^>]*)>", lambda found: builder.variable(found[1]), text), Kind.PATH)
