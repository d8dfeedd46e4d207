//! Plans and states.

use crate::catalog::Catalog;
use crate::plan::{AlignRun, Baseline, Command, DryRun, Outcome, ReviewOptions, normalized, render, review};
use crate::state::state_view;
use crate::tfjson::{Plan, decode_text};
use crate::value::Value;

/// Takes any bytes through the readers and all renderers, and panics if an output breaks its promise.
/// Returns whether they were a plan or a state.
pub fn exercise(bytes: &[u8]) -> bool {
    let (Ok(text), catalog) = (decode_text(bytes.to_vec()), Catalog::default()) else { return false };
    if let Ok(view) = state_view(&text, &catalog, false) {
        return !format!("{:#}", view.value).is_empty();
    }
    let Ok(plan) = Plan::parse(&text) else { return false };
    let Ok(report) = review(
        &plan,
        ReviewOptions {
            baseline: Some(Baseline::Plan(&plan)),
            catalog: &catalog,
            source: None,
            previous: Some(&plan),
            accept_rows: &[],
            dry_run: &WithoutSource,
            shows_sensitive: false,
        },
    ) else {
        return false;
    };
    let [mut colored, mut markdown, mut json] = [const { Vec::new() }; 3];
    render::text(
        &report,
        render::Options { is_colored: true, is_verbose: true, unpaired_baselines: 0 },
        &mut colored,
    )
    .and(render::markdown(&report, render::Options::default(), &mut markdown))
    .expect("in memory");
    render::json(&report, &mut json).expect("in memory");
    let [markdown, json] = [markdown, json].map(|out| String::from_utf8(out).expect("reports are UTF-8"));
    assert!(markdown.len() < 65_000 && !markdown.contains('\x1b'));
    assert!(!matches!(Value::parse(&json), Err(crate::value::ValueError::Invalid(_))));
    if let Ok(normalized) = normalized(&text, &plan, &report, &catalog) {
        assert!(Plan::parse(&normalized).is_ok());
    }
    true
}

struct WithoutSource;

impl DryRun for WithoutSource {
    fn run(&self, _: AlignRun, _: &[String]) -> Option<Outcome> {
        None
    }

    fn has_proof(&self) -> bool {
        true
    }

    fn align_step(&self, command: &Command) -> String {
        command.targets.join(" ")
    }

    fn format_step(&self) -> String {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::exercise;

    const SAMPLES: [&[u8]; 4] = [
        include_bytes!("../../fixtures/plans/noise-and-real/plan.json"),
        include_bytes!("../../fixtures/plans/deferred-update/plan.json"),
        include_bytes!("../../fixtures/plans/known-after-apply/plan.json"),
        include_bytes!("../../fixtures/plans/noise-and-real/state.tfstate"),
    ];

    #[test]
    fn the_samples_pass_every_renderer() {
        assert!(SAMPLES.into_iter().all(exercise));
    }

    proptest! {
        #[test]
        fn a_damaged_sample_breaks_no_promise(sample in 0..SAMPLES.len(), at: prop::sample::Index, byte: u8) {
            let mut bytes = SAMPLES[sample].to_vec();
            *at.get_mut(&mut bytes) = byte;
            exercise(&bytes);
        }
    }
}
