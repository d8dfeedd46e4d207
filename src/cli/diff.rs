//! Unified diffs that `patch -p0` applies.

use std::time::{Duration, Instant};

use anstyle::Style;
use foldhash::{HashMap, HashMapExt};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp};

use super::report::Rewrite;
use super::terminal::{BOLD, CYAN, GREEN, Painter, RED, printable};

/// Up to this many lines, the usual algorithm is quick whatever they hold.
const SHORT_FILE: usize = 2_000;
/// Hunt's algorithm takes time for each pair of equal lines; it is chosen up to this many pairs for each line.
const FEW_PAIRS_PER_LINE: usize = 16;
/// The last resort for a long file that suits neither algorithm: past this, a longer diff will do.
const PATIENCE: Duration = Duration::from_secs(1);

/// `is_for_eyes` escapes what could steer a terminal; otherwise the bytes are the file's own.
pub fn unified(path: &str, rewrite: &Rewrite, painter: Painter, is_for_eyes: bool) -> Vec<u8> {
    let (bold, end_of_name) = (painter.style(BOLD), if path.contains(' ') { "\t" } else { "" });
    let header = |sign| format!("{bold}{sign} {}{bold:#}{end_of_name}\n", printable(path));
    let mut out = [header("---"), header("+++")].concat().into_bytes();
    let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n').collect::<Vec<_>>();
    let (old, new) = (lines(&rewrite.old), lines(&rewrite.new));
    let ends = |sign: char, style: Style| (format!("{style}{sign}"), format!("{style:#}\n"));
    let (deleted, inserted) = (ends('-', painter.style(RED)), ends('+', painter.style(GREEN)));
    let equal = ends(' ', Style::new());
    for hunk in similar::group_diff_ops(operations(&old, &new), if rewrite.shows_context { 3 } else { 0 }) {
        out.extend(painter.paint(CYAN, &UnifiedHunkHeader::new(&hunk).to_string()).bytes().chain(*b"\n"));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (start, end) = match change.tag() {
                ChangeTag::Delete => &deleted,
                ChangeTag::Insert => &inserted,
                ChangeTag::Equal => &equal,
            };
            let line: &[u8] = change.value();
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            out.extend(start.as_bytes());
            if is_for_eyes {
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

/// The usual algorithm is far from linear on a long shuffled list, where Hunt's is near it.
fn operations<'t>(old: &[&'t [u8]], new: &[&'t [u8]]) -> Vec<DiffOp> {
    let mut numbers = HashMap::with_capacity(old.len());
    let [old, new] = [old, new].map(|lines| {
        let number = |line: &&'t [u8]| {
            let next = numbers.len();
            *numbers.entry(*line).or_insert(next)
        };
        lines.iter().map(number).collect::<Vec<_>>()
    });
    let mut counts = vec![0usize; numbers.len()];
    old.iter().for_each(|line| counts[*line] += 1);
    let pairs = new.iter().fold(0, |pairs: usize, line| pairs.saturating_add(counts[*line]));
    let suits_hunt = old.len() > SHORT_FILE && pairs <= FEW_PAIRS_PER_LINE * old.len();
    let algorithm = if suits_hunt { Algorithm::Hunt } else { Algorithm::Myers };
    similar::capture_diff_slices_deadline(algorithm, &old, &new, Some(Instant::now() + PATIENCE))
}
