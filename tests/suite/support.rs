//! Scratch folders, and the binary run in them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    pub fn both(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Asserts the exit code, and that each text was printed.
    #[track_caller]
    pub fn expect(&self, code: i32, texts: &[&str]) -> &Self {
        let printed = self.both();
        assert_eq!(self.code, code, "{printed}");
        for text in texts {
            assert!(printed.contains(text), "`{text}` is not in:\n{printed}");
        }
        self
    }
}

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfnorm"));
    command.current_dir(folder);
    for variable in ["CLICOLOR_FORCE", "NO_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR"] {
        command.env_remove(variable);
    }
    command
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn run_in(folder: &Path, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    finish(command(folder).args(arguments), input)
}

/// Every file below `root`, by relative path.
pub fn files_below(root: &Path) -> Files {
    let paths = walkdir::WalkDir::new(root).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let name = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    paths.filter_map(|path| Some((name(&path), fs::read(&path).ok()?))).collect()
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn with(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Self {
        let scratch = Self(tempfile::Builder::new().prefix("tfnorm").tempdir().unwrap());
        for (name, content) in files {
            let path = scratch.path(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs Git in `folder`, with none of the user's own settings.
    pub fn git(&self, folder: &str, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(arguments.split_whitespace());
        git.current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", "/dev/null");
        finish(&mut git, "").expect(0, &[]);
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Files {
        files_below(self.0.path())
    }

    /// Runs with arguments separated by spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    /// Runs `align` on a plan whose differences the plan before it had too.
    pub fn align_with_proof(&self, flags: &str, plan: &str) -> Outcome {
        let dated = |timestamp: &str| {
            let mut plan: serde_json::Value = serde_json::from_str(plan).unwrap();
            plan["timestamp"] = timestamp.into();
            plan.to_string()
        };
        self.write("previous.json", &dated("2020-01-01T00:00:00Z"));
        self.pipe(&format!("align --previous previous.json {flags}"), dated("2020-01-02T00:00:00Z"))
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        run_in(self.0.path(), &arguments.split_whitespace().collect::<Vec<_>>(), input)
    }
}

/// An IAM policy resource whose `Action` is this expression, on line 2.
pub fn policy(actions: &str) -> String {
    format!(
        "resource \"aws_iam_policy\" \"p\" {{\n  \
         policy = jsonencode({{ Statement = [{{ Effect = \"Allow\", Action = {actions} }}] }})\n}}\n"
    )
}

pub fn unsorted() -> String {
    policy(r#"["b", "a"]"#)
}

pub fn sorted() -> String {
    policy(r#"["a", "b"]"#)
}
