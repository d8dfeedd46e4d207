//! The JSON that Terraform wrote, from a file or standard input.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::{Failure, hints};
use crate::project::plans::show_json;
use crate::tfjson::{ReadError, decode_text};

pub struct Input {
    /// As messages show it.
    pub name: String,
    pub text: String,
}

impl Input {
    /// Reads `file`, or standard input for `-` or no file. `producer` is the command whose output is expected.
    pub fn read(file: Option<&Path>, subcommand: &str, producer: &str) -> Result<Self, Failure> {
        Self::read_or_convert(file, subcommand, producer, None)
    }

    /// The same for a plan of the module in `root`. A file may also be the binary plan itself.
    pub fn read_plan(file: Option<&Path>, subcommand: &str, root: &Path) -> Result<Self, Failure> {
        Self::read_or_convert(file, subcommand, "terraform show -json plan.bin", Some(root))
    }

    fn read_or_convert(
        file: Option<&Path>,
        subcommand: &str,
        producer: &str,
        root: Option<&Path>,
    ) -> Result<Self, Failure> {
        // Someone who gives no input may have meant a folder with the name of the subcommand.
        let nothing = |cause: &str| {
            let hint = hints::folder_named(subcommand).map(|hint| format!("; {hint}")).unwrap_or_default();
            Failure(format!("{cause}; run `{producer} | tfnorm {subcommand}`, or name a file{hint}"))
        };
        let path = file.filter(|file| *file != Path::new("-"));
        let name = path.map_or("standard input".into(), Path::to_string_lossy).into_owned();
        let bytes = match path {
            Some(path) if path.is_dir() => return Err(nothing(&format!("{name} is a folder"))),
            Some(path) => std::fs::read(path),
            None if file.is_none() && io::stdin().is_terminal() => return Err(nothing("no input")),
            None => {
                let mut bytes = Vec::new();
                io::stdin().lock().read_to_end(&mut bytes).map(|_| bytes)
            }
        };
        let bytes = bytes.map_err(|error| Failure(format!("{name}: cannot read: {error}")))?;
        let mut text = decode_text(bytes);
        // What came through a pipe is gone, so Terraform could not read it again.
        if let (Err(ReadError::BinaryPlan), Some(path), Some(root)) = (&text, path, root)
            && path.is_file()
        {
            let json = show_json(path, root)
                .map_err(|cause| Failure(format!("{name} is a binary plan, and {cause}")))?;
            text = decode_text(json);
        }
        let text = text.map_err(|error| match error {
            ReadError::BinaryPlan if subcommand == "learn" => {
                nothing(&format!("{name} is a binary plan file"))
            }
            error => Failure(format!("{name}: {error}")),
        })?;
        if path.is_none() && text.trim_start().is_empty() {
            return Err(nothing("standard input is empty"));
        }
        Ok(Self { name, text })
    }

    pub fn failure(&self, error: ReadError) -> Failure {
        Failure(format!("{}: {error}", self.name))
    }
}
