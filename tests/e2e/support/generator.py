"""Random configurations in which a rewrite disturbs the padding of `terraform fmt`.

The text is valid but not laid out; the test has Terraform do that.
"""

import json
import random

# One grapheme each, of one to eighteen bytes and one or two columns.
GRAPHEMES = ["a", "b", "z", "A", "-", "é", "e\u0301", "日", "한", "🙂", "👍🏽", "🇯🇵", "👨\u200d👩\u200d👧"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)

    def file(self) -> str:
        blocks = [self.policy, self.policy, self.policy_document, self.binding, self.backup_plan, self.policy_set]
        text = "\n".join(self.chance.choice(blocks)(f"block_{number}") for number in range(3))
        return text.replace("\n", "\r\n") if self.sometimes(0.2) else text

    def policy(self, name: str) -> str:
        resource_type = self.chance.choice(["aws_iam_policy", "aws_s3_bucket_policy", "aws_sqs_queue_policy"])
        members = [("Statement", self.sequence([self.statement() for _ in range(self.chance.randint(1, 3))]))]
        if self.sometimes(0.7):
            members.append(("Version", '"2012-10-17"'))
        arguments = [("id", self.string()), ("policy", f"jsonencode({self.object(members)})"), ("region", "var.region")]
        return f'resource "{resource_type}" "{name}" {{\n{self.arguments(arguments)}}}\n'

    def policy_document(self, name: str) -> str:
        arguments = [("sid", self.string()), ("actions", self.strings()), ("not_resources", self.strings())]
        return f'data "aws_iam_policy_document" "{name}" {{\nstatement {{\n{self.arguments(arguments)}}}\n}}\n'

    def binding(self, name: str) -> str:
        arguments = [("role", self.string()), ("members", self.strings()), ("project", "var.project")]
        return f'resource "google_project_iam_binding" "{name}" {{\n{self.arguments(arguments)}}}\n'

    def backup_plan(self, name: str) -> str:
        names = self.chance.sample(["rule_name", "target_vault_name", "id"], self.chance.randint(1, 3))
        arguments = [(key, self.string()) for key in names]
        return f'resource "aws_backup_plan" "{name}" {{\nrule {{\n{self.arguments(arguments)}}}\n}}\n'

    def policy_set(self, name: str) -> str:
        empty = self.chance.choice(['"{}"', "jsonencode({})", "jsonencode({\n})"])
        arguments = [("parameter_values", empty), ("policy_definition_id", "var.id"), ("reference_id", self.string())]
        reference = f"policy_definition_reference {{\n{self.arguments(arguments)}}}"
        return f'resource "azurerm_policy_set_definition" "{name}" {{\n{reference}\n}}\n'

    def statement(self) -> str:
        sid = json.dumps("".join(self.chance.choices("ABCDEF", k=self.chance.randint(1, 9))))
        members = [("Sid", sid), ("Effect", '"Allow"'), ("Action", self.strings()), ("NotResource", self.strings())]
        if self.sometimes(0.4):
            members.append(("Principal", self.object([("AWS", self.strings()), ("Federated", self.strings())])))
        if self.sometimes(0.4):
            values = ["true", "10", "[false]", "[\n7,\n]", self.strings()]
            keys = [(f'"aws:{number}{self.word()}"', self.chance.choice(values)) for number in range(2)]
            members.append(("Condition", self.object([("StringEquals", self.object(keys))])))
        return self.object(members)

    def strings(self) -> str:
        items = [self.item() for _ in range(self.chance.choice([1, 1, 2, 3, 5]))]
        if self.sometimes(0.2):
            items.insert(self.chance.randrange(len(items) + 1), self.chance.choice(items))
        text = self.sequence(items)
        return f"concat({text}, var.more)" if self.sometimes(0.1) else text

    def item(self) -> str:
        if self.sometimes(0.75):
            return self.string()
        return self.chance.choice(
            [
                "aws_s3_bucket.data.arn",
                '"${aws_s3_bucket.data.arn}/*"',
                f'format(\n"%s",\n{self.string()},{self.comment()}\n)',
                f'join(":", [{self.comment()}\n{self.string()},\n])',
                f"lookup({{ key = {self.string()} }}, var.key)",
                f"(var.enabled ?\n{self.string()} :\n{self.string()})",
            ]
        )

    def sequence(self, items: list[str]) -> str:
        if self.sometimes(0.35):
            return f"[{', '.join(items)}]"
        text = f"[{self.comment(0.1)}\n" if self.sometimes(0.9) else "["
        for item in items[:-1]:
            text += f"{item}, " if self.sometimes(0.1) else f"{item},{self.comment()}\n{self.section_break()}"
        return text + items[-1] + self.chance.choice([f",{self.comment()}\n]", f"{self.comment()}\n]", ",\n]", "]"])

    def object(self, members: list[tuple[str, str]]) -> str:
        self.chance.shuffle(members)
        pairs = [f"{key} {':' if self.sometimes(0.1) else '='} {value}" for key, value in members]
        if self.sometimes(0.25):
            return f"{{ {', '.join(pairs)} }}"
        comma = self.chance.choice(["", ","])
        return "{\n" + "".join(f"{pair}{comma}{self.comment()}\n{self.section_break()}" for pair in pairs) + "}"

    def arguments(self, arguments: list[tuple[str, str]]) -> str:
        self.chance.shuffle(arguments)
        return "".join(f"{name} = {value}{self.comment()}\n" for name, value in arguments)

    def comment(self, rate: float = 0.4) -> str:
        return f" {self.chance.choice(['#', '//'])} {self.word()}" if self.sometimes(rate) else ""

    def section_break(self) -> str:
        return self.chance.choice(["\n", "# section\n"]) if self.sometimes(0.08) else ""

    def string(self) -> str:
        return f'"{self.word()}"'

    def word(self) -> str:
        return "".join(self.chance.choices(GRAPHEMES, k=self.chance.randint(1, 8)))

    def sometimes(self, rate: float) -> bool:
        return self.chance.random() < rate
