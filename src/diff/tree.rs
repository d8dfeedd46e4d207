//! The nodes of the diff tree. A node's children are made when a reader asks, since most readers stop early.

use super::kind::{MismatchKind, is_unset};
use crate::catalog::{Holds, Property, Row, is_grant, is_granting_key};
use crate::compare::{Pairing, Rows, canonical};
use crate::lang::{Descent, ValuePath};
use crate::value::Value;

/// The two sides of one resource, with the catalogue's rows for its type.
#[derive(Clone, Copy)]
pub struct Resource<'v> {
    pub rows: &'v Rows<'v>,
    /// All its attributes, stored and planned.
    pub sides: [&'v Value; 2],
}

impl<'v> Resource<'v> {
    pub fn root(self) -> Node<'v> {
        Node { resource: Some(self), ..Node::of_values(Some(self.sides[0]), Some(self.sides[1])) }
    }

    /// What a row holds in this resource.
    pub fn holds(self, row: &Row) -> Holds {
        canonical::resolve(row.holds, &self.sides)
    }
}

/// One place, with the value that each side has there. A secret is a leaf.
#[derive(Clone)]
pub struct Node<'v> {
    /// `None` for values that belong to no resource, such as an output's.
    pub(super) resource: Option<Resource<'v>>,
    pub path: ValuePath,
    /// `None` where that side has no such member or item.
    pub stored: Option<&'v Value>,
    pub planned: Option<&'v Value>,
    /// The row of this very attribute. Its items and the members of its document have none.
    pub row: Option<&'v Row>,
    pub context: Context,
}

/// What the way to a node tells about it.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// At or below a value that the provider passes on as it is.
    pub is_free_form: bool,
    /// At or below a value whose every byte counts.
    pub is_exact: bool,
    /// Inside an object that is a grant by its kind or type, such as a role in a template.
    pub is_in_grant: bool,
    /// A block that takes the place of another kind of block, as `allow {}` does that of `block {}`, or gives way.
    pub is_swapped: bool,
}

/// How a difference divides.
pub enum Inside<'v> {
    /// The members that differ.
    Members(Vec<Node<'v>>),
    Items(Items<'v>),
    /// It does not, unless it can be [opened](Node::opened).
    Nothing,
}

/// Two lists, and which item is which.
pub struct Items<'v> {
    list: Node<'v>,
    pub old: &'v [Value],
    pub new: &'v [Value],
    pub pairing: Pairing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Json,
    Yaml,
    Base64,
}

/// What two strings hold.
pub struct Opened {
    pub language: Language,
    pub sides: [Value; 2],
}

impl<'v> Node<'v> {
    /// The root of a tree of two values that no row describes.
    pub fn of_values(stored: Option<&'v Value>, planned: Option<&'v Value>) -> Self {
        Self {
            resource: None,
            path: ValuePath::default(),
            stored,
            planned,
            row: None,
            context: Context::default(),
        }
    }

    /// The stored value, or null.
    pub fn before(&self) -> &'v Value {
        self.stored.unwrap_or(&Value::Null)
    }

    /// The planned value, or null.
    pub fn after(&self) -> &'v Value {
        self.planned.unwrap_or(&Value::Null)
    }

    pub fn pattern(&self) -> &str {
        self.path.pattern()
    }

    pub fn holds(&self) -> Option<Holds> {
        Some(self.resource?.holds(self.row?))
    }

    /// Whether the row says that the value has this property.
    pub fn is(&self, property: Property) -> bool {
        self.holds().is_some_and(|holds| holds.is(property))
    }

    /// Whether the attribute only repeats the resource's arguments, as Helm's `metadata` does.
    pub fn repeats_arguments(&self) -> bool {
        self.resource.is_some_and(|resource| resource.rows.review().is_echo(self.pattern()))
    }

    /// Whether the row's rule proves the two sides the same.
    pub fn is_noise_by_row(&self) -> bool {
        let rule = self.holds().zip(self.resource);
        rule.is_some_and(|(holds, it)| canonical::are_equal(holds, self.before(), self.after(), it.sides))
    }

    /// What sets the two sides apart, if it is only the way in which one value is written.
    pub fn kind(&self) -> Option<MismatchKind> {
        let resource = self.resource.map_or(&Value::Null, |resource| resource.sides[0]);
        MismatchKind::of(self.path.name(), self.before(), self.after(), resource)
    }

    /// The same place with other values, such as their canonical forms or what their secrets hold.
    pub fn with<'w>(&self, [stored, planned]: [&'w Value; 2]) -> Node<'w>
    where
        'v: 'w,
    {
        Node { stored: Some(stored), planned: Some(planned), ..self.clone() }
    }

    /// The same place, where a side that is null counts as absent.
    pub fn without_nulls(&self) -> Self {
        let [stored, planned] = [self.stored, self.planned].map(|side| side.filter(|it| **it != Value::Null));
        Self { stored, planned, ..self.clone() }
    }

    /// The same place, as if nothing were stored there.
    pub fn without_stored(&self) -> Self {
        Self { stored: None, ..self.clone() }
    }

    pub fn inside(&self) -> Inside<'v> {
        match (self.before(), self.after()) {
            (Value::Map(_), Value::Map(_)) => Inside::Members(self.members()),
            (Value::List(_), Value::List(_)) => Inside::Items(self.items()),
            _ => Inside::Nothing,
        }
    }

    /// The members that differ. A side that is no map has none.
    pub fn members(&self) -> Vec<Self> {
        let differing =
            self.before().zip_members(self.after()).into_iter().filter(|(_, old, new)| old != new);
        let is_grant = self.is_grant();
        let mut members: Vec<_> =
            differing.map(|(key, old, new)| self.member_with(key, [old, new], is_grant)).collect();
        let goes = |node: &Self| node.is_lone_block(node.before(), node.after());
        let comes = |node: &Self| node.is_lone_block(node.after(), node.before());
        if members.iter().any(goes) && members.iter().any(comes) {
            members.iter_mut().for_each(|node| node.context.is_swapped = goes(node) || comes(node));
        }
        members
    }

    /// The member `key`, whether it differs or not.
    pub fn member(&self, key: &str) -> Self {
        self.member_with(key, [self.before().get(key), self.after().get(key)], self.is_grant())
    }

    fn is_grant(&self) -> bool {
        [self.stored, self.planned].into_iter().flatten().any(is_grant)
    }

    fn member_with(
        &self,
        key: &str,
        [stored, planned]: [Option<&'v Value>; 2],
        is_member_of_grant: bool,
    ) -> Self {
        let path = self.path.member(key);
        let row = self.resource.filter(|_| !path.is_in_document()).and_then(|it| it.rows.at(path.pattern()));
        let context = Context {
            is_free_form: self.context.is_free_form || row.is_some_and(|row| row.holds == Holds::FreeForm),
            is_exact: self.context.is_exact || row.is_some_and(|row| row.holds.is(Property::Exact)),
            is_in_grant: self.context.is_in_grant || is_granting_key(key, is_member_of_grant),
            is_swapped: false,
        };
        Self { resource: self.resource, path, stored, planned, row, context }
    }

    fn is_lone_block(&self, present: &Value, other: &Value) -> bool {
        // An object at the top is an argument such as `tags`, and no block.
        let is_argument = self.path.is_top_level() && present.is_map();
        holds_block(present) && !is_argument && is_unset(other) && !other.is_map()
    }

    /// The items of both sides, paired. A side that is no list has none.
    pub fn items(&self) -> Items<'v> {
        let [old, new] = [self.before(), self.after()].map(Value::items);
        Items { list: self.clone(), old, new, pairing: Pairing::of_items(old, new) }
    }

    /// The planned item at `index`, without a partner.
    pub fn planned_item(&self, index: usize) -> Self {
        self.part(Descent::Item(index), None, self.after().items().get(index))
    }

    fn part<'w>(&self, step: Descent, stored: Option<&'w Value>, planned: Option<&'w Value>) -> Node<'w>
    where
        'v: 'w,
    {
        Node {
            resource: self.resource,
            path: self.path.then(step),
            stored,
            planned,
            row: None,
            context: self.context,
        }
    }

    /// The documents in two strings, by what they mean.
    pub fn opened(&self) -> Option<Opened> {
        self.opened_as(Language::Json).or_else(|| self.open(Language::Yaml, Value::json_or_yaml))
    }

    /// What two strings hold in one language. A YAML word such as `no` stays as it is written.
    pub fn opened_as(&self, language: Language) -> Option<Opened> {
        let sorted_yaml = |text: &Value| {
            let mut document = text.yaml_as_written()?;
            document.sort_keys();
            Some(document)
        };
        match language {
            Language::Json => self.open(language, Value::document),
            Language::Yaml => self.open(language, sorted_yaml),
            Language::Base64 => self.open(language, Value::base64_text),
        }
    }

    fn open(&self, language: Language, read: impl Fn(&Value) -> Option<Value>) -> Option<Opened> {
        Some(Opened { language, sides: [read(self.before())?, read(self.after())?] })
    }

    /// The root of what this node's strings hold.
    pub fn within<'w>(&self, opened: &'w Opened) -> Node<'w>
    where
        'v: 'w,
    {
        self.part(Descent::Document, Some(&opened.sides[0]), Some(&opened.sides[1]))
    }
}

impl<'v> Items<'v> {
    /// Each planned item that differs from its partner or has none, with its index.
    pub fn planned(&self) -> impl Iterator<Item = (usize, Node<'v>)> {
        let stored = self.pairing.old_of_new.iter().map(|partner| partner.map(|from| &self.old[from]));
        let differing = stored.zip(self.new).enumerate().filter(|(_, (old, new))| *old != Some(new));
        differing.map(|(at, (old, new))| (at, self.list.part(Descent::Item(at), old, Some(new))))
    }

    /// The stored items without a partner.
    pub fn removed(&self) -> Vec<Node<'v>> {
        let mut new_of_old = vec![None; self.old.len()];
        for (to, from) in self.pairing.old_of_new.iter().enumerate() {
            from.iter().for_each(|from| new_of_old[*from] = Some(to));
        }
        let mut previous = None;
        let mut removed = Vec::new();
        for (item, partner) in self.old.iter().zip(new_of_old) {
            match partner {
                Some(_) => previous = partner,
                None => removed.push(self.list.part(Descent::ItemAfter(previous), Some(item), None)),
            }
        }
        removed
    }
}

/// Whether a value is an object, or blocks.
pub(super) fn holds_block(value: &Value) -> bool {
    value.is_map() || value.items().first().is_some_and(Value::is_map)
}
