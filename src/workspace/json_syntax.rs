//! Terraform's JSON syntax, written again in the native one, so that every look-up reads both alike.
//!
//! Only a provider's schema tells a nested block from an object, so below the top level all are attributes.

use std::fmt::Write;

use crate::syntax::{Kind, Node, Part, Tree};
use crate::text::{Text, is_name_byte};

/// `{"output": {"o": {"value": "${local.x}"}}}` becomes `output "o" { value = "${local.x}" }`.
pub(super) fn as_native(json: &Tree) -> Text {
    let mut native = String::new();
    for (keyword, value) in members(json.root()) {
        let labels = match keyword.as_str() {
            "resource" | "data" | "ephemeral" | "action" => 2,
            "module" | "variable" | "output" | "provider" | "check" | "run" | "mock_provider" => 1,
            _ => 0,
        };
        if is_name(&keyword) {
            write_blocks(&mut native, &keyword, labels, value);
        }
    }
    native.into_bytes().into()
}

/// The members of an object, or of each object in an array. The key `//` holds a comment.
fn members(value: Node<'_>) -> Vec<(String, Node<'_>)> {
    if value.kind() == Kind::List {
        return value.children().flat_map(members).collect();
    }
    let entries = value.children().filter_map(|entry| Some((entry.key()?.into_owned(), entry.value()?)));
    entries.filter(|(key, _)| key != "//").collect()
}

fn write_blocks(native: &mut String, header: &str, labels: usize, value: Node<'_>) {
    if labels > 0 {
        for (label, inner) in members(value) {
            write_blocks(native, &format!("{header} \"{}\"", escaped_literal(&label)), labels - 1, inner);
        }
    } else if value.kind() == Kind::List {
        value.children().for_each(|body| write_blocks(native, header, 0, body));
    } else {
        _ = writeln!(native, "{header} {{");
        for (name, value) in members(value).into_iter().filter(|(name, _)| is_name(name)) {
            let expression = match value.constant_string() {
                Some(constraint) if name == "type" && header.starts_with("variable") => {
                    constraint.into_owned()
                }
                _ => expression(value),
            };
            _ = writeln!(native, "  {name} = {expression}");
        }
        native.push_str("}\n");
    }
}

fn expression(value: Node<'_>) -> String {
    let inside = || value.children().map(expression).collect::<Vec<_>>();
    match value.kind() {
        Kind::List => format!("[{}]", inside().join(", ")),
        Kind::Map => format!("{{ {} }}", inside().join(", ")),
        Kind::Entry => inside().join(" = "),
        Kind::String => format!("\"{}\"", quoted_template(&value.decoded())),
        _ => value.word().to_owned(),
    }
}

/// Every JSON string is a template. One that does not parse is plain text, as a variable's description may be.
fn quoted_template(text: &str) -> String {
    let Ok(template) = Tree::parse_template(text.as_bytes().to_vec().into()) else {
        return escaped_literal(text);
    };
    let part = |part| match part {
        Part::Literal(span) => escaped(&template.text().lossy(span.range())),
        Part::Sequence(sequence) => sequence.lossy_source().into_owned(),
    };
    template.root().parts().into_iter().map(part).collect()
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
}

fn escaped_literal(text: &str) -> String {
    escaped(text).replace("${", "$${").replace("%{", "%%{")
}

fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| !first.is_ascii_digit() && first != '-') && key.bytes().all(is_name_byte)
}
