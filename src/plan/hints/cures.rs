//! Deciding each cure, from what the values suggest and what a dry run of `align` says to that.

use foldhash::HashMap;

use super::dry_run::{Command, DryRun, Objection, Outcome};
use super::steps::{Step, word_cures};
use crate::lang::address_in;
use crate::plan::report::{AlignRun, Attribute, Case, Entry, Ignoring, Lead};

/// A command that needs more is too long to be a help.
const MAX_TARGETS: usize = 50;

const ONLY_A_PART: &str = "plan unchanged code, since no command would end the rest of this difference";
const TAKE_BY_HAND: &str = "if the service's value is right, write it by hand";
const LOOK_FOR_UPGRADE: &str = "look for a provider upgrade";

const NO_CASE: &Case = &Case { part: None, ignoring: Ignoring::Never, rows: Vec::new(), remote_call: None };

/// A lead, with the place that it is for.
struct Question<'e> {
    address: &'e str,
    path: &'e str,
    lead: &'e Lead,
    case: &'e Case,
}

impl<'e> Question<'e> {
    fn of(entry: &'e Entry, attribute: &'e Attribute) -> Option<Self> {
        let case = attribute.case.as_deref().unwrap_or(NO_CASE);
        Some(Self { address: &entry.address, path: &attribute.path, lead: attribute.lead.as_ref()?, case })
    }

    /// What a run left alone of all that the lead is for.
    fn objections<'o>(&self, outcome: &'o Outcome) -> Vec<&'o Objection> {
        let at = |path: &str| outcome.declined.around(&address_in(self.address, path));
        match &self.case.part {
            Some(paths) => paths.iter().flat_map(|path| at(path)).collect(),
            None => at(self.path),
        }
    }
}

pub fn decide_cures(entries: &mut [Entry], dry_run: &dyn DryRun) {
    let mut answers = Answers { dry_run, outcomes: HashMap::default() };
    for run in [AlignRun::Order, AlignRun::Values, AlignRun::NamedValues] {
        answers.ask(run, &asking(entries, |question| question.lead.run() == Some(run)));
    }
    // `--ignore-changes` comes last, since it stands in where another run objects.
    answers.ask(AlignRun::IgnoreChanges, &asking(entries, |question| answers.wants_ignoring(question)));
    let steps_of = |entry: &Entry, attribute: &Attribute| {
        Question::of(entry, attribute).map(|question| answers.steps(&question)).unwrap_or_default()
    };
    word_cures(entries, &steps_of, dry_run);
}

fn asking(entries: &[Entry], asks: impl Fn(&Question<'_>) -> bool) -> Vec<String> {
    let has_question =
        |entry: &&Entry| entry.attributes.iter().filter_map(|it| Question::of(entry, it)).any(|it| asks(&it));
    entries.iter().filter(has_question).map(|entry| entry.address.clone()).collect()
}

struct Answers<'d> {
    dry_run: &'d dyn DryRun,
    /// Empty without the source.
    outcomes: HashMap<AlignRun, Outcome>,
}

impl Answers<'_> {
    fn ask(&mut self, run: AlignRun, addresses: &[String]) {
        if !addresses.is_empty() {
            self.outcomes.extend(self.dry_run.run(run, addresses).map(|outcome| (run, outcome)));
        }
    }

    fn objections(&self, question: &Question<'_>) -> Vec<&Objection> {
        let outcome = question.lead.run().and_then(|run| self.outcomes.get(&run));
        outcome.map(|outcome| question.objections(outcome)).unwrap_or_default()
    }

    /// Whether `align` would end a part of the difference by itself.
    fn cures_some(&self, question: &Question<'_>) -> bool {
        let outcome = question.lead.run().and_then(|run| self.outcomes.get(&run));
        outcome.is_some_and(|outcome| {
            !outcome.cured.around(&address_in(question.address, question.path)).is_empty()
        })
    }

    fn wants_ignoring(&self, question: &Question<'_>) -> bool {
        match question.case.ignoring {
            Ignoring::Never => false,
            Ignoring::IfSuggested => {
                !matches!(question.lead, Lead::Order(Some(_)))
                    && self.objections(question).iter().any(|objection| objection.suggests_ignoring)
            }
            Ignoring::Second | Ignoring::First => true,
        }
    }

    /// The command for `run`, if that ends the whole difference of the attribute. Without the source, the values alone
    /// must tell.
    fn command(&self, run: AlignRun, question: &Question<'_>) -> Option<Command> {
        let needs_proof = run == AlignRun::NamedValues && *question.lead == Lead::Adopt { needs_proof: true };
        if question.case.part.is_some() || (needs_proof && !self.dry_run.has_proof()) {
            return None;
        }
        let mut command = Command { run, targets: Vec::new(), needs_proof, needs_commit: false };
        let mut targets = vec![question.address];
        match self.outcomes.get(&run) {
            Some(outcome) => {
                let cured = outcome.cured.around(&address_in(question.address, question.path));
                let is_overreach = outcome.overreached.contains(question.address);
                if cured.is_empty() || is_overreach || !question.objections(outcome).is_empty() {
                    return None;
                }
                let shared = cured.into_iter().flat_map(|targets| targets.iter().take(MAX_TARGETS + 1));
                targets = shared.map(String::as_str).collect();
                command.needs_commit = outcome.is_dirty;
            }
            None if question.case.remote_call.is_some() => return None,
            None => {}
        }
        if matches!(run, AlignRun::NamedValues | AlignRun::IgnoreChanges) {
            targets.sort_unstable();
            targets.dedup();
            command.targets = targets.into_iter().map(str::to_owned).collect();
        }
        (command.targets.len() <= MAX_TARGETS).then_some(command)
    }

    /// The alternatives, the best first.
    fn steps(&self, question: &Question<'_>) -> Vec<Step> {
        let ignore =
            self.wants_ignoring(question).then(|| self.command(AlignRun::IgnoreChanges, question)).flatten();
        let take = match question.lead {
            Lead::Nothing => return Vec::new(),
            Lead::Format if question.case.remote_call.is_none() => return vec![Step::Format],
            Lead::Upgrade(release) => return vec![Step::Say(release.to_string())],
            Lead::Refused(_) => None,
            lead => lead.run().and_then(|run| self.command(run, question)),
        };
        let upgrade = match question.lead {
            Lead::Order(Some(release)) => Some(Step::Say(release.to_string())),
            _ => None,
        };
        match (take, ignore, upgrade) {
            (_, Some(ignore), _) if question.case.ignoring == Ignoring::First => vec![Step::Run(ignore)],
            (Some(take), ignore, upgrade) => {
                [Step::Run(take)].into_iter().chain(ignore.map(Step::IgnoreIfOwned)).chain(upgrade).collect()
            }
            (None, _, Some(upgrade)) => vec![upgrade],
            (None, Some(ignore), None) if matches!(question.lead, Lead::Advice(_)) => {
                vec![self.by_hand(question), Step::Run(ignore)]
            }
            (None, Some(ignore), None) => vec![self.by_hand(question), Step::IgnoreIfOwned(ignore)],
            (None, None, None) if question.case.rows.is_empty() => vec![self.by_hand(question)],
            (None, None, None) => vec![self.by_hand(question), Step::Accept(question.case.rows.clone())],
        }
    }

    /// What is left to the author where no command takes the API's side.
    fn by_hand(&self, question: &Question<'_>) -> Step {
        let objections = self.objections(question);
        let in_module = |advice: &str| match &question.case.remote_call {
            Some(call) => {
                format!("{call} is a downloaded module, so change its arguments or its version; {advice}")
            }
            None => advice.to_owned(),
        };
        let at_place = |reason: &str| match objections.first().and_then(|objection| objection.place.as_ref())
        {
            Some(place) if question.case.remote_call.is_none() => {
                Some(format!("{TAKE_BY_HAND} at {place} ({reason})"))
            }
            _ => None,
        };
        let without_edit = objections.iter().find(|objection| objection.by_hand.is_empty());
        match (question.lead, without_edit) {
            (Lead::Advice(advice), _) => Step::Say(in_module(advice)),
            (_, None) if !objections.is_empty() => Step::Edit {
                edits: objections.iter().flat_map(|objection| objection.by_hand.clone()).collect(),
                leaves_some: self.cures_some(question),
            },
            (_, Some(objection)) if objection.names_call => Step::Explain(objection.reason.clone()),
            (Lead::Refused(reason), _) => Step::Say(
                at_place(reason).unwrap_or_else(|| in_module(&format!("{TAKE_BY_HAND} ({reason})"))),
            ),
            (_, Some(Objection { reason, .. })) => {
                Step::Explain(at_place(reason).unwrap_or_else(|| in_module(reason)))
            }
            _ if question.case.part.is_some() => Step::Say(ONLY_A_PART.into()),
            (Lead::Adopt { .. }, None) => Step::Say(in_module(TAKE_BY_HAND)),
            (_, None) => Step::Say(in_module(LOOK_FOR_UPGRADE)),
        }
    }
}
