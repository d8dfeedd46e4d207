"""A policy file whose path is computed, often beside a hash of it, or of its neighbour, by another path."""

import re

from judge.generator.builder import Builder, Route
from judge.generator.hops import travel
from judge.generator.literals import OTHER_ITEMS, policy_text
from judge.generator.readers import place, resource
from judge.generator.roots import another_root, path_from_root
from judge.generator.unknowns import converted_number, unknown_string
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

# What is hashed, and the value of `<unknown>` in it. `<root>` leads to the root module that has the policies.
UNKNOWN_STARTS = {
    "the whole path": ("filemd5(<unknown>)", "<root>/<folder>/<name>.json"),
    "all but the suffix": ('sha256(file("${<unknown>}.json"))', "<root>/<folder>/<name>"),
    "the folder": ('filesha256("${<unknown>}/<name>.json")', "<root>/<folder>"),
    "the repository": ('filemd5("${<unknown>}/<folder>/<name>.json")', "<root>"),
    "the folder of a fileset": (
        '[for f in fileset(<unknown>, "<name>*.json") : filemd5("${<unknown>}/${f}")]',
        "<root>/<folder>",
    ),
    "the repository of a fileset": (
        '[for f in fileset("${<unknown>}/<folder>", "*.json") : filemd5("${<unknown>}/<folder>/${f}")]',
        "<root>",
    ),
    "the name of a script": ('filemd5("${<unknown>}.sh")', "<root>/<folder>/deploy"),
}


def computed_policy_file(builder: Builder, items: list[str]) -> Value:
    _write_policies(builder, items, "read")
    if builder.chance(0.5):
        _hash(builder, builder.random.choice(["read", "read", "write"]))
    return _path(builder, "read")


def policy_file_with_unknown_start(builder: Builder, items: list[str]) -> Value:
    """The source does not show where the hashed path starts. Its known end may still rule the policy out."""
    _write_policies(builder, items, "read")
    builder.write("terraform apply", f"{builder.policy_folder}/deploy.sh")
    name = builder.random.choice(["read", "read", "write"])
    if builder.chance(0.8):
        builder.module = another_root(builder)
    part = builder.choose("unknown start", [Route(1, part) for part in UNKNOWN_STARTS], Kind.PATH)
    hashed, unknown = (_named(builder, text, name) for text in UNKNOWN_STARTS[part])
    reference = unknown_string(builder, unknown.replace("<root>", path_from_root(builder)))
    resource(builder, hashed.replace("<unknown>", reference))
    builder.module = builder.root
    return _plain_path(builder, "read")


def policy_file_with_converted_name(builder: Builder, items: list[str]) -> Value:
    """A hash of `v${n}.json`, where a type has turned "1.0" into 1. In the twin, it is the next version's."""
    _write_policies(builder, items, "v1")
    builder.write(policy_text(builder, OTHER_ITEMS[:2]), f"{builder.policy_folder}/v2.json")
    if builder.chance(0.5):
        builder.module = another_root(builder)
    number = converted_number(builder, builder.random.choice([1, 1, 2]))
    folder = f"${{path.module}}/{path_from_root(builder)}/{builder.policy_folder}"
    resource(builder, f'filemd5("{folder}/v${{{number}}}.json")')
    builder.module = builder.root
    return _plain_path(builder, "v1")


def _write_policies(builder: Builder, items: list[str], name: str) -> None:
    """The chain's own policy, and its neighbour `write.json`."""
    builder.write(policy_text(builder, items), f"{builder.policy_folder}/{name}.json")
    builder.write(policy_text(builder, OTHER_ITEMS[2::-1]), f"{builder.policy_folder}/write.json")


def _hash(builder: Builder, name: str) -> None:
    """The path takes hops of its own, which may end in a module."""
    module, steps_left = builder.module, builder.steps_left
    path = travel(builder, _path(builder, name))
    place(builder, builder.choose("hash", HASHES, Kind.PATH).replace("<x>", path.expression))
    builder.module, builder.steps_left = module, steps_left


def _named(builder: Builder, template: str, name: str) -> str:
    return template.replace("<folder>", builder.policy_folder).replace("<name>", name)


def _plain_path(builder: Builder, name: str) -> Value:
    return Value(f'"${{path.module}}/{builder.policy_folder}/{name}.json"', Kind.PATH)


def _path(builder: Builder, name: str) -> Value:
    text = _named(builder, builder.choose("path", PATHS, Kind.PATH), name)
    text = re.sub(r"<local:([^>]*)>", lambda found: builder.local(found[1]), text)
    return Value(re.sub(r"<variable:([^>]*)>", lambda found: builder.variable(found[1]), text), Kind.PATH)
