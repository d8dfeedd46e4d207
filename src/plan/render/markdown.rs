//! The report as a pull request comment.
//!
//! All that comes from the plan stands inside a fenced block, without line breaks and without three backticks
//! in a row, so it cannot close the fence.

use std::io::{self, Write};

use super::lines::{Line, REPLACED_BY_NOISE, Tone, entry_lines, groups, summary, warning};
use crate::plan::report::{PlanReport, Verdict};

/// GitHub refuses a comment of more than 65,536 characters. Bytes are counted, which is on the safe side.
const MAX_BYTES: usize = 65_000;
/// Kept free for the headings, the fences and the note on what was cut.
const FRAME_BYTES: usize = 2_000;
/// Ever smaller limits for one entry, so that a huge change does not push all others out.
const SHARES: [usize; 4] = [40_000, 10_000, 2_500, 600];
const LINE_BYTES: usize = 1_000;

pub fn markdown(report: &PlanReport, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::write(report, None);
    for share in SHARES {
        if page.omits_more_than_noise {
            page = Page::write(report, Some(share));
        }
    }
    out.write_all(page.text.as_bytes())
}

#[derive(Default)]
struct Page {
    text: String,
    /// How many entries of each group were left out.
    left_out: Vec<String>,
    omits_more_than_noise: bool,
    shortened: usize,
}

impl Page {
    /// `share` limits each entry, and with it each line.
    fn write(report: &PlanReport, share: Option<usize>) -> Self {
        let mut page =
            Self { text: format!("### tfnorm plan\n\n**{}**\n", summary(report)), ..Self::default() };
        let replaced = report.entries.iter().any(|entry| entry.replaced_by_noise);
        let loud = if replaced { Some(format!("Look for \"{REPLACED_BY_NOISE}\" below.")) } else { None };
        for alert in warning(report).into_iter().chain(loud.as_deref()) {
            page.text += &format!("\n> [!WARNING]\n> {alert}\n");
        }
        let mut is_full = false;
        for group in groups(report) {
            let (mut body, mut shown) = (String::new(), 0);
            for entry in &group.entries {
                if is_full {
                    break;
                }
                let (text, is_whole) = entry_text(entry_lines(entry), share);
                is_full = page.text.len() + body.len() + text.len() > MAX_BYTES - FRAME_BYTES;
                if !is_full {
                    body += &text;
                    shown += 1;
                    page.shortened += usize::from(!is_whole);
                }
            }
            let (heading, count) = (group.heading, group.entries.len());
            if shown < count {
                page.omits_more_than_noise |= group.verdict != Verdict::Noise;
                page.left_out.push(format!("{} of {count} under \"{heading}\"", count - shown));
            }
            let block = format!("```diff\n{body}```\n");
            page.text += &match group.verdict {
                _ if shown == 0 => continue,
                Verdict::Noise => {
                    format!("\n<details><summary>{heading} ({count})</summary>\n\n{block}\n</details>\n")
                }
                _ => format!("\n#### {heading} ({count})\n\n{block}"),
            };
        }
        let mut cuts = Vec::new();
        if !page.left_out.is_empty() {
            cuts.push(format!("omitted {}", page.left_out.join(", ")));
        }
        if page.shortened > 0 {
            cuts.push(format!("truncated {}", page.shortened));
        }
        if !cuts.is_empty() {
            page.text += &format!(
                "\n**Cut to fit a comment:** {}. Run `tfnorm plan` for the full report.\n",
                cuts.join("; ")
            );
        }
        page
    }
}

/// The lines of one entry in diff syntax, and whether they are all there.
fn entry_text(lines: Vec<Line>, share: Option<usize>) -> (String, bool) {
    let (mut text, mut is_whole, count) = (String::new(), true, lines.len());
    for (at, mut line) in lines.into_iter().enumerate() {
        if share.is_some_and(|share| text.len() > share) {
            return (text + &format!("#   ... {} more lines cut\n", count - at), false);
        }
        if share.is_some() && line.text.len() > LINE_BYTES {
            let end = (0..=LINE_BYTES).rev().find(|&end| line.text.is_char_boundary(end)).unwrap_or(0);
            line.text.replace_range(end.., " ... (cut)");
            is_whole = false;
        }
        let sign = match line.tone {
            Tone::Added => '+',
            Tone::Removed => '-',
            Tone::Changed | Tone::Warning => '!',
            Tone::Title(_) => '@',
            Tone::Aside => '#',
            Tone::Plain => ' ',
        };
        // Diff highlighting needs the sign in the first column, and a value stays next to its sign.
        let indent = if line.tone.sign().is_some() { 1 } else { (2 * line.depth).saturating_sub(1).max(1) };
        let content = without_fence(line.text);
        text += &format!("{sign}{:indent$}{content}\n", "");
    }
    (text, is_whole)
}

fn without_fence(text: String) -> String {
    if text.contains("```") { text.replace('`', "\\`") } else { text }
}
