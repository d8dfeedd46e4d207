//! Unsorted lists of IAM actions that no rule has spoken of, found in the text so that none goes unexplained.

use super::{Formatter, Rule, Target};
use crate::diagnostic::{Diagnostic, Level};
use crate::syntax::Kind;
use crate::text::{Span, Text};
use crate::workspace::FileKind;

/// Whether the text is written like `s3:GetObject` or `ec2:*`.
pub fn is_action(text: &str) -> bool {
    let Some((service, action)) = text.split_once(':') else { return false };
    !service.is_empty()
        && service.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && action.contains(|it: char| it.is_ascii_uppercase() || it == '*')
        && action.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"*_?".contains(&byte))
}

/// The lists that hold only quoted actions, out of order, with no blank line among them.
fn unsorted_actions(text: &[u8]) -> impl Iterator<Item = Span> {
    memchr::memchr_iter(b'[', text).filter_map(|start| {
        let end = start + 1 + memchr::memchr2(b'[', b']', &text[start + 1..])?;
        let inside = std::str::from_utf8(&text[start + 1..end]).ok()?.trim().trim_end_matches(',');
        let unquoted = |item: &str| {
            let action = item
                .trim()
                .trim_start_matches('\\')
                .strip_prefix('"')?
                .strip_suffix('"')?
                .trim_end_matches('\\');
            if is_action(action) { Some(action.to_owned()) } else { None }
        };
        let items: Vec<_> = inside.split(',').map(unquoted).collect::<Option<_>>()?;
        let has_sections = inside.lines().any(|line| line.trim().is_empty());
        if items.is_sorted() || has_sections { None } else { Some(Span::new(start, end + 1)) }
    })
}

impl Formatter<'_> {
    /// The file's text, and a note for each such list that `found` does not cover.
    pub fn unreached(&self, target: &Target<'_>, found: &[Diagnostic]) -> Option<(Text, Vec<Diagnostic>)> {
        if !self.settings.enables(Rule::PolicyOrder) {
            return None;
        }
        let text = self.workspace.files().read(target.path).ok()?;
        let is_covered = |list: &Span| found.iter().any(|found| found.span.start() == list.start());
        let lists: Vec<_> = unsorted_actions(&text).filter(|list| !is_covered(list)).collect();
        let note = |list: Span| {
            let message = format!(
                "these actions are not sorted; left alone because {}",
                self.why_unreached(target, list)?
            );
            Some(Diagnostic::new(Rule::PolicyOrder.name(), list, Level::LeftAlone, message))
        };
        let notes = lists.into_iter().filter_map(note).collect();
        Some((text, notes))
    }

    /// `None` for a list in a comment, or one whose rule is switched off.
    fn why_unreached(&self, target: &Target<'_>, list: Span) -> Option<&'static str> {
        match FileKind::of(target.path) {
            FileKind::Configuration | FileKind::Variables | FileKind::Terragrunt => {
                let file = self.workspace.file(target.path);
                let Ok(tree) = file.tree() else { return Some("the file does not parse; repair it") };
                if tree.comments().iter().any(|comment| comment.contains(list))
                    || tree.find(Kind::List, list).is_some()
                {
                    return None;
                }
                Some(
                    "they stand in text that is not read as a JSON policy; write it with `jsonencode`, or sort them by hand",
                )
            }
            FileKind::JsonConfiguration | FileKind::Test | FileKind::Companion => {
                Some("tests and files in JSON syntax are never rewritten; sort them by hand")
            }
            _ => Some("the file is not read as a JSON policy; correct it if it is one, or sort them by hand"),
        }
    }
}
