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

    /// The command alone, without the pipe that it may need.
    pub fn words(&self) -> String {
        let mut words = vec!["tfnorm align".to_owned()];
        words.extend(self.plans.iter().map(|plan| shell_word(plan)));
        words.extend(self.previous.iter().map(|plan| format!("--previous {}", shell_word(plan))));
        words.extend(self.source.iter().map(|folder| format!("--source {}", shell_word(folder))));
        words.extend(match self.goal {
            AlignGoal::Order => None,
            AlignGoal::OrderAndValues => Some("--values".to_owned()),
            AlignGoal::IgnoreChanges => Some("--ignore-changes".to_owned()),
        });
        words.extend(self.targets.iter().map(|target| format!("--target {}", shell_word(target))));
        words.extend(self.allows_dirty.then(|| "--allow-dirty".to_owned()));
        words.join(" ")
    }
}

impl fmt::Display for AlignCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reads_stdin = self.plans.is_empty() || self.plans.iter().any(|plan| plan == "-");
        write!(f, "{}{}", if reads_stdin { "... | " } else { "" }, self.words())
    }
}

pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=,:@+".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
