"""The state of a chain while it is written: its files, its modules and its source of chance."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Generic, TypeVar

from judge.chain import Chain, Comparison, Job, Json
from judge.generator.values import ANY, Kind, bare

Step = TypeVar("Step")


@dataclass(frozen=True)
class Route(Generic[Step]):
    """One way to go on, with how often it is taken and the kinds of value that can take it."""

    weight: float
    step: Step
    kinds: frozenset[Kind] = ANY
    suits_align: bool = True
    suits_formatter: bool = True


def for_formatter(*routes: Route[Step]) -> list[Route[Step]]:
    """Routes that chains for `align` do not take. Those need one target, and a plan that Terraform makes alone."""
    return [replace(route, suits_align=False) for route in routes]


def for_align(*routes: Route[Step]) -> list[Route[Step]]:
    return [replace(route, suits_formatter=False) for route in routes]


@dataclass
class Module:
    # Empty, or ending in a slash.
    folder: str = ""
    caller: "Module | None" = None
    # The names under which it is called. The chain goes through the first.
    calls: list[str] = field(default_factory=list)
    children: list["Module"] = field(default_factory=list)
    probes: dict[str, str] = field(default_factory=dict)
    # If the call has `count` or `for_each`, an expression for the instance that the chain goes through.
    instance: str = ""
    # For a root module: the variables that its command line sets, which tfnorm does not see.
    command_line: dict[str, str] = field(default_factory=dict)

    def output(self, name: str) -> str:
        return f"{self.instance}.{name}" if self.instance else f"module.{self.calls[0]}.{name}"

    def path(self) -> list[str]:
        return [*self.caller.path(), self.calls[0]] if self.caller else []


class Builder:
    def __init__(self, chain: Chain, random: Random) -> None:
        self.chain = chain
        self.random = random
        self.root = self.module = Module()
        self.final_kinds = {Kind.STRINGS, Kind.STATEMENTS} if chain.job is Job.ALIGN else {Kind.STRINGS, Kind.PATH}
        # How often a value of such a kind goes to the target as it is.
        self.final_share = 0.35
        self.is_for_formatter = chain.job is Job.FORMAT
        # All statements of a chain have their list at this path, and all mixed lists have their lists in the same
        # places, so that their types can unify.
        self.element = random.choice(
            [
                ["Action"],
                ["Action"],
                ["Resource"],
                ["NotAction"],
                ["Principal", "AWS"],
                ["Condition", "StringLike", "Team"],
            ]
        )
        self.mixed_pattern = random.choice([[False, True], [True, False], [False, True, False], [True, False, True]])
        # The items of the literal that the chain starts from, as written.
        self.first_items: list[str] = []
        self.steps_left = random.randint(1, 7)
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choose(self, table: str, routes: Sequence[Route[Step]], kind: Kind) -> Step:
        suiting = (it for it in routes if (it.suits_formatter if self.is_for_formatter else it.suits_align))
        fitting = [route for route in suiting if kind in route.kinds]
        step = self.random.choices(fitting, [route.weight for route in fitting])[0].step
        self.chain.routes.append(f"{table}: {getattr(step, '__name__', step)}")
        return step

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{self.chain.name}_{stem}{self._names}"

    @property
    def policy_folder(self) -> str:
        """Below the root module."""
        return f"{self.chain.name}_policies"

    def write(self, text: str, file: str = "") -> None:
        """Appends to a file of the current module."""
        path = self.module.folder + (file or f"{self.chain.name}.tf")
        self.chain.files[path] = self.chain.files.get(path, "") + text + "\n"

    def write_json(self, content: Json, suffix: str = ".tf.json") -> None:
        self.write(json.dumps(content, ensure_ascii=False), self.name("file") + suffix)

    def block(self, header: str, arguments: dict[str, str], file: str = "") -> None:
        width = max(map(len, arguments), default=0)
        lines = [f"  {name:{width}} = {bare(expression)}" for name, expression in arguments.items()]
        self.write("\n".join([header + " {", *lines, "}"]), file)

    def local(self, expression: str) -> str:
        name = self.name("l")
        self.block("locals", {name: expression}, self.name("file") + ".tf" if self.chance(0.1) else "")
        return f"local.{name}"

    def variable(self, default: str, type_: str = "") -> str:
        name = self.name("v")
        self.block(f'variable "{name}"', ({"type": type_} if type_ else {}) | {"default": default})
        return f"var.{name}"

    def probe(self, name: str, expression: str, comparison: Comparison = Comparison.EXACT) -> None:
        self.module.probes[name] = expression
        self.chain.comparisons[name] = comparison

    def finish(self) -> Chain:
        self.chain.report = self._report(self.root, [""])
        self._pass_command_lines()
        return self.chain

    def _pass_command_lines(self) -> None:
        """Terraform evaluates a further root module as a call, with its variables as arguments."""
        files = self.chain.probe_files
        if self.root.command_line:
            files[f"{self.chain.name}_command_line.auto.tfvars"] = _assignments(self.root.command_line)
        for module in self.root.children:
            if module.caller is None:
                (name,) = module.calls
                arguments = _assignments({"source": f"./{name}"} | module.command_line)
                files[f"{name}_call.tf"] = f'module "{name}" {{\n{arguments}}}\n'

    def _report(self, module: Module, prefixes: list[str]) -> str:
        """An expression for the probes of a module and of those that it calls."""
        calls = []
        for child in module.children:
            keys = [prefix + call for prefix in prefixes for call in child.calls]
            self.chain.module_folders |= dict.fromkeys(keys, child.folder.rstrip("/"))
            report = self._report(child, [f"{key}." for key in keys])
            self.chain.probe_files[f"{child.folder}probes.tf"] = f'output "probes" {{\n  value = {report}\n}}\n'
            if child.instance:
                instances = enumerate(first_instances(f"module.{child.calls[0]}"))
                calls += [f"{child.calls[0]}_{index} = {instance}.probes" for index, instance in instances]
            else:
                calls += [f"{call} = module.{call}.probes" for call in child.calls]
        values = [f"{name} = {expression}" for name, expression in module.probes.items()]
        return f"{{ values = {{ {', '.join(values)} }}, calls = {{ {', '.join(calls)} }} }}"


def _assignments(strings: dict[str, str]) -> str:
    return "".join(f'{name} = "{value}"\n' for name, value in strings.items())


def first_instances(repeated: str) -> list[str]:
    """The first three of a resource's or a module's instances, or of a list's items. With fewer, some come twice."""
    return [f"element([for instance in {repeated} : instance], {index})" for index in range(3)]


def interpolated(expression: str) -> str:
    """The expression as JSON syntax writes it."""
    return "${" + bare(expression) + "}"
