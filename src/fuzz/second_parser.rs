//! hcl-edit as a second opinion on the parser and on what the formatter writes.

use std::ops::Range;
use std::path::Path;

use hcl_edit::Span as _;
use hcl_edit::expr::Array;
use hcl_edit::structure::{Attribute, Block};
use hcl_edit::visit::{self, Visit};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::syntax::{Kind, Node, Tree};
use crate::text::Text;

/// What both parsers must find in a file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Found {
    /// Where it starts, and its type and labels.
    Block(usize, Vec<String>),
    /// Where it starts, its name, and the span of its value.
    Attribute(usize, String, (usize, usize)),
    /// Where it starts, and the span of each item.
    List(usize, Vec<(usize, usize)>),
}

fn ends(span: Option<Range<usize>>) -> (usize, usize) {
    let span = span.expect("parsed text has spans");
    (span.start, span.end)
}

fn ours(tree: &Tree) -> Vec<Found> {
    let span = |node: Node<'_>| ends(Some(node.span().range()));
    let describe = |node: Node<'_>| match node.kind() {
        Kind::Block => {
            let labels = (0..).map_while(|index| node.label(index)).map(String::from);
            Some(Found::Block(span(node).0, std::iter::once(node.name().into()).chain(labels).collect()))
        }
        Kind::Attribute => Some(Found::Attribute(span(node).0, node.name().into(), span(node.value()?))),
        Kind::List => Some(Found::List(span(node).0, node.children().map(span).collect())),
        _ => None,
    };
    let mut found: Vec<_> = tree.nodes().filter_map(describe).collect();
    found.sort();
    found
}

struct Theirs(Vec<Found>);

impl Visit for Theirs {
    fn visit_block(&mut self, block: &Block) {
        let labels = block.labels.iter().map(|label| label.as_str());
        let words = std::iter::once(block.ident.as_str()).chain(labels).map(String::from).collect();
        self.0.push(Found::Block(ends(block.ident.span()).0, words));
        visit::visit_block(self, block);
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        let (start, name) = (ends(attribute.key.span()).0, attribute.key.as_str().into());
        self.0.push(Found::Attribute(start, name, ends(attribute.value.span())));
        visit::visit_attr(self, attribute);
    }

    fn visit_array(&mut self, list: &Array) {
        self.0.push(Found::List(ends(list.span()).0, list.iter().map(|item| ends(item.span())).collect()));
        visit::visit_array(self, list);
    }
}

fn theirs(text: &str) -> Result<Vec<Found>, hcl_edit::parser::Error> {
    let mut visitor = Theirs(Vec::new());
    visitor.visit_body(&hcl_edit::parser::parse_body(text)?);
    visitor.0.sort();
    Ok(visitor.0)
}

/// How many texts both parsers accepted, and how many of those were rewritten.
#[derive(Debug, Default)]
struct Counts {
    compared: usize,
    rewritten: usize,
}

impl Counts {
    fn compare(&mut self, text: &str) {
        let source = Text::from(Vec::from(text));
        let (Ok(tree), Ok(expected)) = (Tree::parse_hcl(source.clone()), theirs(text)) else { return };
        assert_eq!(ours(&tree), expected, "in\n{text}");
        self.compared += 1;
        let settings = super::settings(true);
        if let Some(rewritten) = super::format(source, &settings) {
            let text = std::str::from_utf8(&rewritten).unwrap();
            let expected = theirs(text).unwrap_or_else(|error| panic!("{error} in the rewrite\n{text}"));
            assert_eq!(
                ours(&Tree::parse_hcl(rewritten.clone()).unwrap()),
                expected,
                "in the rewrite\n{text}"
            );
            self.rewritten += 1;
        }
    }
}

/// The input of each file in a scenario file.
fn scenario_inputs(scenarios: &str) -> impl Iterator<Item = String> {
    scenarios.split("\n=== ").flat_map(|scenario| scenario.split("\n--- ").skip(1)).map(|file| {
        let lines = file.lines().skip(1).filter(|line| !line.starts_with('+'));
        let input = |line: &str| {
            let line = line.strip_prefix('-').unwrap_or(line);
            line.strip_prefix("SINK").map_or_else(|| format!("{line}\n"), policy)
        };
        lines.map(input).collect()
    })
}

fn policy(actions: &str) -> String {
    let statement = format!("{{ Effect = \"Allow\", Action = {actions} }}");
    format!(
        "resource \"aws_iam_policy\" \"p\" {{\n  policy = jsonencode({{ Statement = [{statement}] }})\n}}\n"
    )
}

/// hcl-edit misses a closing marker beside a Unicode space, which Terraform takes for one.
fn has_unicode_space(text: &str) -> bool {
    text.contains(|character: char| character.is_whitespace() && !character.is_ascii())
}

#[test]
fn both_parsers_read_the_fixtures_alike() {
    let mut counts = Counts::default();
    for entry in ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")) {
        let path = entry.unwrap().into_path();
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let texts = match path.extension().and_then(|extension| extension.to_str()) {
            Some("tf" | "tofu" | "tfvars" | "hcl") => vec![text],
            Some("txt") => scenario_inputs(&text).collect(),
            _ => continue,
        };
        texts.iter().filter(|text| !has_unicode_space(text)).for_each(|text| counts.compare(text));
    }
    assert!(counts.compared >= 150 && counts.rewritten >= 40, "{counts:?}");
}

/// No heredoc here is empty or has a line that starts with its marker, since hcl-edit misreads both.
const TERMS: &[&str] = &[
    "\"b\"",
    "\"a\"",
    "\"é, ]\"",
    "\"# not a comment\"",
    r#""\" \\ \u00e9 $${x} %%{y}""#,
    "\"%{if c}x%{else}y%{endif}\"",
    "1",
    "-2.5e3",
    "true",
    "null",
    "var.a-b",
    "a.0.b",
    "a[*].b",
    "a.*.b",
    "[]",
    "{}",
    "(<<E\n\"] # ${x}\nE\n)",
    "(<<-E\n  $${ [\n  E\n)",
];

/// `@` and `^` stand for expressions.
const FORMS: &[&str] = &[
    "(@)",
    "f(@, ^)",
    "provider::p::f(@...)",
    "(@ ? ^ : 0)",
    "(@) == (^)",
    "!(@)",
    "x[@]",
    "\"a${@}b\"",
    "{ k = @, \"l\" : ^ }",
    "{\n  k = @ # c\n  (l) = ^\n}",
    "[for k, v in @ : ^ if v]",
    "{ for v in @ : v => [^]... }",
];

/// What may follow an item.
const GAPS: &[&str] = &[
    ",",
    ", ",
    ",\n",
    ",\n",
    ",\n\n",
    "\n, ",
    ", # c ]\n",
    ", // \"\n",
    ",\n# c\n",
    ", /* , */ ",
    " /* c\n */,\n",
];

fn list_of(item: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let items = prop::collection::vec((item, prop::sample::select(GAPS)), 1..5);
    items.prop_map(|items| {
        format!("[\n{}]", items.into_iter().map(|(item, gap)| item + gap).collect::<String>())
    })
}

fn expression() -> impl Strategy<Value = String> {
    prop::sample::select(TERMS).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        let form = (prop::sample::select(FORMS), inner.clone(), inner.clone());
        prop_oneof![
            list_of(inner),
            form.prop_map(|(form, first, second)| form.replace('@', &first).replace('^', &second)),
        ]
    })
}

#[test]
fn both_parsers_read_generated_files_alike() {
    const FILES: usize = 1000;
    let file = (expression(), list_of(expression()), prop::sample::select(&["\n", "\r\n"])).prop_map(
        |(value, actions, line_end)| {
            let block = format!("outer \"a b\" bare {{ # c\n  inner {{ x = 1 }}\n  y = {value}\n}}\n");
            (block + &policy(&actions)).replace('\n', line_end)
        },
    );
    let (mut runner, mut counts) = (TestRunner::deterministic(), Counts::default());
    for _ in 0..FILES {
        let text = file.new_tree(&mut runner).unwrap().current();
        assert!(Tree::parse_hcl(Vec::from(&*text).into()).is_ok(), "{text}");
        counts.compare(&text);
    }
    assert!(counts.compared >= FILES * 9 / 10 && counts.rewritten >= FILES / 5, "{counts:?}");
}
