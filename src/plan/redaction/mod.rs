//! The one pass that takes out of the findings all that must not be printed.
//!
//! Whole secrets are wrapped when a resource is read. What is left are copies inside longer texts, the old values that
//! secrets replace, secrets that only decoding brought to light, and drift that Terraform would not print.

mod decoded;
mod drift;
mod replaced;

use std::ops::Deref;

use foldhash::HashMap;

use super::report::{Attribute, Entry, Findings, Section};
use crate::tfjson::{Redactor, Secrets};
use crate::value::Value;

/// Findings that are fit to print. Nothing else makes one, and nothing can change one.
#[derive(Debug)]
pub struct PlanReport(Findings);

impl PlanReport {
    /// Without a `redaction`, the user has asked to see everything.
    pub(super) fn of(mut findings: Findings, redaction: Option<Redaction>) -> Self {
        if let Some(redaction) = redaction {
            redaction.apply(&mut findings);
        }
        Self(findings)
    }
}

impl Deref for PlanReport {
    type Target = Findings;

    fn deref(&self) -> &Findings {
        &self.0
    }
}

pub struct Redaction {
    pub redactor: Redactor,
    /// What each entry's own resource or output marks, by the entry's index.
    pub own_secrets: HashMap<usize, Secrets>,
    /// Terraform prints all drift in such a plan.
    pub is_refresh_only: bool,
}

impl Redaction {
    fn apply(&self, findings: &mut Findings) {
        let redactor = &self.redactor;
        for (at, entry) in findings.entries.iter_mut().enumerate() {
            let of_output = Some(redactor.brief()).filter(|_| entry.section == Section::Output);
            let known: Vec<_> = self.own_secrets.get(&at).into_iter().chain(of_output).collect();
            if !known.is_empty() || !redactor.is_empty() {
                Blanker { redactor, known: &known }.entry(entry);
            }
        }
        for check in &mut findings.failed_checks {
            redactor.blank(&mut check.message, &[]);
        }
        let replaced = replaced::mask_replaced_values(&mut findings.entries);
        if !replaced.is_empty() {
            findings
                .entries
                .iter_mut()
                .for_each(|entry| Blanker { redactor: &replaced, known: &[] }.entry(entry));
        }
        findings.entries.iter_mut().for_each(decoded::mask_named_secrets);
        if !self.is_refresh_only {
            drift::withhold_untouched(&mut findings.entries);
        }
    }
}

/// Blanks the copies of secrets in every part of an entry that comes from a value.
struct Blanker<'a> {
    redactor: &'a Redactor,
    known: &'a [&'a Secrets],
}

impl Blanker<'_> {
    fn entry(&self, entry: &mut Entry) {
        entry.attributes.iter_mut().for_each(|attribute| self.attribute(attribute));
        let parts =
            entry.content.iter_mut().flat_map(|content| content.parts_mut()).chain(&mut entry.replaced);
        for attributes in parts.filter(|part| self.redactor.may_find_in(part.json(), self.known)) {
            attributes.edit(|path, value| {
                self.path(path);
                self.value(value);
                self.redactor.hide_short_copies(value);
            });
        }
        if let Some(assessment) = &mut entry.assessment {
            assessment.edit_texts(|_, text| {
                self.value(text);
                self.redactor.hide_short_copies(text);
            });
        }
        if let Some(import) = &mut entry.importing {
            self.value(&mut import.id);
            self.value(&mut import.identity);
        }
    }

    fn attribute(&self, attribute: &mut Attribute) {
        for hunk in &mut attribute.hunks {
            hunk.all_edits_mut().for_each(|edit| _ = self.redactor.blank_name(&mut edit.path, self.known));
            hunk.values_mut().for_each(|value| attribute.sensitive |= self.value(value));
            hunk.statement.iter_mut().for_each(|whole| self.redactor.hide_short_copies(&mut whole.1));
        }
        for text in attribute.cure.iter_mut().flat_map(|cure| cure.texts_from_values()) {
            self.redactor.blank_name(text, self.known);
        }
        let paths = [&mut attribute.path, &mut attribute.label].into_iter().chain(&mut attribute.long_label);
        paths.chain(attribute.hints.iter_mut().map(|hint| &mut hint.path)).for_each(|path| self.path(path));
    }

    /// Returns whether there was a secret.
    fn value(&self, value: &mut Value) -> bool {
        self.redactor.blank(value, self.known)
    }

    /// The word that a path starts with is the schema's, even if somebody's password is `password`.
    fn path(&self, path: &mut String) {
        let start = path.split(['.', '[']).next().unwrap_or_default();
        let is_word = start.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let mut rest = path.split_off(if is_word { start.len() } else { 0 });
        self.redactor.blank_name(&mut rest, self.known);
        path.push_str(&rest);
    }
}
