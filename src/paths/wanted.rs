//! Which files a search has to parse, going by their text.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use super::{Sought, Usage};
use crate::text::{Words, is_name_byte, uses_shortcuts};
use crate::workspace::{FileKind, Module, SourceFile};

/// Without one of these words, no argument of a `.tf` file says by its name that it takes a path.
static OPENING_ARGUMENTS: Words =
    Words::new(&["_dir", "_path", "_file", "file_source", "_object", "_blob", "provisioner", "program"]);

/// Which of the uses in a module's files a search needs.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    sought: Sought,
    /// Whether an argument of any name counts. To resolve these takes most of a module's strings.
    any_argument: bool,
}

impl Wanted {
    pub fn in_module(module: &Module<'_>, sought: Sought) -> Self {
        let any_argument = match sought {
            Sought::Handed => true,
            Sought::Opened => false,
            Sought::Code => {
                module.is_terragrunt()
                    || module.members().iter().any(|file| file.text().is_ok_and(|it| spells_path_to_code(it)))
            }
        };
        Self { sought, any_argument }
    }

    pub fn includes(self, usage: Usage) -> bool {
        self.sought.includes(usage)
            && (self.any_argument || !matches!(usage, Usage::Argument | Usage::UnseenInput))
    }

    /// False if the file holds no such use.
    pub fn may_be_in(self, file: &SourceFile) -> bool {
        self.may_be_argument_in(file) || file.text().is_ok_and(|text| calls_file_function(text))
    }

    /// The same for the uses that `arguments_in` finds.
    pub fn may_be_argument_in(self, file: &SourceFile) -> bool {
        let has_shortcut = !self.any_argument && file.kind() != FileKind::Terragrunt && uses_shortcuts();
        !has_shortcut || file.text().ok().is_none_or(|text| OPENING_ARGUMENTS.any_in(text))
    }
}

/// Whether the text spells a path to a folder or to code, such as `"${path.module}/app"`, other than as a `source`.
fn spells_path_to_code(text: &[u8]) -> bool {
    static FOLDERS: Words = Words::new(&["path.module", "path.root", "path.cwd"]);
    static RELATIVE: Words = Words::new(&["\"./", "\"../"]);
    let is_literal_path = |(start, after): (&str, &[u8])| {
        let argument = name_assigned_at_end(&text[..text.len() - after.len() - start.len()]);
        argument != Some(b"source") && may_end_at_code(after)
    };
    FOLDERS.find_in(text).any(|(_, after)| !after.starts_with(b"}/") || may_end_at_code(after))
        || RELATIVE.find_in(text).any(is_literal_path)
}

/// The `name` of a text that ends in `name = `.
fn name_assigned_at_end(text: &[u8]) -> Option<&[u8]> {
    text.trim_ascii_end().strip_suffix(b"=")?.trim_ascii_end().rsplit(|byte| !is_name_byte(*byte)).next()
}

/// False if the rest of a quoted path ends in the extension of another kind of file.
fn may_end_at_code(rest: &[u8]) -> bool {
    let path = rest.split(|byte| b"\"\n".contains(byte)).next().unwrap_or_default().to_str_lossy();
    let path = Path::new(&*path);
    let is_plain = |end: &OsStr| end.as_encoded_bytes().iter().all(u8::is_ascii_alphanumeric);
    !path.extension().is_some_and(is_plain) || FileKind::of(path).is_code()
}

/// Whether the text may call `file`, `templatefile` or a hash of a file.
pub(super) fn calls_file_function(text: &[u8]) -> bool {
    static FILE: Words = Words::new(&["file"]);
    let is_hash = |after: &[u8]| ["md5", "sha", "base64"].iter().any(|end| after.starts_with(end.as_bytes()));
    FILE.find_in(text).any(|(_, after)| after.trim_ascii_start().starts_with(b"(") || is_hash(after))
}
