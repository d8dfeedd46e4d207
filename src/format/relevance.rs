//! Cheap tests that spare most files the parser and most locals the tracing.
//!
//! They only save time: what they rule out could not have led to a finding.

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use crate::catalog::{Catalog, Holds, Row};
use crate::module::{Argument, FileKind, Module, Symbol};
use crate::syntax::{Kind, Node, Words, is_name_byte, mentions_statement};

/// Whether any rule looks at an argument with this row.
fn is_acted_on(row: &Row) -> bool {
    use Holds as H;
    matches!(
        row.holds,
        H::Policy
            | H::OrganizationsPolicy
            | H::DocumentSet
            | H::DocumentValues
            | H::DocumentStatements
            | H::MergedDocuments
            | H::MergedDocument
            | H::Acl
            | H::Sorted
            | H::AzureParameterValues
            | H::BackupSchedule
    )
}

/// Whether a top-level block is a resource or a data source with an argument that a rule looks at.
pub fn is_known_resource(block: Node<'_>, catalog: &Catalog) -> bool {
    matches!(block.name(), "resource" | "data")
        && Symbol::defined_by(block)
            .is_some_and(|resource| catalog.rows_of(&resource.resource_type()).any(is_acted_on))
}

/// Whether the text of a configuration file may hold anything for the rules.
pub fn has_work(text: &[u8], catalog: &Catalog) -> bool {
    static WORDS: Words<3> = Words::new(["locals", "Statement", "tfnorm"]);
    static KEYWORDS: Words<2> = Words::new(["resource", "data"]);
    let declares_known_type = |(keyword, prefix): (&Finder<'_>, &str)| {
        keyword.find_iter(text).any(|offset| {
            let after = &text[offset + keyword.needle().len()..];
            if !matches!(after.first(), Some(b' ' | b'\t' | b'"' | b'/')) {
                return false;
            }
            let rest = after.trim_ascii_start();
            let label = rest.strip_prefix(b"\"").unwrap_or(rest);
            let name = &label[..label.iter().take_while(|byte| is_name_byte(**byte)).count()];
            let resource_type = || [prefix, std::str::from_utf8(name).unwrap_or_default()].concat();
            rest.starts_with(b"/*")
                || (!name.is_empty() && catalog.rows_of(&resource_type()).any(is_acted_on))
        })
    };
    WORDS.any_in(text) || KEYWORDS.finders().iter().zip(["", "data."]).any(declares_known_type)
}

/// The locals from which a value could reach a catalogued argument or a policy.
/// `None` if a file that might tell cannot be parsed.
pub fn relevant_locals(module: &Module<'_>, catalog: &Catalog) -> Option<HashSet<String>> {
    let mut definitions = HashMap::<&str, Vec<Node<'_>>>::default();
    let mut readers = Vec::new();
    for file in module.members().iter().filter(|file| file.kind() == FileKind::Configuration) {
        if !file.is_parsed() && !has_work(file.text().ok()?, catalog) {
            continue;
        }
        for block in file.tree().ok()?.root().members() {
            if block.name() == "locals" {
                block.members().for_each(|local| definitions.entry(local.name()).or_default().push(local));
                readers.extend(block.members().filter(|local| mentions_statement(local.source())));
            } else if block.name() == "check" || mentions_statement(block.source()) {
                readers.push(block);
            } else if is_known_resource(block, catalog) {
                readers.extend(block.members().filter(|member| leads_to_row(*member, catalog)));
            }
        }
    }
    let mut relevant = HashSet::default();
    while let Some(reader) = readers.pop() {
        if reader.kind() == Kind::Attribute && Symbol::defined_by(reader).is_some() {
            relevant.insert(reader.name().to_owned());
        }
        for (local, _) in
            reader.subtree().filter_map(Symbol::referred_to_by).filter(|(symbol, _)| symbol.scope == "local")
        {
            readers.extend(definitions.remove(&*local.name).unwrap_or_default());
        }
    }
    Some(relevant)
}

/// Whether a resource's attribute or block is, or holds, an argument that a rule looks at.
fn leads_to_row(member: Node<'_>, catalog: &Catalog) -> bool {
    Argument::of(member).is_some_and(|argument| {
        let resource_type = argument.resource.resource_type();
        catalog
            .rows_of(&resource_type)
            .any(|row| is_acted_on(row) && row.attribute.starts_with(&argument.path))
    })
}
