//! Running `align` without writing, so that a report names no cure that it would decline.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use crate::align::{
    AlignCommand, AlignGoal, AlignOptions, Alignment, Cured, Declined, HandEdit, Reason, Remedy, Subject,
    align, shell_word,
};
use crate::catalog::Catalog;
use crate::cli::commands::align::{check_previous, predates, root_module, unrestorable};
use crate::lang::path_of;
use crate::plan::{AlignRun, Command, DryRun, Objection, Outcome};
use crate::tfjson::Plan;
use crate::workspace::Files;

pub struct DryRunner<'a> {
    pub plan: &'a Plan<'a>,
    pub previous: Option<&'a Plan<'a>>,
    pub files: &'a dyn Files,
    pub root: &'a Path,
    pub catalog: &'a Catalog,
    /// Names the plans and the source as a command must.
    pub names: AlignCommand,
}

impl DryRunner<'_> {
    /// The earlier plan, if `align` would take it.
    fn proof(&self) -> Option<&Plan<'_>> {
        self.previous.filter(|previous| check_previous(self.plan, previous).is_ok())
    }

    fn command(&self, run: AlignRun, targets: &[String]) -> AlignCommand {
        let (goal, targets) = match run {
            AlignRun::Order => (AlignGoal::Order, &[][..]),
            AlignRun::Values => (AlignGoal::OrderAndValues, &[][..]),
            AlignRun::NamedValues => (AlignGoal::OrderAndValues, targets),
            AlignRun::IgnoreChanges => (AlignGoal::IgnoreChanges, targets),
        };
        AlignCommand { goal, targets: targets.to_vec(), ..self.names.clone() }
    }
}

impl DryRun for DryRunner<'_> {
    fn run(&self, run: AlignRun, addresses: &[String]) -> Option<Outcome> {
        let Self { plan, files, root, catalog, .. } = *self;
        let options = AlignOptions {
            command: &self.command(run, addresses),
            plans: std::slice::from_ref(plan),
            previous: self.proof().map(std::slice::from_ref).unwrap_or_default(),
            files,
            root,
            module: &root_module(files, root)?,
            catalog,
            predates_plan: &|path, _| predates(path, plan, None).unwrap_or(false),
            formatter_rewrites: &|_, _| Vec::new(),
        };
        align(&options).ok().map(outcome)
    }

    fn has_proof(&self) -> bool {
        self.proof().is_some()
    }

    fn align_step(&self, command: &Command) -> String {
        let mut align = self.command(command.run, &command.targets);
        align.previous.retain(|_| command.needs_proof);
        let input = if align.plans.is_empty() { " on this plan" } else { "" };
        // With `--allow-dirty` it could undo an edit for good.
        let commit = if command.needs_commit { "commit your files, then " } else { "" };
        format!("{commit}run `{}`{input}", align.words())
    }

    fn format_step(&self) -> String {
        let folder = self.names.source.iter().map(|folder| format!(" {}", shell_word(folder)));
        format!("run `tfnorm{}`", folder.collect::<String>())
    }
}

fn outcome(alignment: Alignment) -> Outcome {
    let mut outcome = Outcome { is_dirty: !unrestorable(&alignment).is_empty(), ..Outcome::default() };
    let targets = targets_by_edit(&alignment.cured);
    for Cured { subject, edit, covers_more } in &alignment.cured {
        outcome.cured.add(path_of(&subject.address, subject.path.steps()), Rc::clone(&targets[edit]));
        outcome.overreached.extend(covers_more.then(|| subject.address.clone()));
    }
    for declined in alignment.declined {
        outcome
            .declined
            .add(path_of(&declined.subject.address, declined.subject.path.steps()), objection(declined));
    }
    outcome
}

/// `align` makes an edit only if all the resources that it changes are named.
fn targets_by_edit(cured: &[Cured]) -> HashMap<usize, Rc<[String]>> {
    let mut targets = HashMap::<_, Vec<_>>::default();
    cured.iter().for_each(|it| targets.entry(it.edit).or_default().push(&it.subject));
    let shortened = |subjects: Vec<&Subject>| {
        let has_several = subjects.iter().any(|subject| subject.address != subjects[0].address);
        let mut names: Vec<_> =
            subjects.iter().map(|it| if has_several { &it.block } else { &it.address }).collect();
        names.dedup();
        names.into_iter().cloned().collect()
    };
    targets.into_iter().map(|(edit, addresses)| (edit, shortened(addresses))).collect()
}

fn objection(Declined { reason, place, by_hand, .. }: Declined) -> Objection {
    Objection {
        reason: reason.to_string(),
        place: place.filter(|_| reason.leaves_place_to_author()),
        by_hand: by_hand.iter().map(HandEdit::to_string).collect(),
        suggests_ignoring: reason.remedy() == Some(Remedy::IgnoreChanges),
        names_call: matches!(reason, Reason::RemoteModule { .. } | Reason::RemoteLifecycle { .. }),
    }
}
