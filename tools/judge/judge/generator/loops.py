"""What `for_each`, `count`, `dynamic` and `for` go over, and how the value is read inside."""

from dataclasses import dataclass
from enum import Enum, auto

from judge.generator.builder import Builder, Route
from judge.generator.literals import fill
from judge.generator.values import LIST, MAP, PATH, STRINGS, Value


class Repetition(Enum):
    # Or a module: it takes `count`, and `for_each` with a map or a set of strings.
    RESOURCE = auto()
    # It takes `for_each` with any collection.
    DYNAMIC_BLOCK = auto()


@dataclass(frozen=True)
class Loop:
    collection: str
    # The iterator is written as `each`, also for a `dynamic` block.
    element: str
    argument: str = "for_each"

    def __str__(self) -> str:
        return f"{self.argument} = {self.collection}, {self.element}"


def over_holder(builder: Builder, holder: Value, repetition: Repetition) -> Loop:
    """`holder` is a reference to a list or a map, and the loop gives its elements."""
    own = COUNTS_OF_HOLDER if repetition is Repetition.RESOURCE else BLOCKS_OF_HOLDER
    return _filled(builder, builder.choose("loop", KEYS_OF_HOLDER + own, holder.kind), holder)


def over_itself(builder: Builder, value: Value, repetition: Repetition) -> Loop:
    """`value` is a reference, and the loop gives it or another of its kind."""
    own = COUNTS_OF_VALUE if repetition is Repetition.RESOURCE else BLOCKS_OF_VALUE
    return _filled(builder, builder.choose("loop", KEYS_OF_VALUE + own, value.kind), value)


def _filled(builder: Builder, loop: Loop, value: Value) -> Loop:
    def filled(template: str) -> str:
        return fill(builder, template, value).replace("<folder>", builder.policy_folder)

    return Loop(filled(loop.collection), filled(loop.element), loop.argument)


KEYS_OF_HOLDER = [
    Route(8, Loop("<x>", "each.value"), MAP),
    Route(2, Loop("<x>", "<x>[each.key]"), MAP),
    Route(2, Loop("toset(keys(<x>))", "<x>[each.value]"), MAP),
    Route(2, Loop("<true> ? <x> : {}", "each.value"), MAP),
    Route(4, Loop("{ for k, v in <x> : k => v if <true> && v != null }", "each.value")),
    Route(2, Loop('{ for k, v in <x> : "${k}!" => { inner = v } }', "each.value.inner")),
    Route(2, Loop("{ for v in <x> : try(v.name, 1) => v... }", "each.value[0]")),
    # The value becomes a key.
    Route(1, Loop("{ for v in <x> : md5(jsonencode(v)) => v }", "each.value")),
    Route(1, Loop("toset([for v in <x> : jsonencode(v)])", "jsondecode(each.value)")),
]
COUNTS_OF_HOLDER = [
    Route(5, Loop("length(<x>)", "<x>[count.index]", "count"), LIST),
    Route(2, Loop("<true> ? length(<x>) : 0", "element(<x>, count.index)", "count"), LIST),
    Route(2, Loop("length(<x>)", "values(<x>)[count.index]", "count"), MAP),
    Route(1, Loop("length(keys(<x>))", "<x>[keys(<x>)[count.index]]", "count"), MAP),
]
BLOCKS_OF_HOLDER = [
    Route(8, Loop("<x>", "each.value"), LIST),
    Route(3, Loop("<x> != null ? <x> : []", "each.value"), LIST),
    Route(1, Loop("<x>", "<x>[each.key]"), LIST),
    Route(2, Loop("toset(<x>)", "each.value"), LIST),
    Route(2, Loop("values(<x>)", "each.value"), MAP),
]

KEYS_OF_VALUE = [
    Route(2, Loop("<true> && <x> != null ? { k = <x> } : {}", "each.value")),
    Route(2, Loop("{ k = <x> }", "each.value")),
    Route(2, Loop("toset(<x>)", "[each.value]"), STRINGS),
    Route(1, Loop("toset(<x>)", "<x>"), STRINGS),
    Route(1, Loop("{ for v in <x> : v => v... }", "each.value"), STRINGS),
    Route(1, Loop("{ for v in <x> : v => v... }", "<x>"), STRINGS),
    Route(1, Loop("{ for i, v in <x> : i => v }", "[each.value]"), STRINGS),
    Route(1, Loop("{ for i, v in <x> : v => i... }", "concat(<x>, [tostring(each.value[0])])"), STRINGS),
    Route(2, Loop("toset([<x>])", "each.key"), PATH),
    Route(3, Loop('fileset(dirname(<x>), "*.json")', '"${dirname(<x>)}/${each.value}"'), PATH),
    Route(5, Loop('fileset("${path.root}/<folder>", "*.json")', '"${path.root}/<folder>/${each.value}"'), PATH),
    Route(3, Loop('fileset(path.root, "<folder>/{read,write}.*")', '"${path.root}/${each.key}"'), PATH),
    Route(2, Loop('{ for f in fileset(path.root, "<folder>/**") : basename(f) => f }', "each.value"), PATH),
    Route(2, Loop('toset(["read", "write"])', '"${path.root}/<folder>/${each.key}.json"'), PATH),
]
COUNTS_OF_VALUE = [
    Route(2, Loop("<true> && <x> != null ? 1 : 0", "<x>", "count")),
    Route(1, Loop("length(<x>) > 0 ? 1 : 0", "<x>", "count")),
    Route(1, Loop("length(<x>)", "<x>", "count"), STRINGS),
    Route(2, Loop("length(<x>)", "[<x>[count.index]]", "count"), STRINGS),
]
BLOCKS_OF_VALUE = [
    Route(2, Loop("length(<x>) > 0 ? [1] : []", "<x>")),
    Route(2, Loop("<x> != null ? [<x>] : []", "each.value")),
    Route(2, Loop("<x>", "[each.value]"), STRINGS),
    Route(1, Loop("<x>", "<x>"), STRINGS),
]

# `<x>` is a list or a map, and `<v>` is the value within its element `e`.
FOR_EXPRESSIONS = [
    Route(5, "[for e in <x> : <v>][0]"),
    Route(2, "[for k, e in <x> : <v> if k != 1 && e != null][0]"),
    Route(2, "values({ for k, e in <x> : k => <v> })[0]"),
    Route(1, "values({ for e in <x> : 1 => <v>... })[0][0]"),
    Route(1, "[for e in <x> : [for e in [e] : <v>][0]][0]"),
    Route(1, "[for k, unused in <x> : [for e in [<x>[k]] : <v>][0]][0]"),
    Route(1, "[for e in <x> : { inner = <v> }][0].inner"),
    # Which element comes first depends on the order within it.
    Route(1, "values({ for e in <x> : md5(jsonencode(e)) => <v>... })[0][0]"),
    Route(1, "[for e in toset(<x>) : <v>][0]", LIST),
    Route(1, '[for e in concat(<x>, <other>) : <v> if !can(regex("^[0-3]", md5(jsonencode(e))))][0]', LIST),
]
