"""Where a chain's literal is written, and how a list grows into a statement, a document and JSON."""

import json
from collections.abc import Callable

from judge.chain import Job, Json
from judge.generator.builder import Builder, Route, for_align, for_formatter
from judge.generator.inputs import automatic_values, terragrunt_inputs, typed_default
from judge.generator.literals import (
    OTHER_ITEMS,
    OWN_ITEMS,
    document,
    fill,
    hcl,
    mixed,
    policy_text,
    some,
    statement,
    tuple_of,
)
from judge.generator.other_users import default_and_variable_file, list_for_each_workspace, shared_file, shared_module
from judge.generator.policy_files import (
    computed_policy_file,
    policy_file_with_converted_name,
    policy_file_with_unknown_start,
)
from judge.generator.readers import add_reader
from judge.generator.typed_outputs import typed_output
from judge.generator.values import DOCUMENT, MIXED, PATH, STATEMENT, STATEMENTS, STRINGS, Kind, Value


def start(builder: Builder) -> Value:
    random = builder.random
    if builder.chain.job is Job.ALIGN:
        items = random.sample(OWN_ITEMS, random.randint(2, 5))
        order = items
        while order == items:
            order = sorted(items) if builder.chance(0.2) else random.sample(items, len(items))
        builder.chain.api_order = order
    else:
        # A list of one may lose its brackets, but most rewrites are about order.
        items = random.sample(OWN_ITEMS, random.choices([1, 2, 3], [1, 3, 3])[0])
        if items == sorted(items):
            items.reverse()
    builder.first_items = items
    return builder.choose("origin", ORIGINS, Kind.STRINGS)(builder, items)


def inline(builder: Builder, items: list[str]) -> Value:
    return Value(hcl(items), Kind.STRINGS)


def several_lines(builder: Builder, items: list[str]) -> Value:
    lines = [f"    {hcl(item)},{builder.random.choice(['', '', ' # why'])}\n" for item in items]
    return Value(builder.local("[\n" + "".join(lines) + "  ]"), Kind.STRINGS)


def computed_items(builder: Builder, items: list[str]) -> Value:
    def spell(item: str) -> str:
        template = builder.random.choice(["{}", "{}", '"${{{}}}"', '"${{{}}}/*"', "trimspace({})"])
        return hcl(item) if builder.chance(0.4) else template.format(builder.local(hcl(item)))

    return Value(tuple_of([spell(item) for item in items]), Kind.STRINGS)


def odd_items(builder: Builder, items: list[str]) -> Value:
    """Repeats, blanks, other types, and two spellings of one string."""
    extra: list[list[Json]] = [[items[0]], [""], [None], [True], [10, 9], ["caf\u00e9", "cafe\u0301", "cafz"]]
    together = [*items, *builder.random.choice(extra)]
    builder.random.shuffle(together)
    return Value(json.dumps(together, ensure_ascii=False), Kind.STRINGS)


def repeated_item(builder: Builder, items: list[str]) -> Value:
    """A set of `aws_iam_policy_document` may lose the repeat, unless something counts it."""
    together = [*items, builder.random.choice(items)]
    builder.random.shuffle(together)
    builder.final_share = 0.9
    value = Value(builder.local(hcl(together)), Kind.STRINGS)
    if builder.chance(0.5):
        add_reader(builder, value)
    return value


def mixed_list(builder: Builder, items: list[str]) -> Value:
    return Value(mixed(builder, items if len(items) >= 3 else OWN_ITEMS), Kind.MIXED)


def variable_default(builder: Builder, items: list[str]) -> Value:
    type_ = builder.random.choice(["", "any", "list(string)", "set(string)"])
    return Value(builder.variable(hcl(items), type_), Kind.STRINGS)


def variable_file(builder: Builder, items: list[str]) -> Value:
    variable = builder.variable(hcl(builder.random.choice([items, OTHER_ITEMS[:2]])), "list(string)")
    name = variable.removeprefix("var.")
    if builder.chance(0.5):
        builder.write(f"{name} = {hcl(items)}", f"{name}.auto.tfvars")
    else:
        builder.write_json({name: items}, ".auto.tfvars.json")
    return Value(variable, Kind.STRINGS)


def overridden_default(builder: Builder, items: list[str]) -> Value:
    variable = builder.variable(hcl(items))
    name = variable.removeprefix("var.")
    if builder.chance(0.5):
        builder.block(f'variable "{name}"', {"default": hcl(items)}, f"{name}_override.tf")
    else:
        builder.write_json({"variable": {name: {"default": items}}}, "_override.tf.json")
    return Value(variable, Kind.STRINGS)


def json_syntax(builder: Builder, items: list[str]) -> Value:
    name = builder.name("l")
    builder.write_json({"locals": {name: items}})
    return Value(f"local.{name}", Kind.STRINGS)


def named_statements(builder: Builder, items: list[str]) -> Value:
    statements = [statement(builder, some(builder, OTHER_ITEMS), sid=item) for item in items]
    return Value(hcl(statements), Kind.STATEMENTS)


def policy_heredoc(builder: Builder, items: list[str]) -> Value:
    return Value(_heredoc(builder, policy_text(builder, items)), Kind.TEXT)


def policy_string(builder: Builder, items: list[str]) -> Value:
    return Value(json.dumps(json.dumps(document([statement(builder, items)]))), Kind.TEXT)


def policy_file(builder: Builder, items: list[str]) -> Value:
    return Value(f"file({_file(builder, policy_text(builder, items), '.json')})", Kind.TEXT)


ORIGINS: list[Route[Callable[[Builder, list[str]], Value]]] = [
    Route(12, inline),
    Route(2, several_lines),
    Route(2, computed_items),
    Route(1.5, odd_items),
    Route(3, mixed_list),
    Route(0.7, variable_default),
    Route(0.4, variable_file),
    Route(0.3, overridden_default),
    Route(0.3, json_syntax),
    Route(1, named_statements),
    Route(1, policy_heredoc),
    Route(0.4, policy_string),
    Route(0.7, policy_file),
]
ORIGINS += for_align(
    Route(2, shared_module),
    Route(1.5, shared_file),
    Route(1, default_and_variable_file),
    Route(3, list_for_each_workspace),
)
ORIGINS += for_formatter(
    Route(4, repeated_item),
    Route(2.5, typed_default),
    Route(3, automatic_values),
    Route(4, terragrunt_inputs),
    Route(7, computed_policy_file),
    Route(4, policy_file_with_unknown_start),
    Route(1.5, policy_file_with_converted_name),
    Route(2.5, typed_output),
)


def widen(builder: Builder, value: Value) -> Value:
    """Puts the value into the next larger part of a policy."""
    return builder.choose("widening", WIDENINGS, value.kind)(builder, value)


def flattened(builder: Builder, value: Value) -> Value:
    return Value(f"flatten({value.expression})", Kind.STRINGS)


def into_statement(builder: Builder, value: Value) -> Value:
    return Value(hcl(statement(builder, f"<{value.expression}>")), Kind.STATEMENT)


def statement_for_each_item(builder: Builder, value: Value) -> Value:
    return Value(f"[for item in {value.expression} : {hcl(statement(builder, ['<item>']))}]", Kind.STATEMENTS)


def into_heredoc(builder: Builder, value: Value) -> Value:
    text = policy_text(builder, "@").replace('"@"', f"${{jsonencode({value.expression})}}")
    return Value(_heredoc(builder, text), Kind.TEXT)


def into_template_file(builder: Builder, value: Value) -> Value:
    path = _file(builder, policy_text(builder, "@").replace('"@"', "${jsonencode(items)}"), ".json.tftpl")
    return Value(f"templatefile({path}, {{ items = {value.expression} }})", Kind.TEXT)


def into_statements(builder: Builder, value: Value) -> Value:
    return Value(fill(builder, builder.random.choice(["[<x>]", "[<x>]", "[<x>, <other>]"]), value), Kind.STATEMENTS)


def into_document(builder: Builder, value: Value) -> Value:
    return Value(hcl(document(f"<{value.expression}>")), Kind.DOCUMENT)


def opened(builder: Builder, value: Value) -> Value:
    template = builder.random.choice(["file(<x>)", "file(<x>)", "templatefile(<x>, {})", "file(abspath(<x>))"])
    return Value(fill(builder, template, value), Kind.TEXT)


def encoded(builder: Builder, value: Value) -> Value:
    return Value(f"jsonencode({value.expression})", Kind.TEXT)


WIDENINGS: list[Route[Callable[[Builder, Value], Value]]] = [
    Route(1, flattened, MIXED),
    Route(20, into_statement, STRINGS),
    Route(1, statement_for_each_item, STRINGS),
    Route(1, into_heredoc, STRINGS),
    Route(0.5, into_template_file, STRINGS),
    Route(1, into_statements, STATEMENT),
    Route(1, into_document, STATEMENTS),
    Route(1, encoded, DOCUMENT),
    Route(1, opened, PATH),
]


def _heredoc(builder: Builder, text: str) -> str:
    return builder.local(f"{builder.random.choice(['<<', '<<-'])}EOT\n{text}\nEOT")


def _file(builder: Builder, text: str, suffix: str) -> str:
    name = builder.name("policy") + suffix
    builder.write(text, name)
    return f'"${{path.module}}/{name}"'
