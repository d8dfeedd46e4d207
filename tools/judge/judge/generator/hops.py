"""The steps that a value takes on its way, each of which gives a value of the same kind."""

import re
from collections.abc import Callable

from judge.generator.builder import Builder, Route, for_formatter, interpolated
from judge.generator.literals import as_record, fill, other, out_of_record, type_of
from judge.generator.loops import FOR_EXPRESSIONS, Loop, Repetition, over_holder, over_itself
from judge.generator.modules import into_instances, into_module, out_of_modules
from judge.generator.readers import add_reader
from judge.generator.values import (
    LISTS,
    MAP,
    OBJECTS,
    STATEMENT,
    STATEMENTS,
    STRINGS,
    TEXT,
    Kind,
    Value,
)

# A function, or a template as `fill` takes it.
Hop = Callable[[Builder, Value], Value] | str

# How a key is written in a map, and how it is asked for.
KEYS = [
    ("k", '"k"'),
    ('"k"', '"k"'),
    ('("k")', '"k"'),
    ('"${"k"}"', '"k"'),
    # These look like parts of a policy.
    ("Action", '"Action"'),
    ("Statement", '"Statement"'),
    ("AWS", '"AWS"'),
    ("Read", '"Read"'),
    ("PROD", '"PROD"'),
    ('"aws:SourceArn"', '"aws:SourceArn"'),
    ('"a.b c"', '"a.b c"'),
    ('""', '""'),
    ("1", '"1"'),
    ('"1"', "1"),
    ("1.0", '"1"'),
    ("true", '"true"'),
    ('"\\u006b"', '"k"'),
    ('"caf\u00e9"', '"cafe\u0301"'),
    ('"cafe\u0301"', '"caf\\u00e9"'),
]


def travel(builder: Builder, value: Value) -> Value:
    while builder.steps_left > 0 and builder.chance(0.55):
        builder.steps_left -= 1
        hop = builder.choose("hop", HOPS, value.kind)
        value = value.written(fill(builder, hop, value)) if isinstance(hop, str) else hop(builder, value)
        if builder.chance(0.25):
            value = local(builder, value)
    return value


def local(builder: Builder, value: Value) -> Value:
    return value.written(builder.local(value.expression))


def shared_local(builder: Builder, value: Value) -> Value:
    value = local(builder, value)
    add_reader(builder, value)
    return value


def json_local(builder: Builder, value: Value) -> Value:
    name = builder.name("l")
    builder.write_json({"locals": {name: interpolated(value.expression)}})
    return value.written(f"local.{name}")


def overridden_local(builder: Builder, value: Value) -> Value:
    reference = builder.local(value.expression if builder.chance(0.5) else other(builder, value))
    name = reference.removeprefix("local.")
    if builder.chance(0.5):
        builder.block("locals", {name: value.expression}, f"{name}_override.tf")
    else:
        builder.write_json({"locals": {name: interpolated(value.expression)}}, "_override.tf.json")
    return value.written(reference)


def typed_variable(builder: Builder, value: Value) -> Value:
    """Only a constant can be a default; anything else gets its type from a module's variable."""
    if re.search(r"\(|\$\{|\b(local|var|module|data|terraform_data)\.", value.expression):
        return through_module(builder, value)
    return value.written(builder.variable(value.expression, type_of(builder, value)))


def concatenated_from_map(builder: Builder, value: Value) -> Value:
    """The usual way to keep lists by environment or by level of access."""
    lists = builder.local(f"{{ Read = {value.expression}, Write = {other(builder, value)} }}")
    joined = f"concat({lists}.Read, {lists}.Write)"
    return value.written(joined if builder.chance(0.5) else f"try({joined}, {other(builder, value)})")


def in_map(builder: Builder, value: Value) -> Value:
    written, asked = builder.random.choice(KEYS)
    members = [f"{written} = {value.expression}"]
    if builder.chance(0.7):
        members.insert(
            builder.random.randint(0, 1), f"{builder.random.choice(['zz', 'Write'])} = {other(builder, value)}"
        )
    carrier = travel(builder, Value("{ " + ", ".join(members) + " }", Kind.MAP, value, asked))
    if builder.chance(0.6):
        carrier = local(builder, carrier)
    template = builder.choose("out of a map", OUT_OF_MAP, value.kind)
    if "<variable>" in template:
        template = template.replace("<variable>", builder.variable(asked))
    return value.written(fill(builder, template.replace("<key>", asked), value).replace("<map>", carrier.expression))


OUT_OF_MAP = [
    Route(4, "<map>[<key>]"),
    Route(2, "<map>[<variable>]"),
    Route(1, "lookup(<map>, <key>)"),
    Route(2, "lookup(<map>, <key>, <other>)"),
    Route(1, "lookup(<map>, <variable>, null)"),
    Route(1, "try(<map>[<key>], <other>)"),
    Route(1, "values(<map>)[0]"),
    Route(0.5, "[for k, v in <map> : v][0]"),
    Route(1, "flatten(values(<map>))", LISTS),
    Route(1, "concat(values(<map>)...)", LISTS),
]


def in_list(builder: Builder, value: Value) -> Value:
    index = builder.random.randint(0, 1)
    items = [other(builder, value)]
    items.insert(index, value.expression)
    carrier = travel(builder, Value("[" + ", ".join(items) + "]", Kind.LIST, value, str(index)))
    template = builder.choose("out of a list", OUT_OF_LIST, value.kind).replace("<index>", str(index))
    return value.written(fill(builder, template, carrier))


OUT_OF_LIST = [
    Route(3, "<x>[<index>]"),
    Route(1, "element(<x>, <index>)"),
    Route(1, "coalesce(<x>...)"),
    Route(3, "flatten(<x>)", LISTS),
    Route(2, "concat(<x>...)", LISTS),
    Route(1, "setunion(<x>...)", LISTS),
    Route(2, "merge(<x>...)", OBJECTS),
]


def decoded(builder: Builder, value: Value) -> Value:
    document = travel(builder, Value(f"jsondecode({value.expression})", Kind.DOCUMENT))
    return value.written(f"jsonencode({document.expression})")


def through_resource(builder: Builder, value: Value) -> Value:
    name = builder.name("between")
    builder.block(f'resource "terraform_data" "{name}"', {"input": value.expression})
    return value.written(f"terraform_data.{name}.input")


def into_repeated_module(builder: Builder, value: Value) -> Value:
    return into_instances(builder, *loop_over(builder, value, Repetition.RESOURCE))


def through_module(builder: Builder, value: Value) -> Value:
    caller = builder.module
    return out_of_modules(builder, travel(builder, into_module(builder, value)), caller)


def through_repeated_module(builder: Builder, value: Value) -> Value:
    caller = builder.module
    return out_of_modules(builder, travel(builder, into_repeated_module(builder, value)), caller)


def in_record(builder: Builder, value: Value) -> Value:
    carrier = travel(builder, as_record(builder, value))
    return value.written(out_of_record(builder, carrier.expression))


def held(builder: Builder, value: Value) -> Value:
    """A reference to a list or a map that has the value, or a record of it, as its first element."""
    if builder.chance(0.6):
        value = as_record(builder, value)
    second = other(builder, value) if builder.chance(0.7) else ""
    if builder.chance(0.5):
        holder = Value(f"[{value.expression}{second and f', {second}'}]", Kind.LIST, value, "0")
    else:
        holder = Value(f"{{ k = {value.expression}{second and f', zz = {second}'} }}", Kind.MAP, value, '"k"')
    if builder.chance(0.3):
        holder = into_module(builder, holder)
    return local(builder, travel(builder, holder))


def loop_over(builder: Builder, value: Value, repetition: Repetition) -> tuple[Loop, Value]:
    """A loop, and what stands for the value inside it."""
    if builder.chance(0.6 if value.kind is Kind.PATH else 0.3):
        loop = over_itself(builder, local(builder, value), repetition)
        return loop, value.written(loop.element)
    holder = held(builder, value)
    loop = over_holder(builder, holder, repetition)
    return loop, value.written(_out_of_element(builder, holder, value, loop.element))


def through_for(builder: Builder, value: Value) -> Value:
    holder = held(builder, value)
    template = builder.choose("for", FOR_EXPRESSIONS, holder.kind)
    return value.written(fill(builder, template, holder).replace("<v>", _out_of_element(builder, holder, value, "e")))


def _out_of_element(builder: Builder, holder: Value, value: Value, element: str) -> str:
    return element if holder.carried is value else out_of_record(builder, element)


def guarded(builder: Builder, value: Value) -> Value:
    template = builder.choose("guard", GUARDS, value.kind)
    return value.written(fill(builder, template, local(builder, value)))


GUARDS = [
    Route(2, "(<true> && <x> != null ? <x> : null)"),
    Route(2, '(<x> != null && <x> != "" && <true> ? <x> : <other>)'),
    Route(1, "(<x> == null || <false> ? null : <x>)"),
    Route(2, "(<x> != null && length(<x>) > 0 ? <x> : null)"),
    Route(1, "(<true> && length(<x>) > 2 ? <x> : <other>)", STRINGS),
    Route(1, '(<x> != null && <x>[0] != "s3:Put" ? <x> : <other>)', STRINGS),
]


def through_template_data(builder: Builder, value: Value) -> Value:
    name = builder.name("template")
    opening, rendered = f'data "template_file" "{name}" {{\n  template =', f"data.template_file.{name}.rendered"
    builder.write(f"{opening} {value.expression}\n}}")
    builder.chain.stand_ins[opening] = f'resource "terraform_data" "{name}" {{\n  input ='
    builder.chain.stand_ins[rendered] = f"terraform_data.{name}.input"
    return value.written(rendered)


# Lists whose items are not asked for by position later.
FREE_LISTS = LISTS - {Kind.LIST}

HOPS: list[Route[Hop]] = [
    Route(6, local),
    Route(16, shared_local),
    Route(0.5, json_local),
    Route(0.7, overridden_local),
    Route(1.5, typed_variable),
    Route(9, in_map),
    Route(4, concatenated_from_map, FREE_LISTS),
    Route(3, in_list),
    Route(0.4, through_resource),
    Route(1, into_module),
    Route(1.5, through_module),
    Route(1, "(<x>)"),
    Route(1, '"${<x>}"'),
    Route(4, "(<true> ? <x> : <other>)"),
    Route(3, "(<false> ? <other> : <x>)"),
    Route(1, "(<false> ? <x> : <other>)"),
    Route(1, "(<true> ? <x> : null)"),
    Route(1, "try(<x>, <other>)"),
    Route(0.5, "try({}.missing, <x>)"),
    Route(1, "coalesce(<x>, <other>)"),
    Route(0.5, "coalesce(null, <x>)"),
    Route(0.7, "sensitive(<x>)"),
    Route(0.5, "nonsensitive(sensitive(<x>))"),
    Route(1, "jsondecode(jsonencode(<x>))"),
    Route(0.2, "yamldecode(yamlencode(<x>))"),
    Route(0.7, "one([<x>])"),
    Route(0.5, "one([{ k = <x> }][*].k)"),
    Route(0.5, "[{ k = <x> }].*.k[0]"),
    Route(0.5, "{ k = <x> }.k"),
    Route(0.7, 'lookup({}, "k", <x>)'),
    Route(0.7, 'lookup(tomap({ k = <other> }), "missing", <x>)'),
    Route(0.7, "one([for n in [1] : <x>])"),
    Route(0.3, '{ for n in ["k"] : n => <x> }["k"]'),
    Route(0.2, 'zipmap(["k"], [<x>]).k'),
    # Lists.
    Route(1, "concat(<x>)", LISTS),
    Route(3, "concat(<x>, <other>)", LISTS),
    Route(2, "concat(<other>, <x>)", FREE_LISTS),
    Route(2, "try(concat(<x>, <other>), <other>)", LISTS),
    Route(1, "(<true> ? <x> : [])", LISTS),
    Route(1, "coalescelist(<x>, <other>)", LISTS),
    Route(0.5, "coalescelist([], <x>)", LISTS),
    Route(2, "tolist(<x>)", LISTS - {Kind.MIXED}),
    Route(1, "concat(tolist(<x>), tolist(<other>))", LISTS - {Kind.MIXED}),
    Route(1.5, "flatten([<x>, <other>])", FREE_LISTS),
    Route(1, "flatten([for n in [1, 2] : <x>])", FREE_LISTS),
    Route(1, "(<x>[*])", LISTS),
    Route(1, "[for v in <x> : v]", LISTS),
    Route(0.4, "[for i, v in <x> : v if i < 2]", LISTS),
    Route(0.3, "reverse(<x>)", LISTS),
    Route(0.3, "slice(<x>, 0, 1)", FREE_LISTS),
    Route(0.2, "chunklist(<x>, 2)[0]", STRINGS | STATEMENTS),
    Route(1.5, "distinct(<x>)", STRINGS | STATEMENTS),
    Route(1, "distinct(concat(<x>, <other>))", STRINGS | STATEMENTS),
    Route(1, "toset(<x>)", STRINGS | STATEMENTS),
    Route(3, "toset(concat(<x>, <other>))", STATEMENTS),
    Route(1, "tolist(toset(<x>))", STRINGS | STATEMENTS),
    Route(1, "setunion(<x>, <other>)", STRINGS | STATEMENTS),
    Route(2, "compact(<x>)", STRINGS),
    Route(0.7, "sort(<x>)", STRINGS),
    Route(0.3, "setsubtract(<x>, <other>)", STRINGS),
    Route(0.5, 'formatlist("%s/*", <x>)', STRINGS),
    Route(0.5, '[for v in <x> : "${v}/*"]', STRINGS),
    Route(0.3, '[for i, v in <x> : "${v}/${i}"]', STRINGS),
    Route(0.3, '[for v in <x> : v if v != "s3:Get"]', STRINGS),
    Route(0.3, 'split(",", join(",", <x>))', STRINGS),
    Route(0.2, 'compact(split(",", "%{ for v in <x> }${v},%{ endfor }"))', STRINGS),
    Route(0.3, "keys({ for v in <x> : v => 1... })", STRINGS),
    Route(0.3, "values({ for i, v in <x> : i => v })", LISTS),
    Route(0.5, '[for s in <x> : merge(s, { Effect = "Deny" })]', STATEMENTS),
    # Objects.
    Route(2, "merge(<x>, {})", OBJECTS),
    Route(2, "merge(<other>, <x>)", OBJECTS),
    Route(0.5, "merge(<x>, <other>)", OBJECTS),
    Route(1, "merge(<x>, <true> ? {} : null)", OBJECTS),
    Route(0.7, "{ for k, v in <x> : k => v }", OBJECTS),
    Route(2, 'merge(<x>, { Sid = "One" })', STATEMENT),
    Route(1, "merge(<x>, { Condition = { Bool = { secure = [true] } } })", STATEMENT),
    Route(8, "tomap(<x>)", MAP),
    Route(2, "merge(tomap(<x>), tomap({ yy = null }))", MAP),
    # JSON.
    Route(3, decoded, TEXT),
    Route(1, "trimspace(<x>)", TEXT),
    Route(1, "chomp(<x>)", TEXT),
    Route(1, "tostring(<x>)", TEXT),
    Route(1, 'join("", [<x>])', TEXT),
    Route(0.3, '" ${<x>}"', TEXT),
    Route(0.3, 'format("%s", <x>)', TEXT),
    Route(0.3, 'replace(<x>, "[\\"s3:", "[\\"s4:")', TEXT),
    Route(0.2, "base64decode(base64encode(<x>))", TEXT),
]
HOPS += for_formatter(
    Route[Hop](8, into_module),
    Route[Hop](8, through_module),
    Route[Hop](4, into_repeated_module),
    Route[Hop](4, through_repeated_module),
    Route[Hop](5, in_record),
    Route[Hop](8, through_for),
    Route[Hop](5, guarded),
    Route[Hop](3, through_template_data, TEXT),
    Route[Hop](3, 'formatlist("%s/*", <x>)', STRINGS),
    Route[Hop](1, 'formatlist("%s/%s", "${<true>}", <x>)', STRINGS),
    Route[Hop](0.5, 'formatlist("%s/%s", <x>, ["a", "b"])', STRINGS),
    Route[Hop](3, '[for v in <x> : "${v}/*" if v != "s3:Get"]', STRINGS),
    Route[Hop](1, "[for v in <x> : substr(v, 0, 2)]", STRINGS),
    Route[Hop](1, 'flatten([for v in <x> : [v, "${v}/*"]])', STRINGS),
    Route[Hop](1, "[for v in toset(<x>) : v]", STRINGS | STATEMENTS),
    Route[Hop](0.5, "values({ for v in <x> : v => upper(v)... })[0]", STRINGS),
    Route[Hop](0.5, "values({ for v in <x> : 1 => v... })[0]", STRINGS),
)
