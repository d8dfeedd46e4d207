//! Cheap tests that spare most files the parser.
//!
//! They only save time: what they rule out could not have led to a finding.

use foldhash::HashSet;
use memchr::memmem::Finder;

use super::Rule;
use super::rules::{may_be_second_owner, may_call_varying_function};
use crate::catalog::{Catalog, Row};
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::text::{Words, is_name_byte, may_start_labels, mentions_statement};
use crate::workspace::{FileKind, Module, Site, SourceFile};

fn is_acted_on(row: &Row) -> bool {
    Rule::any_looks_at(row.holds)
}

/// Whether a top-level block is a resource or a data source with an argument that a rule looks at.
pub fn is_known_resource(block: Node<'_>, catalog: &Catalog) -> bool {
    matches!(block.name(), "resource" | "data")
        && Symbol::defined_by(block)
            .is_some_and(|resource| catalog.rows_of(&resource.resource_type()).any(is_acted_on))
}

/// What the text of a configuration file may hold for the rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    None,
    /// Only locals, which matter if something else reads them, and what may get a warning.
    Values,
    Arguments,
}

pub fn may_hold_arguments(text: &[u8], catalog: &Catalog) -> bool {
    work_in(text, catalog) == Work::Arguments
}

pub fn work_in(text: &[u8], catalog: &Catalog) -> Work {
    // Each word is searched in turn, so `locals`, which tells least, comes last.
    static WORDS: Words = Words::new(&["resource", "data", "Statement", "tfnorm", "locals"]);
    let mut work = Work::None;
    for (word, after) in WORDS.find_in(text) {
        let is_known = |resource_type: &str| catalog.rows_of(resource_type).any(is_acted_on);
        match (word, first_label(after)) {
            ("locals", _) => return Work::Values,
            ("resource" | "data", Label::None) => {}
            ("resource", Label::Name(name)) if may_be_second_owner(name) && !is_known(name) => {
                work = Work::Values
            }
            ("resource", Label::Name(name)) if !is_known(name) => {}
            ("data", Label::Name(name)) if !is_known(&["data.", name].concat()) => {}
            _ => return Work::Arguments,
        }
    }
    if may_call_varying_function(text) { Work::Values } else { work }
}

/// Whether the text may hold a list that is out of order or repeats an item.
pub fn may_hold_list(text: &[u8]) -> bool {
    !memchr::memchr_iter(b'[', text).all(|start| is_in_order(&text[start + 1..]))
}

/// Whether what follows a `[` is certainly one item, a `for` expression, or plain strings in ascending order.
fn is_in_order(after_bracket: &[u8]) -> bool {
    let mut rest = after_bracket.trim_ascii_start();
    if rest.strip_prefix(b"for ").is_some() {
        return true;
    }
    let mut last = None;
    while let Some(string) = rest.strip_prefix(b"\"") {
        let Some(end) = string.iter().position(|byte| b"\"\\$%\n".contains(byte)) else { return false };
        let item = Some(&string[..end]);
        if string[end] != b'"' || !string[..end].is_ascii() || item <= last {
            return false;
        }
        let after = string[end + 1..].trim_ascii_start();
        match after.first() {
            Some(b',') => (rest, last) = (after[1..].trim_ascii_start(), item),
            other => return other == Some(&b']'),
        }
    }
    let name = rest.iter().take_while(|byte| is_name_byte(**byte) || b".*".contains(byte)).count();
    (name == 0 || last.is_none()) && rest[name..].trim_ascii_start().starts_with(b"]")
}

/// The first label of a block, as far as the text after its keyword shows it.
enum Label<'t> {
    /// The word is no keyword of a block.
    None,
    Name(&'t str),
    BehindComment,
}

fn first_label(after_keyword: &[u8]) -> Label<'_> {
    let rest = after_keyword.trim_ascii_start();
    let label = rest.strip_prefix(b"\"").unwrap_or(rest);
    let name = &label[..label.iter().take_while(|byte| is_name_byte(**byte)).count()];
    match std::str::from_utf8(name) {
        _ if !may_start_labels(after_keyword) => Label::None,
        _ if rest.starts_with(b"/*") => Label::BehindComment,
        Ok(name) if !name.is_empty() => Label::Name(name),
        _ => Label::None,
    }
}

/// Whether the text has `name`, and then what could be the `=` of its definition.
fn may_define(text: &[u8], name: &Finder<'_>) -> bool {
    name.find_iter(text).any(|offset| {
        let starts_name = text[..offset].last().is_none_or(|byte| !is_name_byte(*byte) && *byte != b'.');
        starts_name && matches!(text[offset + name.needle().len()..].trim_ascii_start(), [b'=' | b'/', ..])
    })
}

/// Whether a file that does not parse may define a local which a policy or a catalogued resource of its module uses.
pub fn may_define_needed_local(file: &SourceFile, module: &Module<'_>, catalog: &Catalog) -> bool {
    let (FileKind::Configuration, Ok(text)) = (file.kind(), file.text()) else { return false };
    let mut pending = Vec::new();
    for member in module.members().iter().filter(|member| member.kind() == FileKind::Configuration) {
        let blocks = member.tree().into_iter().flat_map(|tree| tree.root().members());
        let readers =
            blocks.filter(|block| is_known_resource(*block, catalog) || mentions_statement(block.source()));
        pending.extend(readers.map(|block| Site::new(member, block.id())));
    }
    let mut needed = HashSet::default();
    while let Some(reader) = pending.pop() {
        let symbols = reader.node().subtree().filter_map(Symbol::referred_to_by).map(|(symbol, _)| symbol);
        for local in
            symbols.filter(|symbol| symbol.scope == "local" && needed.insert(symbol.name.to_string()))
        {
            if may_define(text, &Finder::new(&*local.name)) {
                return true;
            }
            pending.extend(module.definitions(&local));
        }
    }
    false
}
