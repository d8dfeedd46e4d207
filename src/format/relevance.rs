//! Cheap tests that spare most files the parser and most locals the tracing.
//!
//! They only save time: what they rule out could not have led to a finding.

use std::borrow::Cow;
use std::ffi::OsString;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::Rule;
use crate::catalog::{Catalog, Row};
use crate::lang::{Argument, Symbol};
use crate::syntax::{Kind, Node};
use crate::text::{Words, is_name_byte, may_start_labels, mentions_statement, uses_shortcuts};
use crate::workspace::{FileKind, Module, SourceFile, file_name_of};

/// Past this many names, parsing the remaining files is cheaper than searching them for each.
const MAX_SEARCHES: usize = 64;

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
    /// Only locals, which matter if something else reads them.
    Locals,
    Arguments,
}

pub fn may_hold_arguments(text: &[u8], catalog: &Catalog) -> bool {
    work_in(text, catalog) == Work::Arguments
}

pub fn work_in(text: &[u8], catalog: &Catalog) -> Work {
    // The first word that tells decides, so `locals`, which tells least, comes last.
    static WORDS: Words = Words::new(&["resource", "data", "Statement", "tfnorm", "locals"]);
    let work = WORDS.find_in(text).find_map(|(word, after)| match word {
        "resource" => may_name_known_type("", after, catalog).then_some(Work::Arguments),
        "data" => may_name_known_type("data.", after, catalog).then_some(Work::Arguments),
        "locals" => Some(Work::Locals),
        _ => Some(Work::Arguments),
    });
    work.unwrap_or(Work::None)
}

/// Whether the text may hold a list that is out of order or repeats an item.
pub fn may_hold_list(text: &[u8]) -> bool {
    !uses_shortcuts() || !memchr::memchr_iter(b'[', text).all(|start| is_in_order(&text[start + 1..]))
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

/// Whether what follows a block's keyword could be a type with an argument that a rule looks at.
fn may_name_known_type(prefix: &str, after_keyword: &[u8], catalog: &Catalog) -> bool {
    if !may_start_labels(after_keyword) {
        return false;
    }
    let rest = after_keyword.trim_ascii_start();
    let label = rest.strip_prefix(b"\"").unwrap_or(rest);
    let name = &label[..label.iter().take_while(|byte| is_name_byte(**byte)).count()];
    let name = std::str::from_utf8(name).unwrap_or_default();
    let resource_type = || if prefix.is_empty() { Cow::from(name) } else { [prefix, name].concat().into() };
    rest.starts_with(b"/*") || (!name.is_empty() && catalog.rows_of(&resource_type()).any(is_acted_on))
}

/// Whether the text has `name`, and then what could be the `=` of its definition.
fn may_define(text: &[u8], name: &Finder<'_>) -> bool {
    name.find_iter(text).any(|offset| {
        let starts_name = text[..offset].last().is_none_or(|byte| !is_name_byte(*byte) && *byte != b'.');
        starts_name && matches!(text[offset + name.needle().len()..].trim_ascii_start(), [b'=' | b'/', ..])
    })
}

/// The parts of a module in which a rule could find something.
#[derive(Default)]
pub struct Relevant {
    /// The locals from which a value could reach a catalogued argument or a policy.
    pub locals: HashSet<String>,
    /// The names of the files that hold those.
    pub files: HashSet<OsString>,
}

/// `None` if a file that might tell cannot be parsed.
pub fn relevant_parts(module: &Module<'_>, catalog: &Catalog) -> Option<Relevant> {
    let (relevant, definitions, readers) = Default::default();
    let mut search = Search { catalog, relevant, definitions, readers };
    let mut unparsed = Vec::new();
    for file in module.members().iter().filter(|file| file.kind() == FileKind::Configuration) {
        match work_in(file.text().ok()?, catalog) {
            Work::None => {}
            Work::Locals => unparsed.push(file),
            Work::Arguments => search.add(file)?,
        }
    }
    let mut wanted = HashSet::default();
    while let Some(reader) = search.readers.pop() {
        if reader.kind() == Kind::Attribute && Symbol::defined_by(reader).is_some() {
            search.relevant.locals.insert(reader.name().to_owned());
        }
        let references = reader.subtree().filter(|node| is_local_keyword(*node));
        let references = references.filter_map(|keyword| Symbol::referred_to_by(keyword.parent()?));
        for (local, _) in references {
            if !wanted.insert(local.name.clone()) {
                continue;
            }
            let name = Finder::new(local.name.as_bytes());
            let is_wanted = |file: &mut &Arc<SourceFile>| {
                wanted.len() > MAX_SEARCHES || file.text().is_ok_and(|text| may_define(text, &name))
            };
            unparsed.extract_if(.., is_wanted).try_for_each(|file| search.add(file))?;
            search.readers.extend(search.definitions.remove(&*local.name).unwrap_or_default());
        }
    }
    Some(search.relevant)
}

struct Search<'m> {
    catalog: &'m Catalog,
    relevant: Relevant,
    definitions: HashMap<&'m str, Vec<Node<'m>>>,
    /// Attributes and blocks whose references remain to be followed.
    readers: Vec<Node<'m>>,
}

impl<'m> Search<'m> {
    fn add(&mut self, file: &'m Arc<SourceFile>) -> Option<()> {
        self.relevant.files.insert(file_name_of(file.path()).into());
        let has_policy = mentions_statement(file.text().ok()?);
        let holds_policy = |node: &Node<'_>| has_policy && mentions_statement(node.source());
        for block in file.tree().ok()?.root().members() {
            if block.name() == "locals" {
                block
                    .members()
                    .for_each(|local| self.definitions.entry(local.name()).or_default().push(local));
                self.readers.extend(block.members().filter(holds_policy));
            } else if block.name() == "check" || holds_policy(&block) {
                self.readers.push(block);
            } else if is_known_resource(block, self.catalog) {
                self.readers.extend(block.members().filter(|member| leads_to_row(*member, self.catalog)));
            }
        }
        Some(())
    }
}

fn is_local_keyword(node: Node<'_>) -> bool {
    node.kind() == Kind::Variable && node.source() == b"local"
}

/// Whether a resource's attribute or block is, or holds, an argument that a rule looks at.
fn leads_to_row(member: Node<'_>, catalog: &Catalog) -> bool {
    // Only a reference to a local makes it worth asking.
    member.subtree().any(is_local_keyword)
        && Argument::of(member).is_some_and(|argument| {
            let resource_type = argument.resource.resource_type();
            catalog
                .rows_of(&resource_type)
                .any(|row| is_acted_on(row) && row.attribute.starts_with(&argument.path))
        })
}
