//! Plans on disk: finding them, finding where they were made, and having Terraform convert a binary one.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use crate::tfjson::starts_like_plan;
use crate::workspace::{FileError, FileKind, file_name_of, folder_of, is_hidden};

/// What `terragrunt run --all --json-out-dir` calls each unit's plan.
pub const TERRAGRUNT_PLAN: &str = "tfplan.json";
const TERRAGRUNT_UNIT: &str = "terragrunt.hcl";

/// Folders that hold what Git and Terraform have downloaded, and never a plan of this run.
const DOWNLOADS: [&str; 3] = [".git", ".terraform/modules", ".terraform/providers"];
/// How much of a file is read to tell whether it is a plan.
const HEAD_BYTES: u64 = 512;

/// A file in a folder of plans that must be read.
pub struct Candidate {
    pub path: PathBuf,
    pub evidence: Evidence,
}

/// Why a file is taken for a plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// It is JSON, which may as well be a state or something else.
    Json,
    /// It starts as the output of `show -json` does, and its name does not say that it is a state.
    Shown,
    /// It was given by name, or is called what only plans are.
    Name,
    /// It is the archive that `terraform plan -out` writes.
    Binary,
}

/// The files below `folder` that may be plans, in order of path. Git ignores most plans, so its rules do not apply.
/// Hidden folders count too: Terragrunt puts the plans of a stack below `.terragrunt-stack`.
pub fn plan_files(folder: &Path) -> Vec<Result<Candidate, FileError>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let is_download = |path: &Path| DOWNLOADS.iter().any(|download| path.ends_with(download));
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_download(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let path = entry.into_path();
                let is_in_hidden_folder =
                    path.strip_prefix(folder).is_ok_and(|inside| inside.iter().any(is_hidden));
                match evidence(&path, is_in_hidden_folder) {
                    Ok(evidence) => files.extend(evidence.map(|evidence| Ok(Candidate { path, evidence }))),
                    Err(error) => files.push(Err(FileError::new(&path, format!("cannot read: {error}")))),
                }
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

fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn evidence(path: &Path, is_in_hidden_folder: bool) -> io::Result<Option<Evidence>> {
    let head = head_of(path)?;
    let has_extension = |wanted: &str| path.extension().is_some_and(|extension| extension == wanted);
    // The name of an archive's first member stands at byte 30. That tells a plan from a function's code.
    let is_binary_plan =
        head.starts_with(b"PK\x03\x04") && head.get(30..).is_some_and(|rest| rest.starts_with(b"tfplan"));
    let has_name_of_plan = path.ends_with("tfplan") || has_extension("tfplan");
    let has_name_of_state = file_name_of(path).to_string_lossy().to_lowercase().contains("state");
    // A cache holds whole repositories, with templates that are called `.json` and are none.
    let is_json = starts_like_plan(&head) || (has_extension("json") && !is_in_hidden_folder);
    Ok(if is_binary_plan || (head.starts_with(b"PK") && (has_name_of_plan || has_extension("bin"))) {
        Some(Evidence::Binary)
    } else if has_name_of_plan || path.ends_with(TERRAGRUNT_PLAN) {
        Some(Evidence::Name)
    } else if starts_like_plan(&head) && !is_in_hidden_folder && !has_name_of_state {
        Some(Evidence::Shown)
    } else {
        is_json.then_some(Evidence::Json)
    })
}

pub fn is_binary_plan(path: &Path) -> bool {
    path.is_file() && evidence(path, false).is_ok_and(|evidence| evidence == Some(Evidence::Binary))
}

/// Those of `binaries` whose JSON stands beside them among `plans`: `plan.bin.json` or `plan.json` for `plan.bin`. One
/// `plan.json` cannot stand for both `plan.dev` and `plan.prod`, so there it stands for neither.
pub fn converted<'b>(binaries: &[&'b Path], plans: &HashSet<&Path>) -> HashSet<&'b Path> {
    let mut claims = HashMap::<PathBuf, usize>::default();
    binaries.iter().for_each(|binary| *claims.entry(binary.with_extension("json")).or_default() += 1);
    let has_json = |binary: &&Path| {
        let mut appended = binary.as_os_str().to_owned();
        appended.push(".json");
        let replaced = binary.with_extension("json");
        let stands_for_it = |json: &Path| plans.contains(json) && !is_stale(json, binary);
        stands_for_it(Path::new(&appended)) || (stands_for_it(&replaced) && claims[&replaced] == 1)
    };
    binaries.iter().copied().filter(has_json).collect()
}

/// Whether the JSON was there before the binary plan was made, and so is that of an earlier plan.
fn is_stale(json: &Path, binary: &Path) -> bool {
    let written = json.metadata().and_then(|metadata| metadata.modified()).ok();
    written.zip(time_of_making(binary)).is_some_and(|(written, made)| written < made)
}

/// The time that the archive records for its first member. The file's own time changes with every download.
fn time_of_making(binary: &Path) -> Option<SystemTime> {
    let head = head_of(binary).ok()?;
    // After the member's name comes a field `UT` of five bytes: a flag, and seconds since 1970.
    let seconds = head.get(30..)?.strip_prefix(b"tfplanUT\x05\x00\x01")?.first_chunk()?;
    Some(UNIX_EPOCH + Duration::from_secs(u32::from_le_bytes(*seconds).into()))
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
