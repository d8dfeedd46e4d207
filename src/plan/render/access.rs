//! Which way access moves: the note on a title, its remarks, and the first lines of a report.

use foldhash::HashMap;

use super::layout::Named;
use super::lines::{Line, Tone, counted};
use crate::access::{Assessment, Direction, RemarkKind, Risk};
use crate::plan::report::{AfterApply, Entry, Section};

/// A policy that allows `iam:*` and forty other wildcards has as many remarks.
const MAX_REMARKS: usize = 4;
/// How many resources the first lines name for one risk, and how many plans for one resource.
const MAX_RISKY: usize = 8;
const MAX_PLANS: usize = 3;

/// All that a block says about direction. Changes that differ in it never share a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Movement<'r> {
    pub assessment: &'r Assessment,
    after_apply: Option<AfterApply>,
}

impl<'r> Movement<'r> {
    pub fn of(entry: &'r Entry) -> Option<Self> {
        Some(Self { assessment: entry.assessment.as_deref()?, after_apply: entry.after_apply })
    }

    pub fn direction(self) -> Direction {
        self.assessment.direction
    }

    /// Such as ` (wider: public, admin)`.
    pub fn note(self) -> String {
        let direction = match self.direction() {
            Direction::Wider => "wider",
            Direction::Unknown => "direction unknown",
            Direction::Narrower => "narrower",
            Direction::Same => "same access",
        };
        let lifts_deny = self.assessment.remarks.iter().any(|remark| remark.kind == RemarkKind::LiftsDeny);
        let risks = self.assessment.risks().into_iter().map(Risk::name);
        let risks = Vec::from_iter(risks.chain(lifts_deny.then_some("lifts a deny"))).join(", ");
        let after_apply = match self.after_apply {
            Some(AfterApply::Undone) => " (this apply undoes it)",
            Some(AfterApply::ChangedAgain) => " (this apply changes it again)",
            Some(AfterApply::Stays) => " (it stays after this apply)",
            None => "",
        };
        format!(" ({direction}{}{risks}){after_apply}", if risks.is_empty() { "" } else { ": " })
    }

    pub fn remarks(self, is_verbose: bool) -> Vec<Line> {
        let mut remarks = Vec::from_iter(&self.assessment.remarks);
        // The title says that.
        remarks.retain(|remark| remark.kind != RemarkKind::LiftsDeny);
        if !is_verbose {
            // One doubt explains an unknown direction, and beside a widening none matters.
            let mut may_doubt = self.direction() == Direction::Unknown;
            remarks.retain(|it| it.kind != RemarkKind::NotUnderstood || std::mem::take(&mut may_doubt));
        }
        let mut lines = Vec::new();
        for alike in remarks.chunk_by(|a, b| a.kind.risk() == b.kind.risk()) {
            let shown = if is_verbose || alike.len() <= MAX_REMARKS + 1 { alike.len() } else { MAX_REMARKS };
            let texts = alike[..shown].iter().map(ToString::to_string);
            let more = (shown < alike.len()).then(|| format!("and {} more (-v)", alike.len() - shown));
            lines.extend(texts.chain(more).map(|text| match alike[0].kind.risk() {
                Some(risk) => Line::new(1, Tone::Warning, format!("{}: {text}", risk.name())),
                None => Line::new(1, Tone::Aside, text),
            }));
        }
        lines
    }
}

/// The changes of access in one section of some plans.
pub struct Tally<'r> {
    /// Each with the name of its plan.
    entries: Vec<(&'r str, &'r Entry, &'r Assessment)>,
}

impl<'r> Tally<'r> {
    pub fn of(plans: &[Named<'r>], section: Section) -> Self {
        let mut entries = Vec::new();
        for &(plan, report) in plans {
            let in_section = report.entries.iter().filter(|entry| entry.section == section);
            entries.extend(in_section.filter_map(|entry| Some((plan, entry, entry.assessment.as_deref()?))));
        }
        Self { entries }
    }

    pub fn count(&self, direction: Direction) -> usize {
        self.entries.iter().filter(|(.., assessment)| assessment.direction == direction).count()
    }

    pub fn may_widen(&self) -> bool {
        self.entries.iter().any(|(.., assessment)| assessment.may_widen())
    }

    /// Such as `2 wider, 1 narrower`.
    pub fn counts(&self) -> String {
        let counts = Direction::WIDEST_FIRST.map(|direction| (self.count(direction), direction.name()));
        let found = counts.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(found.map(|(count, name)| format!("{count} {name}"))).join(", ")
    }

    /// Each risk that occurs, with the resources that have it. `quote` makes a name fit to print.
    pub fn risky(&self, quote: impl Fn(&str) -> String) -> Vec<(Risk, String)> {
        let names = Risk::ALL.map(|risk| (risk, self.names_with(risk, &quote).join(", ")));
        names.into_iter().filter(|(_, names)| !names.is_empty()).collect()
    }

    fn names_with(&self, risk: Risk, quote: &impl Fn(&str) -> String) -> Vec<String> {
        let mut addresses = Vec::new();
        let mut plans_of = HashMap::<&str, Vec<&str>>::default();
        for (plan, entry, _) in self.entries.iter().filter(|(.., it)| it.risks().contains(&risk)) {
            let plans = plans_of.entry(&entry.address).or_default();
            addresses.extend(plans.is_empty().then_some(entry.address.as_str()));
            plans.push(plan);
        }
        let name = |address: &&str| match &plans_of[address][..] {
            ["", ..] => quote(address),
            plans if plans.len() > MAX_PLANS => {
                format!("{} (in {})", quote(address), counted(plans.len(), "plan", "plans"))
            }
            plans => format!(
                "{} (in {})",
                quote(address),
                Vec::from_iter(plans.iter().map(|it| quote(it))).join(", ")
            ),
        };
        let mut names = Vec::from_iter(addresses.iter().take(MAX_RISKY).map(name));
        if addresses.len() > MAX_RISKY {
            names.push(format!("and {} more", addresses.len() - MAX_RISKY));
        }
        names
    }
}
