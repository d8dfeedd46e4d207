//! Unified diffs that `patch -p0` applies.

use std::time::Duration;

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use super::report::Rewrite;
use super::terminal::{BOLD, CYAN, GREEN, Painter, RED, printable};

/// Finding the shortest diff of a huge shuffled list is quadratic; past this, a longer one will do.
const PATIENCE: Duration = Duration::from_secs(1);

/// `is_for_eyes` escapes what could steer a terminal; otherwise the bytes are the file's own.
pub fn unified(path: &str, rewrite: &Rewrite, painter: Painter, is_for_eyes: bool) -> Vec<u8> {
    let mut out = format!(
        "{}\n{}\n",
        painter.paint(BOLD, &format!("--- {path}")),
        painter.paint(BOLD, &format!("+++ {path}"))
    )
    .into_bytes();
    let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n').collect::<Vec<_>>();
    let (old, new) = (lines(&rewrite.old), lines(&rewrite.new));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    for hunk in diff.unified_diff().context_radius(if rewrite.shows_context { 3 } else { 0 }).iter_hunks() {
        out.extend(painter.paint(CYAN, &hunk.header().to_string()).bytes().chain(*b"\n"));
        for change in hunk.iter_changes() {
            let (sign, style) = match change.tag() {
                ChangeTag::Delete => ('-', painter.style(RED)),
                ChangeTag::Insert => ('+', painter.style(GREEN)),
                ChangeTag::Equal => (' ', Style::new()),
            };
            let line: &[u8] = change.value();
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            out.extend(format!("{style}{sign}").bytes());
            if is_for_eyes {
                let text = String::from_utf8_lossy(content.strip_suffix(b"\r").unwrap_or(content));
                out.extend(text.split('\t').map(printable).collect::<Vec<_>>().join("\t").bytes());
            } else {
                out.extend(content);
            }
            out.extend(format!("{style:#}\n").bytes());
            if content.len() == line.len() {
                out.extend(b"\\ No newline at end of file\n");
            }
        }
    }
    out
}
