//! Finding the baseline of each plan.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use crate::cli::Failure;
use crate::cli::input::Input;
use crate::project::plans::{Evidence, plan_files};
use crate::project::real_path;
use crate::tfjson::Plan;

pub enum Baselines {
    File(PathBuf),
    Folder(Folder),
}

pub struct Folder {
    path: PathBuf,
    /// The folder of plans, if that is all that was given.
    mirrored: Option<PathBuf>,
    paired: HashSet<PathBuf>,
}

impl Baselines {
    /// `plans` are the files and folders to review.
    pub fn new(path: &Path, plans: &[PathBuf]) -> Result<Self, Failure> {
        let refuse = |cause: &str| Err(Failure(format!("--baseline {}: {cause}", path.display())));
        let mirrored = match plans {
            [folder] if folder.is_dir() => Some(folder.clone()),
            _ => None,
        };
        if let Err(error) = path.metadata() {
            refuse(&format!("cannot read: {error}"))
        } else if !path.is_dir() && (plans.len() > 1 || mirrored.is_some()) {
            refuse("several plans need a folder that holds their baselines under the same names")
        } else if !path.is_dir() {
            Ok(Self::File(path.to_owned()))
        } else if plans.iter().all(|plan| plan == Path::new("-")) {
            refuse("a plan on standard input has no name to look for in a folder; name the baseline's file")
        } else {
            Ok(Self::Folder(Folder { path: path.to_owned(), mirrored, paired: HashSet::default() }))
        }
    }

    /// The file that holds the baseline of `plan`, if there is one.
    pub fn of(&mut self, plan: Option<&Path>) -> Option<PathBuf> {
        match self {
            Self::File(file) => Some(file.clone()),
            Self::Folder(folder) => {
                let file = folder.namesake(plan?)?;
                folder.paired.insert(file.clone());
                Some(file)
            }
        }
    }

    /// How many plans in the folder change something, and were the baseline of none.
    pub fn unpaired(&self) -> usize {
        let Self::Folder(Folder { path, mirrored: Some(_), paired }) = self else { return 0 };
        let files = plan_files(path).into_iter().flatten();
        let files = files.filter(|file| file.evidence != Evidence::Binary && !paired.contains(&file.path));
        let inputs = files.filter_map(|file| Input::read(Some(&file.path), "plan", "").ok());
        inputs.filter(|input| Plan::parse(&input.text).is_ok_and(|plan| !plan.is_idle())).count()
    }
}

impl Folder {
    /// For files that are given one by one, `out/dev/app.json` is looked for under that path, then as `dev/app.json`,
    /// then as `app.json`.
    fn namesake(&self, plan: &Path) -> Option<PathBuf> {
        if let Some(mirrored) = &self.mirrored {
            return Some(self.path.join(plan.strip_prefix(mirrored).ok()?)).filter(|file| file.exists());
        }
        let names: Vec<_> = plan.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let mut files = (0..names.len()).map(|skipped| self.path.join(PathBuf::from_iter(&names[skipped..])));
        // A plan would hide every change of its own.
        files.find(|file| file.is_file() && real_path(file).ok() != real_path(plan).ok())
    }
}
