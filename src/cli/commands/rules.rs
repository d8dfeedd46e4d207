//! `tfnorm rules`.

use clap::Args;

use crate::cli::output::{BOLD, Terminal};
use crate::cli::{Failure, Status, hints};
use crate::format::Rule;

#[derive(Args)]
pub struct RulesArgs {
    /// The rule to explain
    rule: Option<Rule>,
}

pub(super) fn run(args: &RulesArgs, terminal: &Terminal) -> Result<Status, Failure> {
    let style = terminal.stdout.style(BOLD);
    let state = |rule: Rule| if rule.is_default() { "on" } else { "off" };
    if let Some(rule) = args.rule {
        terminal.print(format!("{style}{rule}{style:#} ({} by default)\n\n{}", state(rule), rule.text()))?;
        return Ok(Status::Clean);
    }
    let width = Rule::ALL.iter().map(|rule| rule.name().len()).max().unwrap_or_default();
    let line =
        |rule: &Rule| format!("{style}{rule:width$}{style:#}  {:3}  {}\n", state(*rule), rule.summary());
    terminal.print(Rule::ALL.iter().map(line).collect::<String>())?;
    if let Some(hint) = hints::folder_named("rules") {
        terminal.hint(&hint);
    }
    Ok(Status::Clean)
}
