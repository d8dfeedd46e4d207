//! The arguments of the program and of the formatter.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ColorChoice, CommandFactory, Parser, Subcommand, ValueEnum};

use super::{Failure, align, folder_hint, learn, plan, rules, state};
use crate::format::Rule;

/// Gives the policies and unordered lists in Terraform and OpenTofu files one canonical form.
#[derive(Parser)]
#[command(name = "tfnorm", version)]
#[command(override_usage = "tfnorm [OPTIONS] [PATH]...\n       tfnorm <COMMAND> [OPTIONS]")]
#[command(after_help = "Exit codes: 0 clean or rewritten, 1 would change (--check, --diff), 2 error.")]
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
    /// Show what a plan really changes, and why a policy is unknown
    Plan(plan::PlanArgs),
    /// Print a canonical, masked view of a state, for diffing
    State(state::StateArgs),
    /// Copy an API's own order from a plan into the source
    Align(align::AlignArgs),
    /// List the rules, or explain one
    Rules(rules::RulesArgs),
    /// Print [[list]] rows for the set-typed arguments that this repository uses
    Learn(learn::LearnArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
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
    /// Files and folders to format, or `-` for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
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
    /// Skip files and folders that match, as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Apply exclusions to paths given on the command line too
    #[arg(long)]
    pub force_exclude: bool,
    /// The file that standard input stands for, whose folder and settings then apply
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
}

impl FormatArgs {
    /// Each `--exclude` may list several patterns, with commas outside braces between them.
    pub fn exclusions(&self) -> Vec<String> {
        let mut depth = 0;
        let mut is_separator = |character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == ',' && depth == 0
        };
        self.exclude
            .iter()
            .flat_map(|list| list.split(&mut is_separator).map(str::to_owned).collect::<Vec<_>>())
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
    /// Also list what was left alone, and why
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

/// Terraform spells long options with one dash, and people bring the habit along.
pub fn terraform_spelling_hint(arguments: &[OsString]) -> Option<String> {
    let mut options = arguments
        .iter()
        .skip(1)
        .filter_map(|argument| argument.to_str())
        .take_while(|argument| *argument != "--");
    options.find_map(|option| {
        let advice = match option {
            "-check" | "-diff" | "-help" | "-version" => format!("write `-{option}`"),
            "-recursive" | "--recursive" => "folders are always walked recursively, so leave it out".into(),
            "-no-color" => "write `--color never`".into(),
            "-write=false" => "write `--check`".into(),
            _ => return None,
        };
        Some(format!("`{option}` is Terraform's spelling; {advice}"))
    })
}

/// In `tfnorm --check plan`, the option belongs to the formatter and `plan` is a subcommand. One of them is a slip.
pub fn misplaced_option(matches: &ArgMatches) -> Option<Failure> {
    let subcommand = matches.subcommand_name()?;
    let command = Cli::command();
    let mut options = command.get_arguments().filter(|option| !option.is_global_set());
    let given = options
        .find(|option| matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine))?;
    let advice = folder_hint(subcommand).unwrap_or_else(|| "a subcommand's options go after it".into());
    Some(Failure(format!(
        "`--{}` cannot stand before the subcommand `{subcommand}`; {advice}",
        given.get_long()?
    )))
}
