//! The names of policy files in scripts and data, which are not resolved.

use std::path::Path;
use std::sync::Arc;

use super::claims::{Extent, Target};
use super::words::Surroundings;
use super::{Place, Usage};
use crate::text::{Pattern, Span, Words, is_name_byte};
use crate::workspace::{SourceFile, file_name_of};

const LONGEST_NAME: usize = 255;
/// How much of a name may stand before its last space or sign.
const LONGEST_ODD_START: usize = 64;

/// Whether the file is prose, our own settings, or a state, which has the names that `fileset` found.
pub(super) fn opens_nothing(path: &Path) -> bool {
    const ENDS: [&str; 7] =
        [".md", ".markdown", ".rst", ".adoc", ".tfstate", ".tfstate.backup", "tfnorm.toml"];
    ENDS.iter().any(|end| file_name_of(path).as_encoded_bytes().ends_with(end.as_bytes()))
}

pub(super) fn mentions_in(file: &Arc<SourceFile>, surroundings: &Surroundings) -> Vec<(Target, Place)> {
    static EXTENSIONS: Words = Words::new(&[".json", ".JSON", ".tpl", ".tftpl", ".tmpl"]);
    let Ok(text) = file.text() else { return Vec::new() };
    let names =
        EXTENSIONS.find_in(text).map(|(end, after)| name_around(text, text.len() - after.len() - end.len()));
    let names = names.flat_map(|name| with_longer_names(text, name));
    let mention = |span: Span| {
        // Behind the name of another folder, as in `/other/a.json`, it is a namesake.
        let folder =
            folder_before(&text[..span.start()]).map(|folder| [b"/", folder].concat()).unwrap_or_default();
        let path =
            Pattern::unknown().and(String::from_utf8_lossy(&folder)).and("/").and(text.lossy(span.range()));
        (
            Target { usage: Usage::Mention, extent: Extent::File, path, is_known: false },
            Place { file: file.clone(), span },
        )
    };
    let mut mentions: Vec<_> =
        names.filter(|name| surroundings.may_have(&text.lossy(name.range()))).map(mention).collect();
    mentions.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
    mentions.dedup_by(|(a, _), (b, _)| a == b);
    mentions
}

/// The run of file-name characters around `offset`, without a sentence's full stop.
fn name_around(text: &[u8], offset: usize) -> Span {
    let in_name = |byte: &&u8| is_name_byte(**byte) || **byte == b'.';
    let start = offset - text[..offset].iter().rev().take(LONGEST_NAME).take_while(in_name).count();
    let mut end = offset + text[offset..].iter().take(LONGEST_NAME).take_while(in_name).count();
    while matches!(text[end - 1], b'.' | b'-') {
        end -= 1;
    }
    Span::new(start, end)
}

/// `name`, and the names with a space or a sign in them that may end in it, such as `read + write.json`.
fn with_longer_names(text: &[u8], name: Span) -> impl Iterator<Item = Span> {
    let may_be_in_name = move |start: &usize| !b"/\\\"'\n".contains(&text[*start]);
    let starts = (0..name.start()).rev().take(LONGEST_ODD_START).take_while(may_be_in_name);
    let starts_word = move |start: &usize| *start == 0 || !is_name_byte(text[start - 1]);
    starts.filter(starts_word).map(move |start| Span::new(start, name.end())).chain([name])
}

/// The `other` of a text that ends in `/other/`.
fn folder_before(text: &[u8]) -> Option<&[u8]> {
    let path = text.strip_suffix(b"/")?;
    let length = path.iter().rev().take(LONGEST_NAME).take_while(|byte| is_name_byte(**byte)).count();
    let (before, folder) = path.split_at(path.len() - length);
    (before.ends_with(b"/") && !folder.is_empty()).then_some(folder)
}
