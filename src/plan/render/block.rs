//! Lines under one title, with the resources and the plans that they are true of.

use std::ops::Deref;

use foldhash::HashMap;

use super::access::Movement;
use super::layout::Heading;
use super::lines::{Line, Tone, Writer, labelled, packed};
use crate::access::Direction;
use crate::plan::report::{Entry, Section};
use crate::tfjson::Action;

/// How many resources a block names, unless they are deleted or replaced or their access changes.
pub const MAX_ADDRESSES: usize = 50;
const MAX_READS: usize = 3;
/// How many plans a block names for one resource. The counts of each plan have all their names.
const MAX_PLANS: usize = 24;

/// An entry with the name of its plan, which is empty in a report of one.
#[derive(Clone, Copy)]
pub struct Listed<'r> {
    pub plan: &'r str,
    pub entry: &'r Entry,
}

impl Deref for Listed<'_> {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        self.entry
    }
}

pub struct Block<'r> {
    pub heading: Heading,
    pub verb: &'static str,
    /// Those that the lines are true of. A note has none.
    pub entries: Vec<Listed<'r>>,
    /// The rest of the title.
    pub notes: String,
    pub lines: Vec<Line>,
    pub movement: Option<Movement<'r>>,
    /// Those that a note is about.
    pub plans: Vec<&'r str>,
    pub names_all_plans: bool,
}

impl<'r> Block<'r> {
    /// A block that is about no entry.
    pub fn of_note(heading: Heading, title: String, lines: Vec<Line>) -> Self {
        Self { notes: title, lines, ..Self::of_entries(heading, "", Vec::new()) }
    }

    pub fn of_entries(heading: Heading, verb: &'static str, entries: Vec<Listed<'r>>) -> Self {
        Self {
            heading,
            verb,
            entries,
            notes: String::new(),
            lines: Vec::new(),
            movement: None,
            plans: Vec::new(),
            names_all_plans: false,
        }
    }

    pub fn is_about_access(&self) -> bool {
        self.heading.is_about_access()
    }

    /// The direction that gives the block its colour. A delete keeps its own.
    pub fn direction(&self) -> Option<Direction> {
        self.movement.filter(|_| self.is_about_access()).map(Movement::direction)
    }

    /// The entries at each address.
    fn by_address<'b>(entries: &'b [Listed<'r>]) -> impl Iterator<Item = &'b [Listed<'r>]> {
        entries.chunk_by(|a, b| a.address == b.address && a.plan != b.plan)
    }

    fn has_one_address(&self) -> bool {
        Self::by_address(&self.entries).count() == 1
    }

    /// How many of its entries the block names.
    pub fn named(&self, is_verbose: bool) -> usize {
        let limit = if self.verb == Action::Read.name() { MAX_READS } else { MAX_ADDRESSES };
        let is_grave = self.heading == Heading::Destructive || self.is_about_access();
        let names_all = is_verbose || is_grave || Self::by_address(&self.entries).count() <= limit + 1;
        Self::by_address(&self.entries).take(if names_all { usize::MAX } else { limit }).map(<[_]>::len).sum()
    }

    /// Adds what keeps no two blocks apart, once all its entries are there.
    pub fn finish(&mut self, writer: &mut Writer) {
        self.gather_addresses();
        let is_minor = self.heading >= Heading::Accepted
            || self.entries.first().is_some_and(|entry| entry.section == Section::Output);
        // Noise and outputs mostly have one line, which then follows the address.
        let only_line =
            if is_minor && self.has_one_address() && self.lines.len() == 1 { self.lines.pop() } else { None };
        let direction = self.direction();
        self.lines.iter_mut().for_each(|line| line.direction = direction);
        if let Some(movement) = self.movement {
            self.notes += &movement.note();
            self.lines.splice(..0, movement.remarks(writer.is_verbose));
        }
        if let Some(line) = only_line {
            self.notes = format!("{}: {}", self.notes, line.text);
        }
    }

    /// Puts the entries that several plans have at one address next to each other.
    pub fn gather_addresses(&mut self) {
        if self.entries.iter().any(|entry| entry.plan != self.entries[0].plan) {
            let mut firsts = HashMap::default();
            for (at, listed) in self.entries.iter().enumerate() {
                firsts.entry(&listed.entry.address).or_insert(at);
            }
            self.entries.sort_by_cached_key(|listed| firsts[&listed.entry.address]);
        }
    }

    /// Adds what each replacement removes.
    pub fn name_replaced(&mut self, writer: &mut Writer) {
        let json = |listed: &Listed<'r>| listed.entry.replaced.as_ref().map(|it| it.json());
        let is_one =
            self.has_one_address() && self.entries.iter().all(|it| json(it) == json(&self.entries[0]));
        let named = if is_one { &self.entries[..1] } else { &self.entries[..] };
        for (entry, content) in named.iter().filter_map(|it| Some((it, it.replaced.as_ref()?))) {
            let first = writer.lines.len();
            writer.content(1, Tone::Unchanged, &content.value());
            if !is_one && let Some(line) = writer.lines.get_mut(first) {
                let text = format!("{}: {}", labelled(entry.plan, &entry.address), line.text);
                *line = Line::new(line.depth, line.tone, text);
            }
        }
        // Many names go last, since a comment that is too long loses its last lines.
        let at = if is_one { 0 } else { self.lines.len() };
        self.lines.splice(at..at, writer.lines.drain(..));
    }

    /// The title, and the addresses and the plans of the first `named` entries where the title does not say them.
    pub fn head(&self, named: usize) -> Vec<Line> {
        let plans = if self.entries.is_empty() { self.plans.clone() } else { plans_of(&self.entries) };
        let only_plan = plans.first().filter(|first| plans.iter().all(|plan| plan == *first));
        let tone = if self.heading >= Heading::Accepted { Tone::Aside } else { Tone::Title };
        let title = Line::new(0, tone, labelled(only_plan.unwrap_or(&""), &self.title()));
        let mut lines = vec![Line { direction: self.direction(), ..title }];

        let shown = &self.entries[..named.min(self.entries.len())];
        let more = (shown.len() < self.entries.len())
            .then(|| format!("and {} more (-v)", self.entries.len() - named));
        let mut add = |depth, parts: Vec<String>| {
            lines.extend(packed(parts).into_iter().map(|row| Line::new(depth, Tone::Aside, row)));
        };
        match (only_plan, self.entries.len()) {
            (Some(_), 0 | 1) => {}
            (Some(_), _) => add(1, shown.iter().map(|it| address(it)).chain(more).collect()),
            (None, 0) => add(1, self.in_plans(&plans)),
            (None, _) if self.has_one_address() => {
                add(1, self.in_plans(&plans_of(shown)).into_iter().chain(more).collect())
            }
            (None, _) => {
                for (plans, addresses) in Self::by_plans(shown) {
                    if let ([plan], [address]) = (&plans[..], &addresses[..]) {
                        add(1, vec![labelled(plan, address)]);
                    } else {
                        add(1, self.in_plans(&plans));
                        add(2, addresses);
                    }
                }
                add(1, Vec::from_iter(more));
            }
        }
        lines
    }

    /// The parts of `in dev, prod`.
    fn in_plans(&self, plans: &[&str]) -> Vec<String> {
        let names_all = self.names_all_plans || plans.len() <= MAX_PLANS + 1;
        let (named, others) = plans.split_at(if names_all { plans.len() } else { MAX_PLANS });
        let name = |(at, plan): (usize, &&str)| [if at == 0 { "in " } else { "" }, plan].concat();
        let more = (!others.is_empty()).then(|| format!("and {} more (-v)", others.len()));
        named.iter().enumerate().map(name).chain(more).collect()
    }

    fn title(&self) -> String {
        let Self { verb, notes, entries, .. } = self;
        match &entries[..] {
            [] => notes.clone(),
            [first, ..] if self.has_one_address() => format!("{verb} {}{notes}", address(first)),
            [first, ..] if first.section == Section::Output => {
                format!("{verb} {} outputs{notes}", entries.len())
            }
            [first, ..] if first.action == Action::Read => {
                format!("{verb} {} data sources{notes}", entries.len())
            }
            _ => format!("{verb} {} resources{notes}", entries.len()),
        }
    }

    /// Each list of plans, with the addresses that just those have.
    fn by_plans(entries: &[Listed<'r>]) -> Vec<(Vec<&'r str>, Vec<String>)> {
        let mut groups: Vec<(_, Vec<_>)> = Vec::new();
        let mut places = HashMap::default();
        for alike in Self::by_address(entries) {
            let at = *places.entry(plans_of(alike)).or_insert_with_key(|plans| {
                groups.push((plans.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[at].1.push(address(&alike[0]));
        }
        groups
    }
}

fn plans_of<'r>(entries: &[Listed<'r>]) -> Vec<&'r str> {
    entries.iter().map(|entry| entry.plan).collect()
}

fn address(entry: &Entry) -> String {
    [if entry.section == Section::Output { "output." } else { "" }, &entry.address].concat()
}
