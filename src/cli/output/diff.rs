//! Unified diffs that `patch -p0` applies.

use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};

use anstyle::Style;
use similar::{ChangeTag, DiffOp};

use super::terminal::{BOLD, CYAN, GREEN, Painter, RED};
use crate::project::Rewrite;
use crate::text::{diff_lines, is_unprintable, printable};

/// `is_for_terminal` escapes what could steer a terminal; otherwise the bytes are the file's own.
pub fn unified(path: &Path, rewrite: &Rewrite, painter: Painter, is_for_terminal: bool) -> Vec<u8> {
    let (bold, name) = (painter.style(BOLD), header_name(path));
    // A tab tells `patch` where a name with a space ends.
    let end_of_name = if name.contains(' ') { "\t" } else { "" };
    let header = |sign| format!("{bold}{sign} {name}{bold:#}{end_of_name}\n");
    let mut out = [header("---"), header("+++")].concat().into_bytes();
    let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n').collect::<Vec<_>>();
    let (old, new) = (lines(&rewrite.old), lines(&rewrite.new));
    let ends = |sign: char, style: Style| (format!("{style}{sign}"), format!("{style:#}\n"));
    let (deleted, inserted) = (ends('-', painter.style(RED)), ends('+', painter.style(GREEN)));
    let equal = ends(' ', Style::new());
    for hunk in similar::group_diff_ops(diff_lines(&old, &new), if rewrite.shows_context { 3 } else { 0 }) {
        out.extend(painter.paint(CYAN, &hunk_header(&hunk)).bytes().chain(*b"\n"));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (start, end) = match change.tag() {
                ChangeTag::Delete => &deleted,
                ChangeTag::Insert => &inserted,
                ChangeTag::Equal => &equal,
            };
            let line: &[u8] = change.value();
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            out.extend(start.as_bytes());
            if is_for_terminal {
                let text = String::from_utf8_lossy(content.strip_suffix(b"\r").unwrap_or(content));
                out.extend(text.split('\t').map(printable).collect::<Vec<_>>().join("\t").bytes());
            } else {
                out.extend(content);
            }
            out.extend(end.as_bytes());
            if content.len() == line.len() {
                out.extend(b"\\ No newline at end of file\n");
            }
        }
    }
    out
}

/// Such as `@@ -3,7 +3,6 @@`. A count of 1 is left out, and an empty range names the line before it.
fn hunk_header(hunk: &[DiffOp]) -> String {
    let side = |range: fn(&DiffOp) -> Range<usize>| {
        let start = hunk.first().map_or(0, |first| range(first).start);
        match hunk.iter().map(|step| range(step).len()).sum::<usize>() {
            1 => (start + 1).to_string(),
            count => format!("{},{count}", start + usize::from(count > 0)),
        }
    };
    format!("@@ -{} +{} @@", side(DiffOp::old_range), side(DiffOp::new_range))
}

/// With forward slashes. A name that cannot stand as it is goes in quotes with octal escapes, which `patch` reads.
fn header_name(path: &Path) -> String {
    let needs_escape = |character: char| is_unprintable(character) || matches!(character, '"' | '\\');
    let name = path.to_str().map(|name| name.replace(MAIN_SEPARATOR, "/"));
    name.filter(|name| !name.contains(needs_escape)).unwrap_or_else(|| {
        let escaped = path.as_os_str().as_encoded_bytes().iter().map(|&byte| match char::from(byte) {
            MAIN_SEPARATOR => "/".to_owned(),
            plain if plain.is_ascii() && !needs_escape(plain) => plain.to_string(),
            _ => format!("\\{byte:03o}"),
        });
        format!("\"{}\"", escaped.collect::<String>())
    })
}
