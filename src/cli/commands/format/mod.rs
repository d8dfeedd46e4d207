//! The default command: format files, or standard input.

mod run;
mod waiting;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Context;
use super::unused_rows::UnusedRows;
use crate::cli::args::{FailOnLevel, FormatArgs};
use crate::cli::fix_command::FixCommand;
use crate::cli::output::{Progress, Report, ReportOptions};
use crate::cli::{Failure, Status, hints};
use crate::format::Edition;
use crate::paths::Index;
use crate::project::{Disk, Overrides, Patterns, Selected, Selection, real_path};
use crate::syntax::{MAX_FILE_BYTES, SyntaxError};
use crate::workspace::folder_of;
use run::{Outcome, Run};

const EDITION_ONE: &str =
    "edition 1 is now read as edition 2; run `tfnorm` once, commit, and change the 1 to 2";

pub fn run(args: &FormatArgs, mut cx: Context<'_>) -> Result<Status, Failure> {
    if let Some(slip) = args.paths.first().and_then(|path| hints::guessed_subcommand(path)) {
        return Err(slip);
    }
    let stdin_path = stdin_path(args)?.map(|path| cx.disk.locate(path));
    if let Some(path) = &stdin_path {
        cx.disk.overlay = Some((path.clone(), read_stdin()?.into()));
    }
    note_given_paths(&mut cx.disk, stdin_path.as_ref().map_or(&args.paths[..], std::slice::from_ref));
    let overrides = Overrides {
        edition: args.edition,
        select: args.select.clone(),
        extend_select: args.extend_select.clone(),
        ignore: args.ignore.clone(),
        allows_unsafe: args.allows_unsafe,
    };
    let (configs, disk, terminal) = (cx.configs(overrides)?, &cx.disk, cx.terminal);
    let exclude = Patterns::new(&disk.working_folder, &args.exclusions(&disk.working_folder))
        .map_err(|(_, cause)| Failure(format!("--exclude: {cause}")))?;
    let selection = Selection { disk, configs: &configs, exclude, force_exclude: args.force_exclude };
    let mut unused_rows = UnusedRows::default();
    let (jobs, Outcome { report, policy_files }) =
        Progress::during(terminal, !args.output.quiet, |progress| {
            let Selected { jobs, links, errors } = match &stdin_path {
                Some(path) => selection.of_overlay(path),
                None => selection.of_paths(&args.paths),
            };
            let mut outcome =
                Run { index: Index::new(disk, links), output: &args.output, progress }.format_all(&jobs);
            outcome.report.errors.extend(errors);
            if args.output.verbose {
                jobs.iter().for_each(|job| unused_rows.see_file(&job.config, disk, &job.path));
            }
            if args.output.writes() && stdin_path.is_none() {
                outcome.report.write_files(progress);
            }
            (jobs, outcome)
        });
    unused_rows.print(&cx);
    if !args.output.quiet {
        policy_files.print(terminal, disk, &jobs);
        if jobs.iter().any(|job| job.config.edition == Some(Edition::One)) {
            terminal.hint(EDITION_ONE);
        }
    }
    let stdout_is_taken = stdin_path.is_some() && args.output.writes();
    if stdout_is_taken
        && report.errors.is_empty()
        && let Some((_, old)) = &disk.overlay
    {
        let rewrite = report.changed.first().and_then(|(_, rewrite)| rewrite.as_ref());
        terminal.print(&**rewrite.map_or(old, |rewrite| &rewrite.new))?;
    }
    if let [only] = &args.paths[..]
        && report.changed.is_empty()
        && report.unchanged == 0
        && let Some(hint) = hints::plan_as_path(only)
    {
        terminal.hint(&hint);
    }
    let fix_command = without_unchanged_files(FixCommand::of(cx.arguments), args, &report, disk);
    report.finish(&ReportOptions {
        args: &args.output,
        terminal,
        disk,
        verb: "reformatted",
        idle: "No .tf file or policy was found",
        fix_command: fix_command.text(stdin_path.is_some()),
        explains: false,
        left_noun: "list",
        stdout_is_taken,
        fails_on_warning: args.fail_on == Some(FailOnLevel::Warning),
    })
}

/// What is named on the command line belongs to its repository, even if Git ignores it.
fn note_given_paths(disk: &mut Disk, paths: &[PathBuf]) {
    for path in paths {
        match real_path(path) {
            Ok(folder) if folder.is_dir() => disk.given_folders.push(folder),
            real => {
                let names = real.into_iter().chain([disk.locate(path)]);
                disk.folders_of_given_files.extend(names.map(|file| folder_of(&file).to_owned()));
            }
        }
    }
    disk.folders_of_given_files.dedup();
}

fn without_unchanged_files<'a>(
    command: FixCommand<'a>,
    args: &FormatArgs,
    report: &Report,
    disk: &Disk,
) -> FixCommand<'a> {
    if args.output.writes() || report.changed.is_empty() || args.paths.len() < 2 {
        return command;
    }
    let changed: HashSet<_> = report.changed.iter().map(|(path, _)| path).collect();
    let is_unchanged = |path: &&PathBuf| {
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && !changed.contains(&disk.locate(path))
    };
    let unchanged: HashSet<_> = args.paths.iter().filter(is_unchanged).map(|path| path.as_os_str()).collect();
    command.without(|word| unchanged.contains(word))
}

/// The file that standard input stands for, if it is to be read.
fn stdin_path(args: &FormatArgs) -> Result<Option<&Path>, Failure> {
    let is_only = |name: &str| matches!(&args.paths[..], [only] if only.as_os_str() == name);
    match &args.stdin_filename {
        Some(name) if is_only("-") || is_only(".") => Ok(Some(name)),
        None if is_only("-") => Ok(Some(Path::new("<stdin>.tf"))),
        None if !args.paths.contains(&PathBuf::from("-")) => Ok(None),
        _ => Err(Failure("standard input cannot be formatted together with other paths".into())),
    }
}

fn read_stdin() -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let read = io::stdin().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut text);
    read.map_err(|error| Failure(format!("cannot read standard input: {error}")))?;
    SyntaxError::check_readable(&text).map_err(|error| Failure(format!("standard input: {error}")))?;
    Ok(text)
}
