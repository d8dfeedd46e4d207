//! The arguments of the program and of the formatter.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};

use super::commands::{align, learn, plan, rules, state};
use crate::format::{Edition, Rule};

const NOTES: &str = "\
Examples:
  tfnorm --diff    show what would change below this folder
  tfnorm           rewrite it
  terraform show -json plan.bin | tfnorm plan

A `# tfnorm: skip` comment protects the next attribute or block. Settings go in tfnorm.toml.

Exit codes: 0 clean or rewritten, 1 would change (--check, --diff) or --fail-on, 2 error.";

/// Gives the policies and unordered lists in Terraform and OpenTofu files one canonical form.
/// Without a command, it rewrites files in place.
#[derive(Parser)]
#[command(name = "tfnorm", version)]
#[command(override_usage = "tfnorm [OPTIONS] [PATH]...\n       tfnorm <COMMAND> [OPTIONS]")]
#[command(after_help = NOTES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub format: FormatArgs,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what a plan really changes, and why a value is unknown
    Plan(plan::PlanArgs),
    /// Print a canonical, masked view of a state, for diffing
    State(state::StateArgs),
    /// Copy an API's own order or values from a plan into the source
    Align(align::AlignArgs),
    /// List the rules, or explain one
    Rules(rules::RulesArgs),
    /// Print [[list]] rows for the set-typed arguments that this repository uses
    Learn(learn::LearnArgs),
    /// Print a completion script for a shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct GlobalArgs {
    /// Use this file instead of the nearest tfnorm.toml
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "isolated")]
    pub config: Option<PathBuf>,
    /// Ignore every tfnorm.toml
    #[arg(long, global = true)]
    pub isolated: bool,
    /// When to colour the output; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Args)]
pub struct FormatArgs {
    /// Files to format, folders to walk, or `-` for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Pin the canonical form, so that a later release rewrites no more [default: 2]
    #[arg(long, value_name = "NUMBER")]
    pub edition: Option<Edition>,
    /// Also exit with 1 if there is a finding of this level
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<FailOnLevel>,
    /// Also make rewrites that may plan one in-place update
    #[arg(long = "unsafe")]
    pub allows_unsafe: bool,
    /// Run only these rules (see `tfnorm rules`)
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    pub select: Option<Vec<Rule>>,
    /// Run these rules too
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    pub extend_select: Vec<Rule>,
    /// Do not run these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    pub ignore: Vec<Rule>,
    /// Skip files and folders that match these comma-separated patterns, as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Skip excluded and hidden paths even if they are given on the command line
    #[arg(long)]
    pub force_exclude: bool,
    /// The file that standard input stands for, whose folder and settings then apply
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOnLevel {
    Warning,
}

impl FormatArgs {
    /// Each `--exclude` may list several patterns, with commas outside braces between them.
    /// One that starts with the working folder, as `$PWD/vendor` does, is anchored there.
    pub fn exclusions(&self, working_folder: &Path) -> Vec<String> {
        let anchored = |pattern: &str| {
            let below = working_folder.to_str().and_then(|folder| pattern.strip_prefix(folder));
            // In `/infra`, the pattern `/infra/old` may well mean a folder `infra` below it.
            let is_plain_path = !working_folder.join(pattern.trim_start_matches('/')).exists();
            below.filter(|below| below.starts_with('/') && is_plain_path).unwrap_or(pattern).to_owned()
        };
        let mut depth = 0;
        let mut is_separator = |character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == ',' && depth == 0
        };
        self.exclude
            .iter()
            .flat_map(|list| list.split(&mut is_separator).map(anchored).collect::<Vec<_>>())
            .collect()
    }
}

/// The options of every command that edits files.
#[derive(Args)]
pub struct OutputArgs {
    /// Write nothing; list what would change, and exit with 1 if anything would
    #[arg(long)]
    pub check: bool,
    /// Write nothing; print a diff, and exit with 1 if anything would change
    #[arg(long, conflicts_with = "output_format")]
    pub diff: bool,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: OutputFormat,
    /// List every change, and what was left alone and why
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Print only errors and what --check or --diff finds
    #[arg(short, long)]
    pub quiet: bool,
}

impl OutputArgs {
    pub fn writes(&self) -> bool {
        !self.check && !self.diff
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    Text,
    Json,
    Github,
    Sarif,
    Gitlab,
}

impl ValueEnum for Rule {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
