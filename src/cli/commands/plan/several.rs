//! Reviewing every plan in several files and folders. None is passed over in silence.

use std::path::{Path, PathBuf};

use super::Reviews;
use crate::cli::Failure;
use crate::cli::input::Input;
use crate::cli::output::shown;
use crate::plan::PlanReport;
use crate::plan::render::NamedReport;
use crate::project::plans::{
    Candidate, Evidence, TERRAGRUNT_PLAN, converted, is_binary_plan, plan_files, planned_folder,
};
use crate::tfjson::{Plan, ReadError};
use crate::workspace::folder_of;

type Reviewed = (PathBuf, Result<PlanReport, Failure>);

pub fn review_all(reviews: &mut Reviews<'_, '_>, paths: &[PathBuf], source: &Path) -> Vec<NamedReport> {
    let cx = reviews.cx;
    let mut plans = Vec::new();
    let (binaries, others): (Vec<_>, Vec<_>) =
        paths.iter().map(PathBuf::as_path).partition(|it| is_binary_plan(it));
    let repeated = converted(&binaries, &others.into_iter().collect());
    for given in paths.iter().filter(|given| !repeated.contains(given.as_path())) {
        let reviewed = if given.is_dir() {
            review_folder(reviews, given, source)
        } else {
            Vec::from_iter(review_file(
                reviews,
                Candidate { path: given.clone(), evidence: Evidence::Name },
                source,
            ))
        };
        if reviewed.is_empty() {
            let advice = "write each with `terraform show -json`, or with Terragrunt's `--json-out-dir`";
            let message = format!("the folder {} holds no plan as JSON; {advice}", given.display());
            plans.push(named(shown(given, &cx.disk.working_folder), Err(Failure(message))));
        }
        let base = if paths.len() == 1 { given } else { &cx.disk.working_folder };
        for (file, report) in reviewed {
            // Terragrunt calls every plan the same, in a folder that is named after its unit.
            let name = if file.ends_with(TERRAGRUNT_PLAN) { folder_of(&file) } else { &file };
            plans.push(named(shown(name, base), report));
        }
    }
    plans
}

fn named(name: String, report: Result<PlanReport, Failure>) -> NamedReport {
    NamedReport { name, report: report.map_err(|Failure(message)| message) }
}

fn review_folder(reviews: &mut Reviews<'_, '_>, folder: &Path, source: &Path) -> Vec<Reviewed> {
    let mut reviewed = Vec::new();
    let mut binaries = Vec::new();
    for file in plan_files(folder) {
        match file {
            Ok(file) if file.evidence == Evidence::Binary => binaries.push(file.path),
            Ok(file) => reviewed.extend(review_file(reviews, file, source)),
            Err(error) => reviewed.push((error.path.clone(), Err(reviews.cx.failure(&error)))),
        }
    }
    // Only JSON that has turned out to be a plan stands for the binary beside it.
    let binaries: Vec<_> = binaries.iter().map(PathBuf::as_path).collect();
    let repeated = converted(&binaries, &reviewed.iter().map(|(path, _)| path.as_path()).collect());
    for binary in binaries.into_iter().filter(|binary| !repeated.contains(binary)) {
        let file = Candidate { path: binary.to_owned(), evidence: Evidence::Binary };
        reviewed.extend(review_file(reviews, file, source));
    }
    reviewed.sort_by(|a, b| a.0.cmp(&b.0));
    reviewed
}

/// `None` for JSON that is no plan and does not claim to be one. Only the report outlives this call.
fn review_file(reviews: &mut Reviews<'_, '_>, file: Candidate, source: &Path) -> Option<Reviewed> {
    let root = planned_folder(source, &file.path).unwrap_or_else(|| source.to_owned());
    let report = match Input::read_plan(Some(&file.path), "plan", &root) {
        Ok(input) => match Plan::parse(&input.text) {
            Ok(plan) => reviews.report_on(Some(&file.path), &input, &plan, None, &root),
            Err(ReadError::OtherJson) if matches!(file.evidence, Evidence::Json | Evidence::Shown) => {
                return None;
            }
            // Any other state may stand for a plan: `terraform show -json > prod.json` lacks the plan's name.
            Err(ReadError::StateAsPlan) if file.evidence == Evidence::Json => return None,
            Err(error) => Err(input.failure(error)),
        },
        Err(failure) => Err(failure),
    };
    Some((file.path, report))
}
