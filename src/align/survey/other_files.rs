//! Readers in files that align does not evaluate: JSON, tests, and what Terragrunt generates.

use std::rc::Rc;

use memchr::memmem::Finder;

use super::{OVERRIDE, Survey};
use crate::align::evaluate::Scope;
use crate::align::shape::{List, Shape};
use crate::module::{FileKind, SourceFile, Symbol, file_name_of, has_instances};
use crate::syntax::{is_name_byte, word_offsets};

impl<'a> Survey<'_, 'a> {
    /// A file that does not parse stops the run, and one that is not evaluated may read anything that it names.
    pub(super) fn unparsed_readers(&mut self, scope: &Rc<Scope<'a>>) {
        let (evaluator, members) = (self.evaluator, scope.module.members());
        let configuration = members.iter().filter(|file| file.kind() == FileKind::Configuration);
        self.ballot.unreadable.extend(configuration.filter_map(|file| file.tree().err().cloned()));
        if members.iter().all(|file| file.kind() == FileKind::Configuration) {
            return;
        }
        for block in scope.blocks() {
            let node = block.node();
            for symbol in std::iter::once(node).chain(node.members()).filter_map(Symbol::defined_by) {
                let value = || evaluator.symbol(scope, symbol.clone());
                if evaluator.is_overridden(&scope.module, &symbol) {
                    evaluator.consume([&value()], &|| OVERRIDE.into());
                }
                for file in scope.module.references(&symbol, None).1 {
                    let value = value();
                    let instances = if has_instances(node) { value.children() } else { vec![&value] };
                    let read = parts_read(file, &symbol, instances, has_instances(node));
                    evaluator.consume([&read.unwrap_or(value)], &|| {
                        file_name_of(file.path()).display().to_string()
                    });
                }
            }
        }
    }
}

/// The attributes that `file` selects from the instances of `symbol`; `None` if it may read the whole.
fn parts_read(
    file: &SourceFile,
    symbol: &Symbol<'_>,
    instances: Vec<&Shape>,
    has_key: bool,
) -> Option<Shape> {
    let (text, name) = (file.text().ok()?, symbol.to_string());
    let mut attributes = Vec::new();
    for offset in word_offsets(text, &Finder::new(&name)) {
        let mut rest = &text[offset + name.len()..];
        if has_key {
            let key = rest.strip_prefix(b"[")?;
            rest = &key[memchr::memchr2(b'[', b']', key)? + 1..];
        }
        let rest = rest.strip_prefix(b".")?;
        let attribute = &rest[..rest.iter().take_while(|byte| is_name_byte(**byte)).count()];
        if !attribute.first()?.is_ascii_alphabetic() || !attribute.is_ascii() {
            return None;
        }
        attributes.push(attribute);
    }
    // The file names it in some other way.
    if attributes.is_empty() {
        return None;
    }
    let mut parts = Vec::new();
    for instance in instances {
        let Shape::Map(members) = instance else { return None };
        let selected = members.iter().filter(|(key, _)| attributes.contains(&key.as_bytes()));
        parts
            .push(Shape::Map(Rc::new(selected.map(|(key, member)| (key.clone(), member.clone())).collect())));
    }
    Some(List::of(parts).into())
}
