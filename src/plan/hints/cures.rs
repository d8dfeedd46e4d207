//! Deciding each cure, from what the values suggest and what a dry run of `align` says to that.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::lang::{address_in, enclosing, is_within};
use crate::plan::report::{AlignRun, Attribute, Cure, Entry, HintKind, Lead};

/// Runs `align` for the resources at these addresses without writing, and returns what it would leave alone, by address
/// and path. Without the planned source it can object to nothing.
pub type DryRun<'a> = &'a dyn Fn(AlignRun, &[String]) -> BTreeMap<String, Objection>;

pub struct Objection {
    pub reason: String,
    /// Whether `ignore_changes` may stand in even for noise.
    pub suggests_ignoring: bool,
}

/// A lead, with the place that it is for.
struct Question<'e> {
    address: &'e str,
    path: &'e str,
    lead: &'e Lead,
    may_be_ignored: bool,
    is_of_hint: bool,
}

/// The attribute's own question, and then those of its hints.
fn questions<'e>(address: &'e str, attribute: &'e Attribute) -> impl Iterator<Item = Question<'e>> {
    let may_be_ignored = attribute.may_be_ignored;
    let question = move |path, lead, is_of_hint| Question { address, path, lead, may_be_ignored, is_of_hint };
    let own = attribute.lead.iter().map(move |lead| question(&attribute.path, lead, false));
    own.chain(attribute.hints.iter().map(move |hint| question(&hint.path, &hint.lead, true)))
}

pub fn decide_cures(entries: &mut [Entry], dry_run: DryRun<'_>) {
    let mut answers = Answers::default();
    for run in [AlignRun::Order, AlignRun::Values, AlignRun::NamedValues] {
        let addresses = asking(entries, |question| question.lead.run() == Some(run));
        answers.ask(run, &addresses, dry_run);
    }
    // `--ignore-changes` comes last, since it stands in where another run objects.
    let addresses = asking(entries, |question| answers.wants_ignoring(question));
    answers.ask(AlignRun::IgnoreChanges, &addresses, dry_run);

    for Entry { address, attributes, .. } in entries.iter_mut() {
        for attribute in attributes {
            let cures: Vec<_> =
                questions(address, attribute).map(|question| answers.cure(&question)).collect();
            let mut cures = cures.into_iter();
            attribute.cure = attribute.lead.as_ref().and_then(|_| cures.next());
            attribute.hints.iter_mut().zip(cures).for_each(|(hint, cure)| hint.cure = cure);
        }
    }
    mark_shared_cures(entries);
}

fn asking(entries: &[Entry], asks: impl Fn(&Question<'_>) -> bool) -> Vec<String> {
    let has_question = |entry: &&Entry| {
        entry.attributes.iter().flat_map(|it| questions(&entry.address, it)).any(|it| asks(&it))
    };
    entries.iter().filter(has_question).map(|entry| entry.address.clone()).collect()
}

#[derive(Default)]
struct Answers(HashMap<AlignRun, BTreeMap<String, Objection>>);

impl Answers {
    fn ask(&mut self, run: AlignRun, addresses: &[String], dry_run: DryRun<'_>) {
        if !addresses.is_empty() {
            self.0.insert(run, dry_run(run, addresses));
        }
    }

    /// What `run` objects to at, below or above the place of a question.
    fn objection(&self, run: Option<AlignRun>, question: &Question<'_>) -> Option<&Objection> {
        let objections = self.0.get(&run?).filter(|objections| !objections.is_empty())?;
        let name = address_in(question.address, question.path);
        let below = objections.range(name.clone()..).take_while(|(other, _)| other.starts_with(&name));
        let below = below.filter(|(other, _)| is_within(other, &name)).map(|(_, objection)| objection);
        let above = enclosing(&name).filter_map(|outer| objections.get(outer));
        below.chain(above).next()
    }

    fn wants_ignoring(&self, question: &Question<'_>) -> bool {
        let is_wanted = match (question.lead, self.objection(question.lead.run(), question)) {
            (Lead::Order(Some(_)), _) => false,
            (_, Some(objection)) => question.is_of_hint || objection.suggests_ignoring,
            (lead, None) => matches!(lead, Lead::Refused(_) | Lead::Adopt { may_have_owner: true, .. }),
        };
        is_wanted && question.may_be_ignored
    }

    fn cure(&self, question: &Question<'_>) -> Cure {
        let or_ignore = self.wants_ignoring(question)
            && self.objection(Some(AlignRun::IgnoreChanges), question).is_none();
        match (question.lead, self.objection(question.lead.run(), question)) {
            (Lead::Certain(cure), _) => cure.clone(),
            (Lead::Refused(reason), _) => Cure::Declined { reason: (*reason).to_owned(), or_ignore },
            (Lead::Order(Some(release)), Some(_)) => Cure::Upgrade(release.clone()),
            (_, Some(objection)) => Cure::Declined { reason: objection.reason.clone(), or_ignore },
            (Lead::Order(release), None) => Cure::Align(release.clone()),
            (Lead::Respell, None) => Cure::Respell,
            (&Lead::Adopt { needs_proof, .. }, None) => Cure::Adopt { or_ignore, needs_proof },
        }
    }
}

/// Notes the attributes whose hint or cure several resources have. Their address is left out of the command, so
/// that the change is still told once.
fn mark_shared_cures(entries: &mut [Entry]) {
    let mut holders = HashMap::<(&str, Option<HintKind>), Vec<(usize, usize)>>::default();
    for (at, entry) in entries.iter().enumerate() {
        for (position, attribute) in entry.attributes.iter().enumerate() {
            if !attribute.hints.is_empty() || attribute.cure.as_ref().is_some_and(Cure::has_target) {
                let kind = attribute.hints.first().map(|hint| hint.kind);
                holders.entry((&attribute.label, kind)).or_default().push((at, position));
            }
        }
    }
    let shared: Vec<_> = holders.into_values().filter(|holders| holders.len() > 1).flatten().collect();
    shared.into_iter().for_each(|(at, position)| entries[at].attributes[position].shares_cure = true);
}
