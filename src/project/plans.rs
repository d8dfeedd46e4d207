//! Plans on disk: finding them, finding where they were made, and having Terraform convert a binary one.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use walkdir::WalkDir;

use crate::workspace::{FileError, FileKind, folder_of, is_hidden};

/// What `terragrunt run --all --json-out-dir` calls each unit's plan.
pub const TERRAGRUNT_PLAN: &str = "tfplan.json";
const TERRAGRUNT_UNIT: &str = "terragrunt.hcl";

/// The JSON files below `folder`, in order of path. Git ignores most plans, so its rules do not apply.
pub fn json_files(folder: &Path) -> Vec<Result<PathBuf, FileError>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
        match entry {
            Ok(entry)
                if entry.file_type().is_file() && entry.path().extension().is_some_and(|it| it == "json") =>
            {
                files.push(Ok(entry.into_path()));
            }
            Ok(_) => {}
            Err(error) => {
                let cause = error.io_error().map_or("a loop of symbolic links".into(), io::Error::to_string);
                files.push(Err(FileError::new(
                    error.path().unwrap_or(folder),
                    format!("cannot read: {cause}"),
                )));
            }
        }
    }
    files
}

/// The root module or Terragrunt unit below `source` that one of several plans belongs to, going by its path:
/// `json/dev/app/tfplan.json` belongs to the first of `json/dev/app`, `dev/app` and `app` that is one.
pub fn planned_folder(source: &Path, plan: &Path) -> Option<PathBuf> {
    let is_root = |folder: &PathBuf| {
        let mut names =
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.any(|name| name == TERRAGRUNT_UNIT || FileKind::of(name.as_ref()) == FileKind::Configuration)
    };
    let parts: Vec<_> = folder_of(plan).iter().collect();
    let mut folders = (0..parts.len()).map(|skipped| source.join(PathBuf::from_iter(&parts[skipped..])));
    super::real_path(folders.find(is_root)?).ok()
}

/// Where Terraform ran for `root`: Terragrunt runs it in a copy of the unit and its module, below the unit's cache.
pub fn run_folder(root: &Path) -> PathBuf {
    let walk = WalkDir::new(root.join(".terragrunt-cache")).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())).flatten();
    let units = entries.filter(|entry| entry.file_name() == TERRAGRUNT_UNIT);
    // A downloaded repository may hold units of its own, but nothing was initialised in those.
    let copies = units.map(|unit| folder_of(unit.path()).to_owned()).filter(|copy| is_initialised(copy));
    let newest = copies.max_by_key(|copy| copy.metadata().and_then(|metadata| metadata.modified()).ok());
    newest.unwrap_or_else(|| root.to_owned())
}

fn is_initialised(folder: &Path) -> bool {
    folder.join(".terraform").is_dir()
}

/// The JSON of a binary plan of `root`, or what each program that was tried had to say.
pub fn show_json(plan: &Path, root: &Path) -> Result<Vec<u8>, String> {
    let plan = std::path::absolute(plan).map_err(|error| error.to_string())?;
    // The providers that decode a plan are in the folder where it was made.
    let folder =
        if is_initialised(folder_of(&plan)) { folder_of(&plan).to_owned() } else { run_folder(root) };
    let mut failures = Vec::new();
    // Each refuses the other's plans.
    for program in ["terraform", "tofu"] {
        let mut command = Command::new(program);
        command.args(["show", "-json", "-no-color"]).arg(&plan).current_dir(&folder);
        match command.env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => {
                let message = String::from_utf8_lossy(&output.stderr);
                let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
                failures.push(format!("`{program} show -json` failed ({}): {words}", output.status));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => failures.push(format!("`{program}` cannot be run: {error}")),
        }
    }
    if failures.is_empty() {
        return Err("neither `terraform` nor `tofu` is on PATH to convert it with `show -json`".into());
    }
    Err(failures.join("; "))
}
