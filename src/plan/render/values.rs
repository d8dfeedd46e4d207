//! Values and edits as lines.

use super::lines::{Tone, WIDTH, Writer, joined, labelled, packed};
use super::statements::{is_policy, is_statement};
use crate::lang::child_path;
use crate::plan::report::{EditKind, ValueEdit, WITHHELD, WRITE_ONLY};
use crate::text::{all_bytes, is_unprintable};
use crate::value::Value;

/// How much of a text the content of a create or a delete shows.
const MAX_TEXT_LINES: usize = 20;
const MAX_TEXT_CHARACTERS: usize = 400;

/// A value on one line. `is_bare` drops the quotes of a string where that cannot mislead.
pub fn show(value: &Value, is_bare: bool) -> String {
    let list = |parts: Vec<String>, separator| parts.join(separator);
    match value {
        Value::Unknown => Value::UNKNOWN_TEXT.to_owned(),
        Value::Secret(_) => Value::SECRET_TEXT.to_owned(),
        Value::String(text) if is_placeholder(text) => text.clone(),
        Value::String(text) if is_bare && is_one_word(text) => text.clone(),
        // A no-break space looks like any other.
        Value::String(text) if !text.is_ascii() => {
            let escape = |c: char| {
                if c.is_whitespace() && c != ' ' { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
            };
            value.to_string().chars().map(escape).collect()
        }
        Value::List(items) => {
            format!("[{}]", list(items.iter().map(|item| show(item, false)).collect(), ","))
        }
        Value::Map(members) => format!("{{{}}}", list(members.iter().map(show_member).collect(), ", ")),
        _ => value.to_json(),
    }
}

fn is_one_word(text: &str) -> bool {
    let is_plain = all_bytes(text, |byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\');
    let needs_quotes = |c: char| c.is_whitespace() || is_unprintable(c) || matches!(c, '"' | '\\');
    !text.is_empty() && (is_plain || !text.contains(needs_quotes))
}

fn show_member((key, value): &(String, Value)) -> String {
    format!("{}: {}", child_path("", key), show_at(key, value))
}

/// As [`show`], with what the value means at this path where few would know.
fn show_at(path: &str, value: &Value) -> String {
    let is_protocol = matches!(path.rsplit('.').next(), Some("protocol" | "ip_protocol"));
    let remark = if is_protocol && value.as_str() == Some("-1") { " (all traffic)" } else { "" };
    show(value, false) + remark
}

/// How the content of a create spells what is unknown or not shown.
fn is_placeholder(text: &str) -> bool {
    let unknown = Value::UNKNOWN_TEXT.trim_end_matches(')');
    matches!(text, Value::SECRET_TEXT | WITHHELD | WRITE_ONLY)
        || (text.starts_with(unknown) && text.ends_with(')'))
}

fn has_lines(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim_end().contains('\n'))
}

/// Whether a value reads better on several lines.
fn is_wide(value: &Value) -> bool {
    fn fits(value: &Value, room: &mut usize) -> bool {
        let keys: usize = value.members().iter().map(|(key, _)| key.len() + 2).sum();
        let Some(rest) = room.checked_sub(keys + value.as_str().map_or(4, |text| text.len() + 3)) else {
            return false;
        };
        *room = rest;
        !has_lines(value) && !is_statement(value) && value.children().all(|child| fits(child, room))
    }
    has_lines(value) || (value.children().next().is_some() && !fits(value, &mut { WIDTH }))
}

/// Where a value is written.
#[derive(Clone, Copy)]
pub struct Position {
    pub depth: u8,
    pub tone: Tone,
    /// Levels of indentation after the sign.
    pub indent: usize,
    /// Whether long texts are cut.
    pub is_brief: bool,
}

impl Position {
    pub fn new(depth: u8, tone: Tone) -> Self {
        Self { depth, tone, indent: 0, is_brief: false }
    }

    pub fn inner(self) -> Self {
        Self { indent: self.indent + 1, ..self }
    }
}

impl Writer {
    pub fn row(&mut self, at: Position, text: &str) {
        self.push(at.depth, at.tone, ["  ".repeat(at.indent).as_str(), text].concat());
    }

    /// All of a value, under `label`.
    pub fn value(&mut self, at: Position, label: &str, value: &Value) {
        match value {
            _ if is_policy(value) => self.policy(at, label, value),
            _ if is_statement(value) => self.statement(at, label, value),
            Value::String(text) if has_lines(value) => self.text(at, label, text),
            Value::String(text)
                if at.is_brief && !self.is_verbose && text.len() > 2 * MAX_TEXT_CHARACTERS =>
            {
                let start: String = text.chars().take(MAX_TEXT_CHARACTERS).collect();
                let rest = text.chars().skip(MAX_TEXT_CHARACTERS).count();
                self.is_partial = true;
                self.row(
                    at,
                    &format!("{label}: {} ... {rest} more characters (-v)", show(&start.into(), false)),
                );
            }
            _ if !is_wide(value) => self.row(at, &labelled(label, &show(value, false))),
            // A block in a block in a block, as in a WAF rule, reads best as one path.
            Value::Map(members) if members.len() == 1 => {
                self.value(at, &child_path(label, &members[0].0), &members[0].1)
            }
            Value::List(items) if items.len() == 1 && items[0].is_map() => self.value(at, label, &items[0]),
            Value::List(items) if items.iter().any(|item| item.is_map() || is_wide(item)) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.value(at, &format!("{label}[{index}]"), item));
            }
            Value::List(items) => {
                self.row(at, &labelled(label, "["));
                packed(items.iter().map(|item| show(item, false)))
                    .iter()
                    .for_each(|row| self.row(at.inner(), row));
                self.row(at, "]");
            }
            _ if label.is_empty() => self.members(at, value),
            _ => {
                self.row(at, &format!("{label}:"));
                self.members(at.inner(), value);
            }
        }
    }

    /// The members of a map: the short ones side by side, then each of the others.
    pub fn members(&mut self, at: Position, map: &Value) {
        self.named_values(at, map, |key| child_path("", key));
    }

    /// As [`Self::members`], for the content of a resource, whose keys are paths.
    pub fn content(&mut self, depth: u8, tone: Tone, content: &Value) {
        self.named_values(Position { is_brief: true, ..Position::new(depth, tone) }, content, str::to_owned);
    }

    /// The same, but no text is cut: the last line of a policy may grant the most.
    pub fn whole_content(&mut self, depth: u8, tone: Tone, content: &Value) {
        self.named_values(Position::new(depth, tone), content, str::to_owned);
    }

    fn named_values(&mut self, at: Position, map: &Value, name: fn(&str) -> String) {
        let is_long = |value: &Value| is_wide(value) || value.as_str().is_some_and(|text| text.len() > WIDTH);
        let (long, short): (Vec<_>, Vec<_>) = map.members().iter().partition(|(_, value)| is_long(value));
        packed(short.into_iter().map(|(key, value)| labelled(&name(key), &show_at(key, value))))
            .iter()
            .for_each(|row| self.row(at, row));
        long.into_iter().for_each(|(key, value)| self.value(at, &name(key), value));
    }

    fn text(&mut self, at: Position, label: &str, text: &str) {
        self.row(at, &labelled(label, "|"));
        let count = text.lines().count();
        let shown = if at.is_brief { self.limit(count, MAX_TEXT_LINES) } else { count };
        text.lines().take(shown).for_each(|line| self.row(at.inner(), &line.replace('\t', "    ")));
        if shown < count {
            self.is_partial = true;
            self.row(at.inner(), &format!("... {} more lines (-v)", count - shown));
        }
    }

    /// Edits at one path. `label` names the attribute, and `note` follows the path.
    pub fn edits(&mut self, depth: u8, [label, note]: [&str; 2], edits: &[ValueEdit], is_bare: bool) {
        let mut has_heading = false;
        for edit in edits {
            // Under a statement's heading, an action speaks for itself.
            let path =
                if is_bare && edit.path == "Action" { String::new() } else { joined(label, &edit.path) };
            let named = |word: &str| [&path, word, note].concat().trim_start().to_owned();
            match edit.kind {
                EditKind::SdkDifference if self.folds(1) => {}
                EditKind::LineNumber => {
                    let number = edit.after.as_ref().map(|number| show(number, false)).unwrap_or_default();
                    self.push(depth, Tone::Plain, labelled(&named(""), &format!("from line {number}")));
                    has_heading = true;
                }
                EditKind::Line | EditKind::QuotedLine => {
                    if !std::mem::replace(&mut has_heading, true) {
                        self.push(depth, Tone::Plain, labelled(&named(""), "comments"));
                    }
                    self.line(depth + 1, edit);
                }
                EditKind::Layout => self.push(
                    depth,
                    Tone::Plain,
                    labelled(&named(""), "the order of keys or the layout differs too"),
                ),
                EditKind::Encoding => {
                    self.push(
                        depth,
                        Tone::Changed,
                        labelled(&named(""), "the same text, compressed differently"),
                    );
                }
                EditKind::Item => self.edit(depth, &named(" item"), edit, is_bare),
                EditKind::Order => self.edit(depth, &named(" order"), edit, is_bare),
                EditKind::Value | EditKind::SdkDifference => self.edit(depth, &named(""), edit, is_bare),
            }
        }
    }

    fn line(&mut self, depth: u8, edit: &ValueEdit) {
        let (tone, line) = match (&edit.before, &edit.after) {
            (Some(line), None) => (Tone::Removed, line),
            (None, Some(line)) => (Tone::Added, line),
            (_, line) => (Tone::Unchanged, line.as_ref().unwrap_or(&Value::Null)),
        };
        let text = match line.as_str() {
            Some(text) if edit.kind == EditKind::Line => {
                text.trim_end_matches(['\r', '\n']).replace('\t', "    ")
            }
            _ => show(line, false),
        };
        self.push(depth, tone, text);
    }

    fn edit(&mut self, depth: u8, label: &str, edit: &ValueEdit, is_bare: bool) {
        if [&edit.before, &edit.after]
            .iter()
            .all(|side| side.as_ref().and_then(Value::as_str) == Some(WITHHELD))
        {
            return self.push(depth, Tone::Changed, labelled(label, WITHHELD));
        }
        if let (Some(before), Some(after)) = (&edit.before, &edit.after)
            && !is_wide(before)
            && !is_wide(after)
        {
            // Quotes tell a string from a value of another type.
            let is_bare = is_bare
                && (before.as_str().is_some() == after.as_str().is_some() || *after == Value::Unknown);
            let visible =
                |side: &Value| side.as_str().map(|text| text.split_whitespace().collect::<String>());
            let is_space = before != after && visible(before).is_some_and(|old| Some(old) == visible(after));
            let remark = if is_space { " (white space only)" } else { "" };
            let path = label.split(' ').next().unwrap_or_default();
            let [old, new] =
                [before, after].map(|side| if is_bare { show(side, true) } else { show_at(path, side) });
            if old.len().min(new.len()) <= WIDTH {
                return self.push(depth, Tone::Changed, labelled(label, &format!("{old} -> {new}{remark}")));
            }
        }
        for (tone, side) in [(Tone::Removed, &edit.before), (Tone::Added, &edit.after)] {
            match side {
                Some(value) if is_bare && !is_wide(value) => {
                    self.push(depth, tone, labelled(label, &show(value, true)))
                }
                // An item that goes is called one, and an attribute that is unset becomes null.
                Some(value)
                    if edit.after.is_none()
                        && edit.kind == EditKind::Value
                        && edit.path.is_empty()
                        && !is_wide(value) =>
                {
                    self.push(depth, tone, labelled(label, &format!("{} -> null", show(value, false))));
                }
                Some(value) => self.value(Position::new(depth, tone), label, value),
                None => {}
            }
        }
    }
}
