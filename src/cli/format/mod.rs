//! The default command: format files, or standard input.

mod run;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::args::{FormatArgs, GlobalArgs};
use super::config::{Configs, Overrides, Patterns};
use super::disk::{Disk, shown};
use super::fix_command::FixCommand;
use super::progress::Progress;
use super::report::{ErrorEntry, Report, Voice};
use super::selection::{Selected, Selection};
use super::terminal::Terminal;
use super::{Failure, Status, hints, write};
use crate::syntax::{MAX_FILE_BYTES, SyntaxError};
use run::Run;

pub fn run(
    args: &FormatArgs,
    global: &GlobalArgs,
    fix_command: FixCommand<'_>,
    terminal: &Terminal,
) -> Result<Status, Failure> {
    if let Some(slip) = args.paths.first().and_then(|path| hints::guessed_subcommand(path)) {
        return Err(slip);
    }
    let mut disk = Disk::new()?;
    let stdin_path = stdin_path(args)?.map(|path| disk.locate(path));
    match &stdin_path {
        Some(path) => disk.overlay = Some((path.clone(), read_stdin()?.into())),
        None => {
            let folders = args.paths.iter().filter(|path| path.is_dir());
            disk.given_folders = folders.filter_map(|path| path.canonicalize().ok()).collect();
        }
    }
    let overrides = Overrides {
        select: args.select.clone(),
        extend_select: args.extend_select.clone(),
        ignore: args.ignore.clone(),
        allows_unsafe: args.allows_unsafe,
    };
    let configs = Configs::new(global, &disk.working_folder, overrides)?;
    let exclude = Patterns::new(&disk.working_folder, &args.exclusions(&disk.working_folder))
        .map_err(|(_, cause)| Failure(format!("--exclude: {cause}")))?;
    let selection = Selection { disk: &disk, configs: &configs, exclude, force_exclude: args.force_exclude };
    let report = Progress::during(terminal, !args.output.quiet, |progress| {
        let Selected { jobs, links, errors } = match &stdin_path {
            Some(path) => selection.of_overlay(path),
            None => selection.of_paths(&args.paths),
        };
        let mut report = Run::new(&disk, links, &args.output, progress).format_all(&jobs);
        report.errors.extend(errors.into_iter().map(|error| ErrorEntry::new(error, &disk.working_folder)));
        if args.output.writes() && stdin_path.is_none() {
            write::write_all(&mut report, &disk.working_folder, progress);
        }
        report
    });
    let stdout_is_taken = stdin_path.is_some() && args.output.writes();
    if let Some((_, old)) = disk.overlay.as_ref().filter(|_| stdout_is_taken && report.errors.is_empty()) {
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
    let fix_command = without_unchanged_files(fix_command, args, &report, &disk).text(stdin_path.is_some());
    let idle = "No .tf file or policy was found";
    let voice =
        Voice { disk: &disk, verb: "reformatted", idle, fix_command, explains: false, stdout_is_taken };
    report.finish(&args.output, &voice, terminal)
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
    let changed: HashSet<_> = report.changed.iter().map(|(path, _)| path.as_str()).collect();
    let is_unchanged = |path: &&PathBuf| {
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && !changed.contains(&*shown(&disk.locate(path), &disk.working_folder))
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
