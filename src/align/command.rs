//! One run of `align`, as its command line says it.

use std::fmt;

/// What the source takes from the plans.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum AlignGoal {
    #[default]
    Order,
    OrderAndValues,
    IgnoreChanges,
}

/// It prints as a command for a shell.
#[derive(Clone, Default)]
pub struct AlignCommand {
    pub goal: AlignGoal,
    /// The addresses to align; all if there is none.
    pub targets: Vec<String>,
    /// The names of the plan files; none for standard input.
    pub plans: Vec<String>,
    pub previous: Vec<String>,
    /// `None` for the working folder.
    pub source: Option<String>,
    pub allows_dirty: bool,
}

impl AlignCommand {
    /// The same run, with another goal and for one resource.
    pub fn for_resource(&self, goal: AlignGoal, address: &str) -> Self {
        let previous = if goal == AlignGoal::OrderAndValues { self.previous.clone() } else { Vec::new() };
        Self { goal, targets: vec![address.to_owned()], previous, ..self.clone() }
    }
}

impl fmt::Display for AlignCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reads_stdin = self.plans.is_empty() || self.plans.iter().any(|plan| plan == "-");
        write!(f, "{}tfnorm align", if reads_stdin { "... | " } else { "" })?;
        self.plans.iter().try_for_each(|plan| write!(f, " {}", shell_word(plan)))?;
        self.previous.iter().try_for_each(|plan| write!(f, " --previous {}", shell_word(plan)))?;
        self.source.iter().try_for_each(|folder| write!(f, " --source {}", shell_word(folder)))?;
        f.write_str(match self.goal {
            AlignGoal::Order => "",
            AlignGoal::OrderAndValues => " --values",
            AlignGoal::IgnoreChanges => " --ignore-changes",
        })?;
        self.targets.iter().try_for_each(|target| write!(f, " --target {}", shell_word(target)))?;
        f.write_str(if self.allows_dirty { " --allow-dirty" } else { "" })
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=,:@+".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
