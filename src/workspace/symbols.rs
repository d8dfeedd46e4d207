//! Finding the nodes of a module that define a symbol or refer to it.

use std::hash::{BuildHasher, Hash};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::SourceFile;
use crate::lang::{Function, Symbol};
use crate::syntax::{Kind, Node, NodeId, Tree};
use crate::text::{nfc, uses_shortcuts, word_offsets};

/// A few symbols are cheapest to find by searching the text and parsing only the files that match.
/// Past this many, or this much text, an index of the files that parse is cheaper.
const SEARCHES_BEFORE_INDEX: usize = 24;
/// An index of definitions holds only the top of each file, so it pays sooner.
const SEARCHES_BEFORE_INDEX_OF_DEFINITIONS: usize = 4;
const BYTES_BEFORE_INDEX: usize = 4 << 20;

/// How a node names a symbol.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    /// A reference that selects nothing.
    Whole,
    /// A reference that selects by a computed key: `local.m[var.k]`.
    Computed,
    /// A reference that goes on to the field with this hash.
    Field(u64),
}

impl Role {
    pub const ANY_REFERENCE: RangeInclusive<Self> = Self::Whole..=Self::Field(u64::MAX);

    pub fn field(name: &str) -> Self {
        Self::Field(hash(nfc(name)))
    }
}

/// Files are given by their index among the module's members.
#[derive(Default)]
pub struct Found {
    /// In source order.
    pub nodes: Vec<(usize, NodeId)>,
    /// The files that may name the symbol and cannot be parsed as HCL.
    pub unparsed: Vec<usize>,
}

/// Finds references, or else definitions.
#[derive(Default)]
pub struct SymbolIndex {
    is_of_definitions: bool,
    searched: Vec<Searched>,
    bytes_searched: usize,
    table: Option<Table>,
    unparsed: Vec<usize>,
}

impl SymbolIndex {
    pub fn of_definitions() -> Self {
        Self { is_of_definitions: true, ..Self::default() }
    }

    /// The word without which a file names no symbol of this scope: `variable` defines what `var` refers to.
    fn keyword<'s>(&self, scope: &'s str) -> &'s str {
        match scope {
            "var" if self.is_of_definitions => "variable",
            "local" if self.is_of_definitions => "locals",
            _ => scope,
        }
    }

    pub fn find(
        &mut self,
        members: &[Arc<SourceFile>],
        symbol: &Symbol<'_>,
        roles: &[RangeInclusive<Role>],
    ) -> Found {
        let keyword = self.keyword(&symbol.scope);
        let most_searches =
            if self.is_of_definitions { SEARCHES_BEFORE_INDEX_OF_DEFINITIONS } else { SEARCHES_BEFORE_INDEX };
        let may_search = self.searched.len() < most_searches && self.bytes_searched < BYTES_BEFORE_INDEX;
        if uses_shortcuts() && may_search && self.searched.iter().all(|it| it.symbol != *symbol) {
            self.bytes_searched +=
                members.iter().flat_map(|file| file.text()).map(|text| text.len()).sum::<usize>();
            self.searched.push(Searched::of(members, symbol, keyword));
        }
        let mut found = Found::default();
        if let Some(searched) = self.searched.iter().find(|it| it.symbol == *symbol) {
            found.nodes.extend(in_roles(&searched.entries, roles));
            found.unparsed.clone_from(&searched.unparsed);
        } else {
            if self.table.is_none() {
                self.index_all(members);
            }
            let key = hash(symbol);
            // Two symbols may share a hash.
            let is_ours = |&(member, id): &(usize, NodeId)| {
                hcl_tree(&members[member])
                    .and_then(|tree| role_of(tree.node(id)))
                    .is_some_and(|(it, _)| it == *symbol)
            };
            found.nodes.extend(
                self.table.iter().flat_map(|table| in_roles(table.entries_of(key), roles)).filter(is_ours),
            );
            if !self.unparsed.is_empty() {
                let words = SymbolWords::of(symbol, keyword);
                found
                    .unparsed
                    .extend(self.unparsed.iter().filter(|member| words.may_be_in(&members[**member])));
            }
        }
        // One order for both ways, so that no message depends on earlier look-ups.
        found.nodes.sort_unstable();
        found
    }

    fn index_all(&mut self, members: &[Arc<SourceFile>]) {
        let mut trees = Vec::new();
        for (member, file) in members.iter().enumerate() {
            match hcl_tree(file) {
                Some(tree) => trees.push((member, tree)),
                None => self.unparsed.push(member),
            }
        }
        self.table = Some(Table::of(&trees, self.is_of_definitions));
    }
}

/// The words without which a file cannot name a symbol.
struct SymbolWords<'s> {
    name: Finder<'s>,
    keyword: Finder<'s>,
}

impl<'s> SymbolWords<'s> {
    fn of(symbol: &'s Symbol<'_>, keyword: &'s str) -> Self {
        Self { name: Finder::new(&*symbol.name), keyword: Finder::new(keyword) }
    }

    fn may_be_in(&self, file: &SourceFile) -> bool {
        file.may_mention(&self.name) && file.may_mention(&self.keyword)
    }
}

/// A node that names a symbol, with its file.
type Entry = (Role, usize, NodeId);

/// Those of the entries, which are sorted by role, that have one of these roles.
fn in_roles(entries: &[Entry], roles: &[RangeInclusive<Role>]) -> impl Iterator<Item = (usize, NodeId)> {
    roles.iter().flat_map(move |roles| {
        let entries = entries[entries.partition_point(|(role, ..)| role < roles.start())..].iter();
        entries.take_while(|(role, ..)| role <= roles.end()).map(|&(_, member, id)| (member, id))
    })
}

/// What a search of the text found for one symbol.
struct Searched {
    symbol: Symbol<'static>,
    entries: Vec<Entry>,
    unparsed: Vec<usize>,
}

impl Searched {
    fn of(members: &[Arc<SourceFile>], symbol: &Symbol<'_>, keyword: &str) -> Self {
        let (words, mut entries, mut unparsed) = (SymbolWords::of(symbol, keyword), Vec::new(), Vec::new());
        for (member, file) in members.iter().enumerate().filter(|(_, file)| words.may_be_in(file)) {
            let Some(tree) = hcl_tree(file) else {
                unparsed.push(member);
                continue;
            };
            for node in nodes_naming(tree, &words.name) {
                if let Some((named, role)) = role_of(node)
                    && named == *symbol
                {
                    entries.push((role, member, node.id()));
                }
            }
        }
        entries.sort_unstable();
        Self { symbol: symbol.clone().into_owned(), entries, unparsed }
    }
}

/// Every definition, or every reference, in some of the members.
struct Table {
    /// Those of one symbol together, and sorted by role.
    entries: Vec<Entry>,
    /// Where each symbol's entries are, by its hash.
    ranges: HashMap<u64, Range<usize>>,
}

impl Table {
    fn of(trees: &[(usize, &Tree)], is_of_definitions: bool) -> Self {
        let mut named = Vec::new();
        for &(member, tree) in trees {
            let entry = |node: Node<'_>| {
                role_of(node).map(|(symbol, role)| (hash(&symbol), (role, member, node.id())))
            };
            if !is_of_definitions {
                named.extend(tree.nodes().filter(|node| node.kind() == Kind::Traversal).filter_map(entry));
                continue;
            }
            for block in tree.root().members() {
                named.extend(entry(block));
                if matches!(block.name(), "locals" | "check") {
                    named.extend(block.members().filter_map(entry));
                }
            }
        }
        named.sort_unstable_by_key(|(symbol, (role, ..))| (*symbol, *role));
        let mut ranges = HashMap::default();
        for (at, (symbol, _)) in named.iter().enumerate() {
            ranges.entry(*symbol).or_insert(at..at).end += 1;
        }
        Self { entries: named.into_iter().map(|(_, entry)| entry).collect(), ranges }
    }

    fn entries_of(&self, symbol: u64) -> &[Entry] {
        &self.entries[self.ranges.get(&symbol).cloned().unwrap_or_default()]
    }
}

fn hcl_tree(file: &SourceFile) -> Option<&Tree> {
    if file.is_native() { file.tree().ok() } else { None }
}

/// The nodes that have `name` as a child, as a definition and a reference do, and perhaps others.
fn nodes_naming<'t>(tree: &'t Tree, name: &Finder<'_>) -> impl Iterator<Item = Node<'t>> + use<'t> {
    let parent = |offset| Some(tree.leaf_at(offset)?.parent()?.id());
    let mut ids: Vec<_> = word_offsets(tree.text(), name).filter_map(parent).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().map(|id| tree.node(id))
}

fn role_of(node: Node<'_>) -> Option<(Symbol<'_>, Role)> {
    if matches!(node.kind(), Kind::Attribute | Kind::Block) {
        return Some((Symbol::defined_by(node)?, Role::Definition));
    }
    let (symbol, step) = Symbol::referred_to_by(node)?;
    let lookup = node.parent().filter(|call| Function::of(*call) == Some(Function::Lookup));
    let is_computed = match (step, lookup) {
        (Some(step), _) => step.kind() == Kind::Index,
        (None, Some(call)) => {
            call.argument(0) == Some(node) && call.argument(1).is_some_and(|key| !key.is_constant_string())
        }
        (None, None) => false,
    };
    let unnamed = if is_computed { Role::Computed } else { Role::Whole };
    Some((symbol, step.and_then(Node::field_name).map_or(unnamed, |field| Role::field(&field))))
}

fn hash(value: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}
