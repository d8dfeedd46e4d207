//! The command that makes the changes that `--check` or `--diff` found.

use std::ffi::{OsStr, OsString};

use clap::CommandFactory;

use super::args::Cli;

/// A command line without the options that keep it from writing.
pub struct FixCommand<'a>(Vec<&'a OsStr>);

impl<'a> FixCommand<'a> {
    /// `arguments` start with the program's name.
    pub fn of(arguments: &'a [OsString]) -> Self {
        let (mut kept, mut arguments) = (Vec::new(), arguments.iter().skip(1));
        while let Some(argument) = arguments.next() {
            match argument.to_str().unwrap_or_default() {
                "--" => kept.extend(std::iter::once(argument).chain(&mut arguments)),
                "--output-format" | "--color" | "--fail-on" => drop(arguments.next()),
                "--check" | "--diff" | "-q" | "--quiet" | "-v" | "--verbose" => {}
                option
                    if ["--output-format=", "--color=", "--fail-on="]
                        .iter()
                        .any(|it| option.starts_with(it)) => {}
                _ => kept.push(argument),
            }
        }
        Self(kept.into_iter().map(OsString::as_os_str).collect())
    }

    /// Leaves out the paths that `is_done` names, since a hook passes every staged file.
    pub fn without(mut self, is_done: impl Fn(&OsStr) -> bool) -> Self {
        let command = Cli::command();
        let with_value = command.get_arguments().filter(|option| option.get_action().takes_values());
        let with_value: Vec<_> =
            with_value.filter_map(|option| Some(format!("--{}", option.get_long()?))).collect();
        let mut is_value = false;
        self.0.retain(|word| {
            let takes_value = with_value.iter().any(|option| *word == option.as_str());
            std::mem::replace(&mut is_value, takes_value) || !is_done(word)
        });
        self
    }

    /// Quoted for a shell. With `reads_stdin`, it shows that the input has to be piped in again.
    pub fn text(&self, reads_stdin: bool) -> String {
        let quoted = |word: &&OsStr| {
            let word = word.to_string_lossy();
            let is_plain =
                !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,:@+".contains(c));
            if is_plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) }
        };
        let pipe = if reads_stdin { "... | " } else { "" };
        format!("{pipe}tfnorm{}", self.0.iter().map(quoted).collect::<String>())
    }
}
