//! The policy files that wait because some path only may name them, and the `policy-files` line that releases them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use crate::cli::output::{Terminal, shown};
use crate::format::Doubt;
use crate::project::{Config, Disk, Job};
use crate::text::printable;
use crate::workspace::{Files, file_name_of, folder_of, slashed};

/// More expressions than this are only counted.
const MAX_EXPRESSIONS: usize = 3;
/// So many files of one name are worth a wildcard.
const FILES_PER_WILDCARD: usize = 3;

#[derive(Default)]
pub struct PolicyFiles {
    waiting: Vec<(PathBuf, Arc<Config>, Doubt)>,
    /// Those in which there is nothing to rewrite, so that a wildcard may cover them too.
    canonical: HashSet<PathBuf>,
}

impl PolicyFiles {
    pub fn add_waiting(&mut self, job: &Job, doubt: Doubt) {
        self.waiting.push((job.path.clone(), job.config.clone(), doubt));
    }

    pub fn add_canonical(&mut self, job: &Job) {
        self.canonical.insert(job.path.clone());
    }

    pub fn extend(&mut self, other: Self) {
        self.waiting.extend(other.waiting);
        self.canonical.extend(other.canonical);
    }

    pub fn print(&self, terminal: &Terminal, disk: &Disk, jobs: &[Job]) {
        self.print_expressions(terminal, disk);
        let mut by_config = BTreeMap::<PathBuf, (&Config, Vec<&Path>)>::new();
        for (path, config, _) in &self.waiting {
            let file = config
                .file()
                .map_or_else(|| disk.repository_root(folder_of(path)).join("tfnorm.toml"), Into::into);
            by_config.entry(file).or_insert((config, Vec::new())).1.push(path);
        }
        for (file, (config, paths)) in by_config {
            let name = shown(&file, &disk.working_folder);
            terminal.hint(&format!(
                "if nothing hashes or uploads them, release them with this line at the top of {name}"
            ));
            let mut patterns = config.policy_file_patterns.clone();
            patterns.extend(self.patterns(folder_of(&file), paths, disk, jobs));
            // A JSON string is a TOML string too.
            let quoted: Vec<_> =
                patterns.iter().map(|it| serde_json::Value::from(&**it).to_string()).collect();
            terminal.eprint(&format!("policy-files = [{}]\n", printable(&quoted.join(", "))));
        }
    }

    fn print_expressions(&self, terminal: &Terminal, disk: &Disk) {
        let mut counts = BTreeMap::<&Doubt, usize>::new();
        self.waiting.iter().for_each(|(_, _, doubt)| *counts.entry(doubt).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let (named, others) = counts.split_at(counts.len().min(MAX_EXPRESSIONS));
        for (Doubt { path, line, expression }, count) in named {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let place = shown(path, &disk.working_folder);
            let (files, them) = files_wait(*count);
            terminal.note(&format!("{files}, because `{expression}` in {place}{line} may name {them}"));
        }
        if !others.is_empty() {
            let (files, _) = files_wait(others.iter().map(|(_, count)| count).sum());
            terminal.note(&format!("{files} for other paths, which -v names"));
        }
    }

    /// Patterns from `top` that name these files, and no other that declaring would change.
    fn patterns(&self, top: &Path, mut paths: Vec<&Path>, disk: &Disk, jobs: &[Job]) -> Vec<String> {
        let relative = |path: &Path| escaped(&slashed(path.strip_prefix(top).unwrap_or(path)));
        let waiting: HashSet<_> = paths.iter().copied().collect();
        let mut patterns = Vec::new();
        let mut exceptions = Vec::new();
        paths.sort_by_key(|path| (file_name_of(path), *path));
        for namesakes in paths.chunk_by(|a, b| file_name_of(a) == file_name_of(b)) {
            let name = file_name_of(namesakes[0]);
            let holds_all = |folder: &&Path| namesakes.iter().all(|path| path.starts_with(folder));
            let folder = namesakes[0].ancestors().skip(1).find(holds_all).unwrap_or(top);
            let is_covered = |job: &&Job| job.path.ends_with(name) && job.path.starts_with(folder);
            let is_harmless = |job: &Job| {
                job.is_declared_policy || waiting.contains(&*job.path) || self.canonical.contains(&job.path)
            };
            let others = || jobs.iter().filter(is_covered).filter(|job| !is_harmless(job));
            let may_use_wildcard = namesakes.len() >= FILES_PER_WILDCARD
                && disk.given_folders.iter().any(|given| folder.starts_with(given))
                && namesakes.len() >= FILES_PER_WILDCARD + others().count();
            if may_use_wildcard {
                patterns.push(format!("{}/**/{}", relative(folder), escaped(&name.to_string_lossy())));
                exceptions.extend(others().map(|job| format!("!/{}", relative(&job.path))));
            } else {
                patterns.extend(namesakes.iter().map(|path| relative(path)));
            }
        }
        patterns.sort_unstable();
        // Without a slash in front, a bare name would match in every folder.
        let needs_anchor = |pattern: &str| !pattern.contains('/') || pattern.starts_with(['!', '#']);
        let anchored = patterns.into_iter().map(|it| if needs_anchor(&it) { format!("/{it}") } else { it });
        anchored.chain(exceptions).collect()
    }
}

fn files_wait(count: usize) -> (String, &'static str) {
    match count {
        1 => ("1 policy file waits".into(), "it"),
        _ => (format!("{count} policy files wait"), "them"),
    }
}

fn escaped(path: &str) -> String {
    globset::escape(path)
}
