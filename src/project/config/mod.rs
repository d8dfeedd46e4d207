//! The settings that each folder's `tfnorm.toml` and the command line resolve to.

mod file;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toml::Spanned;

use crate::format::{Edition, Rule, Settings};
use crate::plan::AcceptRow;
use crate::syntax::SyntaxError;
use crate::text::content_start;
use crate::workspace::{FileError, Listing, folder_of};
use file::{ConfigFile, RowPlace};

const FILE_NAME: &str = "tfnorm.toml";

pub enum ConfigSource {
    /// The `tfnorm.toml` nearest to each folder.
    Nearest,
    File(PathBuf),
    Defaults,
}

/// What the command line sets on top of any file.
#[derive(Default)]
pub struct Overrides {
    pub edition: Option<Edition>,
    pub select: Option<Vec<Rule>>,
    pub extend_select: Vec<Rule>,
    pub ignore: Vec<Rule>,
    pub allows_unsafe: bool,
}

/// Patterns in the syntax of `.gitignore`.
pub struct Patterns(Gitignore);

impl Patterns {
    /// Fails with the index of a pattern that is not valid, and why.
    pub fn new<'p>(
        root: &Path,
        patterns: impl IntoIterator<Item = &'p String>,
    ) -> Result<Self, (usize, String)> {
        let mut builder = GitignoreBuilder::new(root);
        builder.allow_unclosed_class(false);
        for (index, pattern) in patterns.into_iter().enumerate() {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
            builder.add_line(None, anchored).map_err(|error| (index, error.to_string()))?;
        }
        builder.build().map(Self).map_err(|error| (0, error.to_string()))
    }

    pub fn none() -> Self {
        Self(Gitignore::empty())
    }

    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.0.matched(path, is_folder).is_ignore()
    }

    pub fn matches_file_or_folder_above(&self, path: &Path) -> bool {
        !self.0.is_empty()
            && path.starts_with(self.0.path())
            && self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}

pub struct Config {
    pub edition: Option<Edition>,
    pub settings: Settings,
    pub exclude: Patterns,
    pub policy_files: Patterns,
    /// The same, as they are written.
    pub policy_file_patterns: Vec<String>,
    pub accept_rows: Vec<AcceptRow>,
    /// The file, and where its rows stand in it.
    pub path: PathBuf,
    pub row_places: Vec<RowPlace>,
}

impl Config {
    /// The `tfnorm.toml` that it was read from, unless it is the defaults.
    pub fn file(&self) -> Option<&Path> {
        Some(&*self.path).filter(|path| *path != Path::new(FILE_NAME))
    }
}

type Loaded = Result<Arc<Config>, FileError>;

/// Finds the configuration of each folder.
pub struct Configs {
    overrides: Overrides,
    /// The configuration of every folder, unless each takes its nearest.
    fixed: Option<Arc<Config>>,
    by_folder: Mutex<HashMap<OsString, Loaded>>,
}

impl Configs {
    pub fn new(source: ConfigSource, overrides: Overrides) -> Result<Self, FileError> {
        let mut configs = Self { overrides, fixed: None, by_folder: Mutex::default() };
        configs.fixed = match source {
            ConfigSource::Nearest => None,
            ConfigSource::File(path) => Some(configs.load(&path, std::fs::read(&path))?),
            ConfigSource::Defaults => Some(configs.defaults()?),
        };
        Ok(configs)
    }

    /// The configuration in the nearest `tfnorm.toml` at or above `folder`.
    pub fn of_folder(&self, folder: &Path) -> Loaded {
        self.nearest(folder, true)
    }

    /// The same for a folder whose listing spares a look for the file.
    pub fn of_listing(&self, listing: &Listing) -> Loaded {
        self.nearest(&listing.folder, listing.may_hold(FILE_NAME))
    }

    fn nearest(&self, folder: &Path, may_hold_file: bool) -> Loaded {
        let cache = || self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = self.fixed.clone().map(Ok).or_else(|| cache().get(folder.as_os_str()).cloned()) {
            return known;
        }
        let path = folder.join(FILE_NAME);
        let config = if may_hold_file && path.symlink_metadata().is_ok() {
            self.load(&path, std::fs::read(&path))
        } else {
            folder.parent().map_or_else(|| self.defaults(), |parent| self.of_folder(parent))
        };
        cache().entry(folder.into()).or_insert(config).clone()
    }

    fn defaults(&self) -> Loaded {
        self.load(Path::new(FILE_NAME), Ok(Vec::new()))
    }

    fn load(&self, path: &Path, bytes: std::io::Result<Vec<u8>>) -> Loaded {
        let bytes = bytes.map_err(|error| FileError::new(path, format!("cannot read: {error}")))?;
        let bytes = &bytes[content_start(&bytes)..];
        let located = |error: SyntaxError| FileError::syntax(path, bytes, &error);
        let file = ConfigFile::parse(bytes).map_err(located)?;
        let patterns = |patterns: &[Spanned<String>]| {
            Patterns::new(folder_of(path), patterns.iter().map(Spanned::get_ref))
                .map_err(|(index, cause)| located(SyntaxError::new(patterns[index].span().start, cause)))
        };
        let settings = Settings {
            catalog: file.catalog().map_err(located)?,
            rules: Rule::ALL.iter().copied().filter(|rule| self.selects(&file, *rule)).collect(),
            allows_unsafe: file.r#unsafe || self.overrides.allows_unsafe,
        };
        Ok(Arc::new(Config {
            edition: self.overrides.edition.or(file.edition),
            settings,
            policy_file_patterns: file.policy_files.iter().map(|pattern| pattern.get_ref().clone()).collect(),
            exclude: patterns(&file.exclude)?,
            policy_files: patterns(&file.policy_files)?,
            accept_rows: file.accept_rows().map_err(located)?,
            path: path.to_owned(),
            row_places: file.row_places(bytes),
        }))
    }

    /// The command line wins over the file, and in each `ignore` wins over selection.
    fn selects(&self, file: &ConfigFile, rule: Rule) -> bool {
        let layer = |below: bool, select: &Option<Vec<Rule>>, extend: &[Rule], ignore: &[Rule]| {
            (select.as_ref().map_or(below, |select| select.contains(&rule)) || extend.contains(&rule))
                && !ignore.contains(&rule)
        };
        let by_file = layer(rule.is_default(), &file.select, &file.extend_select, &file.ignore);
        layer(by_file, &self.overrides.select, &self.overrides.extend_select, &self.overrides.ignore)
    }
}
