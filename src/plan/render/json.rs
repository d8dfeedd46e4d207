//! The report for programs. These names are stable within a major `format_version`; docs/output.md lists them.

use std::io::{self, Write};

use super::NamedReport;
use super::statements::context;
use super::summary::{ACTIONS, count_of};
use crate::access::Risk;
use crate::plan::PlanReport;
use crate::plan::report::{
    AfterApply, Attribute, Attributes, Cause, Entry, FailedCheck, Hint, Hunk, Import, Revert, Section,
    ValueEdit, Verdict,
};
use crate::text::words_of;
use crate::tfjson::Trigger;
use crate::value::Value;

const FORMAT_VERSION: &str = "1.0";

/// One entry on each line, so that a large report needs no second copy in memory.
pub fn json(report: &PlanReport, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{{\"format_version\":\"{FORMAT_VERSION}\",")?;
    members(report, out)?;
    writeln!(out, "}}")
}

pub fn json_of_several(plans: &[NamedReport], out: &mut dyn Write) -> io::Result<()> {
    let (mut names, mut reports, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for NamedReport { name, report } in plans {
        let name = Value::from(name.as_str());
        match report {
            Ok(report) => {
                names.push(name);
                reports.push(report);
            }
            Err(message) => errors.push(Value::from([("name", name), ("message", message.as_str().into())])),
        }
    }
    write!(out, "{{\"format_version\":\"{FORMAT_VERSION}\",\n\"summary\":{}", summary(&reports))?;
    write!(out, ",\n\"errors\":{},\n\"plans\":[", Value::List(errors))?;
    for (at, (name, report)) in names.iter().zip(reports).enumerate() {
        writeln!(out, "{}\n{{\"name\":{name},", if at == 0 { "" } else { "," })?;
        members(report, out)?;
        write!(out, "}}")?;
    }
    writeln!(out, "]}}")
}

fn members(report: &PlanReport, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "\"summary\":{}", summary(&[report]))?;
    write!(out, ",\n\"failed_checks\":{}", report.failed_checks.iter().map(failed_check).collect::<Value>())?;
    for (key, is_output, describe) in
        [("resources", false, resource as fn(&Entry) -> Value), ("outputs", true, output)]
    {
        write!(out, ",\n\"{key}\":[")?;
        let entries = report.entries.iter().filter(|entry| (entry.section == Section::Output) == is_output);
        for (at, entry) in entries.enumerate() {
            writeln!(out, "{}", if at == 0 { "" } else { "," })?;
            out.write_all(describe(entry).to_string().as_bytes())?;
        }
        write!(out, "]")?;
    }
    Ok(())
}

fn summary(reports: &[&PlanReport]) -> Value {
    let count = |section, verdict| reports.iter().flat_map(|report| report.of(section, verdict)).count();
    let counts = |section| Value::from(Verdict::WORST_FIRST.map(|it| (it.name(), count(section, it).into())));
    let entries = || reports.iter().flat_map(|report| &report.entries);
    // One incomplete plan settles it. Otherwise one that does not say leaves it open.
    let complete =
        [Some(false), None].into_iter().find(|it| reports.iter().any(|report| report.complete == *it));
    Value::from([
        ("changes", counts(Section::Change)),
        ("drift", counts(Section::Drift)),
        ("outputs", counts(Section::Output)),
        ("errored", reports.iter().any(|report| report.errored).into()),
        ("complete", complete.unwrap_or(Some(true)).into()),
        ("actions", Value::from(ACTIONS.map(|it| (it.name(), count_of(entries(), it).into())))),
    ])
}

fn failed_check(check: &FailedCheck) -> Value {
    Value::from([("address", check.address.as_str().into()), ("message", check.message.clone())])
}

fn resource(entry: &Entry) -> Value {
    Value::from([
        ("address", entry.address.as_str().into()),
        ("section", if entry.section == Section::Drift { "drift" } else { "change" }.into()),
        ("action", entry.action.name().into()),
        ("verdict", entry.verdict.name().into()),
        ("action_reason", entry.action_reason.as_deref().into()),
        ("previous_address", entry.previous_address.as_deref().into()),
        ("importing", entry.importing.as_deref().map(import).into()),
        ("trigger", entry.trigger.as_deref().map(trigger).into()),
        ("deposed", entry.deposed.as_deref().into()),
        ("deferred", entry.deferred.as_deref().into()),
        ("accepted", entry.is_accepted().into()),
        ("in_baseline", entry.in_baseline().into()),
        ("replaced_by_noise", entry.replaced_by_noise.into()),
        ("recreates_deleted", entry.recreates_deleted.into()),
        ("trails", entry.causes.iter().map(trail).collect()),
        ("changes_access", entry.changes_access().into()),
        ("access_direction", entry.assessment.as_ref().map(|it| it.direction.name()).into()),
        ("access_risks", entry.assessment.iter().flat_map(|it| it.risks()).map(Risk::name).collect()),
        ("access_after_apply", entry.after_apply.map(AfterApply::name).into()),
        ("renamed_to", entry.rename.as_ref().map(|rename| rename.to.as_str()).into()),
        ("accepted_replacement", entry.accepted_replacement.as_deref().into()),
        ("content", entry.content.as_ref().map(|content| content.shown.value()).into()),
        ("replaced", entry.replaced.as_ref().map(Attributes::value).into()),
        ("attributes", entry.attributes.iter().map(attribute).collect()),
    ])
}

fn import(import: &Import) -> Value {
    Value::from([("id", import.id.clone()), ("identity", import.identity.clone())])
}

fn trigger(trigger: &Trigger) -> Value {
    Value::from([
        ("address", trigger.address.as_str().into()),
        ("event", words_of(&trigger.event).join("_").into()),
    ])
}

fn output(entry: &Entry) -> Value {
    let attributes = || entry.attributes.iter();
    Value::from([
        ("name", entry.address.as_str().into()),
        ("action", entry.action.name().into()),
        ("verdict", entry.verdict.name().into()),
        ("accepted", entry.is_accepted().into()),
        ("in_baseline", entry.in_baseline().into()),
        ("sensitive", attributes().any(|attribute| attribute.sensitive).into()),
        ("reasons", attributes().flat_map(reasons).collect()),
        ("changes", attributes().flat_map(changes).collect()),
    ])
}

fn attribute(attribute: &Attribute) -> Value {
    let roots = attribute.causes.iter().filter(|cause| cause.is_root());
    Value::from([
        ("path", attribute.path.as_str().into()),
        ("label", attribute.label.as_str().into()),
        ("verdict", attribute.verdict.name().into()),
        ("sensitive", attribute.sensitive.into()),
        ("forces_replacement", attribute.forces_replacement.into()),
        ("expected_equal", attribute.expected_equal.into()),
        ("echo_of", attribute.echo_of.iter().map(String::as_str).collect()),
        ("reverts_drift", attribute.reverts_drift.map(Revert::name).into()),
        ("reasons", reasons(attribute).collect()),
        ("cure", cure(attribute)),
        ("hints", attribute.hints.iter().map(|it| hint(it, attribute)).collect()),
        ("accepted", attribute.accepted.as_deref().into()),
        ("in_baseline", attribute.in_baseline.into()),
        ("changes", changes(attribute).collect()),
        ("causes", roots.map(|cause| cause.root.as_str()).collect()),
        ("trails", attribute.causes.iter().map(trail).collect()),
    ])
}

fn cure(attribute: &Attribute) -> Value {
    attribute.cure.as_ref().map(|cure| cure.own.text()).into()
}

fn hint(hint: &Hint, attribute: &Attribute) -> Value {
    Value::from([
        ("kind", hint.kind.name().into()),
        ("path", hint.path.as_str().into()),
        ("cure", cure(attribute)),
    ])
}

fn reasons(attribute: &Attribute) -> impl Iterator<Item = &str> {
    attribute.reasons.iter().map(|reason| &**reason)
}

fn changes(attribute: &Attribute) -> impl Iterator<Item = Value> {
    attribute.hunks.iter().flat_map(|hunk| hunk.edits.iter().map(move |edit| change(hunk, edit)))
}

fn change(hunk: &Hunk, edit: &ValueEdit) -> Value {
    let operation = match (&edit.before, &edit.after) {
        (None, _) => "add",
        (_, None) => "remove",
        _ => "replace",
    };
    Value::from([
        ("op", operation.into()),
        ("context", if hunk.context.is_empty() { Value::Null } else { context(&hunk.context).into() }),
        ("path", edit.path.as_str().into()),
        ("before", edit.before.clone().into()),
        ("after", edit.after.clone().into()),
    ])
}

fn trail(cause: &Cause) -> Value {
    Value::from([
        ("kind", cause.name().into()),
        ("chain", cause.chain.iter().chain([&cause.root]).map(String::as_str).collect()),
        ("explanation", cause.explanation().into()),
        ("remedy", cause.remedy().into()),
    ])
}
