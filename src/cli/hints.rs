//! Slips on the command line that the argument parser would accept, or would not explain.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};

use super::Failure;
use super::args::Cli;

/// Terraform spells long options with one dash, and people bring the habit along.
pub fn terraform_spelling(arguments: &[OsString]) -> Option<Failure> {
    let is_align = arguments.iter().any(|argument| argument == "align");
    let options = arguments.iter().skip(1).filter_map(|argument| argument.to_str());
    options.take_while(|option| *option != "--").find_map(|option| {
        let advice = match option {
            "-check" | "-diff" | "-help" | "-version" => format!("write `-{option}`"),
            _ if is_align && option.split('=').next() == Some("-target") => format!("write `-{option}`"),
            "-recursive" | "--recursive" => "folders are always walked recursively, so leave it out".into(),
            "-no-color" => "write `--color never`".into(),
            "-write=false" => "write `--check`".into(),
            _ => return None,
        };
        Some(Failure(format!("`{option}` is Terraform's spelling; {advice}")))
    })
}

/// In `tfnorm --check plan`, the option belongs to the formatter and `plan` is a subcommand. One of them is a slip.
pub fn misplaced_option(matches: &ArgMatches) -> Option<Failure> {
    let subcommand = matches.subcommand_name()?;
    let command = Cli::command();
    let mut options = command.get_arguments().filter(|option| !option.is_global_set());
    let given = options
        .find(|option| matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine))?;
    let advice = folder_named(subcommand).unwrap_or_else(|| "a subcommand's options go after it".into());
    Some(Failure(format!(
        "`--{}` cannot stand before the subcommand `{subcommand}`; {advice}",
        given.get_long()?
    )))
}

/// `tfnorm check .` would rewrite the folder that its user meant only to check, and so would `tfnorm plna .`.
pub fn guessed_subcommand(first_path: &Path) -> Option<Failure> {
    let word = first_path.to_str()?;
    let command = match word {
        _ if first_path.symlink_metadata().is_ok() => return None,
        "check" | "lint" | "validate" => "tfnorm --check",
        "diff" => "tfnorm --diff",
        "fmt" | "format" | "fix" | "run" => "tfnorm",
        "version" => "tfnorm --version",
        _ => return misspelt_subcommand(word),
    };
    Some(Failure(format!("`{word}` is neither a subcommand nor a path; run `{command}`")))
}

fn misspelt_subcommand(word: &str) -> Option<Failure> {
    // `plan/` and `plan.tf` are meant as paths.
    if !word.chars().all(char::is_alphanumeric) {
        return None;
    }
    let command = Cli::command();
    let mut names = command.get_subcommands().map(clap::Command::get_name).filter(|name| *name != word);
    let meant = names.find(|name| strsim::osa_distance(&word.to_lowercase(), name) <= 1)?;
    Some(Failure(format!("`{word}` is neither a subcommand nor a path; did you mean `tfnorm {meant}`?")))
}

/// What to say when a subcommand has the name of a folder that the user may have meant.
pub fn folder_named(subcommand: &str) -> Option<String> {
    let hint = || format!("to format the folder `{subcommand}`, run `tfnorm ./{subcommand}`");
    Path::new(subcommand).is_dir().then(hint)
}

/// `tfnorm --check plan.json` finds nothing to format, and would pass for ever in CI.
pub fn plan_as_path(path: &Path) -> Option<String> {
    let mut head = Vec::new();
    if path.is_file() {
        std::fs::File::open(path).ok()?.take(256).read_to_end(&mut head).ok()?;
    }
    let has = |key: &str| memchr::memmem::find(&head, key.as_bytes()).is_some();
    (has("\"format_version\"") && has("\"terraform_version\"")).then(|| {
        format!("{} is Terraform's output, not source; see `tfnorm plan` and `tfnorm state`", path.display())
    })
}
