"""Literals for `align` that another root module or another workspace uses too, and twins that none does."""

import json

from judge.chain import Workspace
from judge.generator.builder import Builder, Module
from judge.generator.literals import hcl
from judge.generator.readers import resource
from judge.generator.roots import another_root
from judge.generator.values import Kind, Value

SHARED_SHARE = 0.6


def shared_module(builder: Builder, items: list[str]) -> Value:
    """The output of a local module, which a second root module may call too."""
    name = builder.name("shared")
    builder.write(f'output "items" {{\n  value = {hcl(items)}\n}}', f"{name}/main.tf")

    def call(source: str) -> str:
        builder.block(f'module "{name}"', {"source": f'"{source}"'})
        builder.module.children.append(Module(f"{name}/", builder.module, [name]))
        return f"module.{name}.items"

    if builder.chance(SHARED_SHARE):
        builder.module = another_root(builder)
        resource(builder, call(f"../{name}"))
        builder.module = builder.root
    return Value(call(f"./{name}"), Kind.STRINGS)


def shared_file(builder: Builder, items: list[str]) -> Value:
    """A JSON file, which a second root module may read too."""
    name = builder.name("items") + ".json"
    builder.write(json.dumps(items), name)
    if builder.chance(SHARED_SHARE):
        builder.module = another_root(builder)
        resource(builder, f'jsondecode(file("${{path.module}}/../{name}"))')
        builder.module = builder.root
    return Value(f'jsondecode(file("${{path.module}}/{name}"))', Kind.STRINGS)


def default_and_variable_file(builder: Builder, items: list[str]) -> Value:
    """The planned workspace takes the default's items from `-var-file`. The other one runs on the default."""
    variable = builder.variable(hcl(items), builder.random.choice(["", "list(string)"]))
    name = variable.removeprefix("var.")
    assignment = f"{name} = {hcl(items)}"
    builder.write(assignment, builder.random.choice([f"{name}_prod.tfvars", f"{name}_envs/prod.tfvars"]))
    builder.chain.workspaces = [Workspace(assignment), Workspace(drifts=False, is_given=False)]
    return Value(variable, Kind.STRINGS)


def list_for_each_workspace(builder: Builder, items: list[str]) -> Value:
    """`-var` picks a list. Where both workspaces pick one literal, the second may have the same difference, or none."""
    stage = builder.variable('"prod"')
    is_shared = builder.chance(SHARED_SHARE)
    first = builder.local(hcl(items))
    second = first if is_shared else builder.local(hcl(items))
    choices = [f'({stage} == "prod" ? {first} : {second})', f"{{ prod = {first}, test = {second} }}[{stage}]"]
    variables = f'{stage.removeprefix("var.")} = "test"'
    builder.chain.workspaces = [Workspace(), Workspace(variables, drifts=is_shared and builder.chance(0.5))]
    return Value(builder.random.choice(choices), Kind.STRINGS)
