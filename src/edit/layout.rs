//! Keeping `terraform fmt` content: indentation, and the padding before `=` and line-end comments.
//!
//! Only what was laid out as `fmt` wants it before an edit is laid out again after it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use unicode_segmentation::UnicodeSegmentation;

use super::splice::Origins;
use crate::syntax::{Token, TokenKind, scan_hcl};
use crate::text::{Span, content_start};

/// Tokens that `fmt` lines up together, each with the number of spaces it wants before it.
type Run = Vec<(usize, usize)>;

/// Re-pads `new`, and moves `spans` along with the text they cover.
pub(super) fn realign<'s>(
    old: &[u8],
    new: Vec<u8>,
    origins: &Origins,
    spans: impl Iterator<Item = &'s mut Span>,
) -> Vec<u8> {
    // Text that does not scan is returned for the parser to refuse.
    let (Some(before), Some(mut after)) = (Layout::of(old), Layout::of(&new)) else { return new };

    let tidy_lines: Vec<usize> = (before.indents().into_iter())
        .filter(|&(token, spaces)| before.has_spaces(token, spaces))
        .map(|(token, _)| before.gap(token).start)
        .collect();
    for (token, spaces) in after.indents() {
        let was_tidy = || {
            origins
                .old_offset(after.gap(token).start)
                .is_some_and(|line| tidy_lines.binary_search(&line).is_ok())
        };
        if !after.has_spaces(token, spaces) && was_tidy() {
            after.padding.insert(token, spaces);
        }
    }

    // Comments are lined up last, since padding an `=` moves them.
    for runs_of in [Layout::assignment_runs, Layout::comment_runs] {
        let is_untidy = |run: &Run| run.iter().any(|&(token, spaces)| !before.has_spaces(token, spaces));
        let untidy: HashSet<usize> = runs_of(&before)
            .into_iter()
            .filter(is_untidy)
            .flatten()
            .map(|(token, _)| before.start(token))
            .collect();
        for run in runs_of(&after) {
            let old_offsets = run.iter().filter_map(|&(token, _)| origins.old_offset(after.start(token)));
            if !old_offsets.into_iter().any(|offset| untidy.contains(&offset)) {
                let changes: Run =
                    run.into_iter().filter(|&(token, spaces)| !after.has_spaces(token, spaces)).collect();
                after.padding.extend(changes);
            }
        }
    }
    after.render(spans)
}

struct Layout<'t> {
    text: &'t [u8],
    tokens: Vec<Token>,
    /// The tokens of each line, without its line end. A heredoc is part of one line.
    lines: Vec<Range<usize>>,
    /// New widths for the white space before tokens.
    padding: HashMap<usize, usize>,
}

impl<'t> Layout<'t> {
    fn of(text: &'t [u8]) -> Option<Self> {
        let tokens = scan_hcl(text).ok()?.with_comments(text);
        let mut lines = Vec::new();
        let mut first = 0;
        for (index, token) in tokens.iter().enumerate() {
            if matches!(token.kind, TokenKind::Newline | TokenKind::End) {
                lines.push(first..index);
                first = index + 1;
            }
        }
        Some(Self { text, tokens, lines, padding: HashMap::default() })
    }

    fn start(&self, token: usize) -> usize {
        self.tokens[token].span.start()
    }

    /// What lies between a token and the one before: white space, or a template's literal text.
    fn gap(&self, token: usize) -> Range<usize> {
        let previous_end =
            self.tokens[..token].last().map_or(content_start(self.text), |previous| previous.span.end());
        previous_end..self.start(token)
    }

    fn has_spaces(&self, token: usize, spaces: usize) -> bool {
        let gap = &self.text[self.gap(token)];
        gap.len() == spaces && gap.iter().all(|byte| *byte == b' ')
    }

    /// The columns from the line's start to the end of the last of `tokens`.
    fn width(&self, tokens: Range<usize>) -> usize {
        let gap =
            |token| self.padding.get(&token).copied().unwrap_or_else(|| columns(&self.text[self.gap(token)]));
        tokens.map(|token| gap(token) + columns(&self.text[self.tokens[token].span.range()])).sum()
    }

    fn net_brackets(&self, tokens: Range<usize>) -> isize {
        use TokenKind as T;
        let change = |token: &Token| match token.kind {
            T::OpenBrace | T::OpenBracket | T::OpenParen | T::OpenInterpolation | T::OpenDirective => 1,
            T::CloseBrace | T::CloseBracket | T::CloseParen | T::CloseTemplate => -1,
            _ => 0,
        };
        self.tokens[tokens].iter().map(change).sum()
    }

    /// The first token of each line and its indentation: one level for each line that left brackets open.
    fn indents(&self) -> Run {
        let mut open_per_level: Vec<isize> = Vec::new();
        let mut indents = Run::new();
        for line in self.lines.iter().filter(|line| !line.is_empty()) {
            let mut net = self.net_brackets(line.clone());
            while net < 0
                && let Some(open) = open_per_level.pop()
            {
                net += open;
                open_per_level.extend((net > 0).then_some(net));
                net = net.min(0);
            }
            indents.push((line.start, 2 * open_per_level.len()));
            open_per_level.extend((net > 0).then_some(net));
        }
        indents
    }

    fn assignment_runs(&self) -> Vec<Run> {
        let equals = |line: &Range<usize>| {
            line.clone().skip(1).filter(|&token| self.tokens[token].kind == TokenKind::Equal)
        };
        let cell = |line: &Range<usize>| {
            equals(line).next().filter(|&token| self.net_brackets(token..line.end) == 0)
        };
        let mut runs = self.runs(cell);
        // Any other `=` stands alone, after one space.
        for line in &self.lines {
            runs.extend(equals(line).skip(usize::from(cell(line).is_some())).map(|token| vec![(token, 1)]));
        }
        runs
    }

    fn comment_runs(&self) -> Vec<Run> {
        self.runs(|line| {
            line.clone()
                .skip(1)
                .next_back()
                .filter(|&token| self.tokens[token].kind == TokenKind::LineComment)
        })
    }

    /// Consecutive lines that have a cell, which goes one space after the widest text before it.
    fn runs(&self, cell: impl Fn(&Range<usize>) -> Option<usize>) -> Vec<Run> {
        let cells: Vec<_> = self
            .lines
            .iter()
            .map(|line| cell(line).map(|token| (token, self.width(line.start..token))))
            .collect();
        let pad = |run: &[Option<(usize, usize)>]| {
            let widest = run.iter().flatten().map(|(_, width)| *width).max()?;
            Some(run.iter().flatten().map(|&(token, width)| (token, widest - width + 1)).collect())
        };
        cells.split(Option::is_none).filter_map(pad).collect()
    }

    fn render<'s>(&self, spans: impl Iterator<Item = &'s mut Span>) -> Vec<u8> {
        let mut padding: Run = self.padding.iter().map(|(token, spaces)| (*token, *spaces)).collect();
        padding.sort_unstable();
        let mut text = Vec::with_capacity(self.text.len());
        // The old and the new offset of each token that was padded.
        let mut moves = vec![(0, 0)];
        for (token, spaces) in padding {
            text.extend_from_slice(&self.text[moves[moves.len() - 1].0..self.gap(token).start]);
            text.resize(text.len() + spaces, b' ');
            moves.push((self.start(token), text.len()));
        }
        text.extend_from_slice(&self.text[moves[moves.len() - 1].0..]);
        let moved = |offset: usize| {
            let (old, new) = moves[moves.partition_point(|(old, _)| *old <= offset) - 1];
            new + offset - old
        };
        for span in spans {
            *span = Span::new(moved(span.start()), moved(span.end()));
        }
        text
    }
}

/// `fmt` counts grapheme clusters.
fn columns(text: &[u8]) -> usize {
    if text.is_ascii() && !text.contains(&b'\r') {
        text.len()
    } else {
        String::from_utf8_lossy(text).graphemes(true).count()
    }
}
