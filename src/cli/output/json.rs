//! The report as JSON.

use serde_json::{Value, json};

use super::summary::Summary;
use super::{Report, ReportOptions};
use crate::diagnostic::Located;

pub fn report(report: &Report, summary: &Summary, options: &ReportOptions<'_>) -> Value {
    let findings = report.diagnostics.iter().map(|Located { path, line, column, diagnostic }| {
        json!({
            "path": options.shown(path), "line": line, "column": column, "rule": diagnostic.rule,
            "level": diagnostic.level, "message": diagnostic.message, "unsafe": diagnostic.is_unsafe,
        })
    });
    let errors = report.errors.iter().map(|error| {
        let (line, column) = error.place.unzip();
        json!({ "path": options.shown(&error.path), "line": line, "column": column, "message": error.cause })
    });
    let mut json = json!({
        "format_version": "1.0",
        "written": options.args.writes(),
        "summary": summary,
        "changed_files": Vec::from_iter(report.changed.iter().map(|(path, _)| options.shown(path))),
        "errors": Vec::from_iter(errors),
    });
    // `json!` would copy them.
    json["findings"] = findings.collect();
    json
}
