//! Names that carry a risk: the rows of `marks.tsv`. They only ever add a remark.

use std::sync::LazyLock;

use super::rows::lines;
use super::{Assessment, RemarkKind};
use crate::region::Glob;

struct Mark {
    kind: RemarkKind,
    fields: Vec<&'static str>,
    /// In lower case.
    name: Glob,
}

static MARKS: LazyLock<Vec<Mark>> =
    LazyLock::new(|| lines(include_str!("marks.tsv")).filter_map(parse).collect());

fn parse(line: &'static str) -> Option<Mark> {
    let [kind, fields, name, _reason] = Vec::from_iter(line.split('\t'))[..] else { return None };
    let kind = match kind {
        "anyone" => RemarkKind::Anyone,
        "admin-role" => RemarkKind::AdminRole,
        "admin-action" => RemarkKind::AdminAction,
        _ => return None,
    };
    Some(Mark { kind, fields: fields.split(' ').collect(), name: Glob::starred(&name.to_lowercase()) })
}

pub fn kind_of(field: &str, name: &str) -> Option<RemarkKind> {
    let name = name.to_lowercase();
    MARKS.iter().find(|mark| mark.fields.contains(&field) && mark.name.matches(&name)).map(|mark| mark.kind)
}

/// Adds the remark that a name in a field calls for, and says whether there is one.
pub fn remark(field: &str, name: &str, assessment: &mut Assessment) -> bool {
    let Some(kind) = kind_of(field, name) else { return false };
    assessment.remark(kind, Some(name).filter(|_| kind != RemarkKind::Anyone));
    true
}

/// Whether a policy's name suggests that it only denies, as `AWSDenyAll` does.
pub fn names_denial(policy: &str) -> bool {
    let name = policy.to_lowercase();
    ["deny", "quarantine"].iter().any(|word| name.contains(word))
}

#[test]
fn every_line_is_a_mark() {
    for line in lines(include_str!("marks.tsv")) {
        assert!(parse(line).is_some(), "{line}");
    }
}
