//! The generated pages are current, and the README shows what the binary does.
//! `UPDATE_EXPECT=1 cargo test` rewrites the generated pages.

use std::fs;

use crate::support::{project_path, run_in};

fn output(arguments: &[&str]) -> String {
    run_in(&project_path(""), arguments, "").stdout
}

fn assert_current(page: &str, text: &str) {
    expect_test::expect_file![project_path(page)].assert_eq(text);
}

#[test]
fn the_rules_page_is_current() {
    let mut table = String::from(
        "# Rules\n\nGenerated from the text that `tfnorm rules` prints. \
         [Formatting](formatting.md) defines the order, and the\n\
         [glossary](glossary.md) defines \"reader\" and \"plans nothing\".\n\n\
         | Rule | Default | What it does |\n|---|---|---|\n",
    );
    let mut sections = String::new();
    for line in output(&["rules"]).lines() {
        let [name, state] = [0, 1].map(|word| line.split_whitespace().nth(word).unwrap());
        let explanation = output(&["rules", name]);
        let (_, text) = explanation.split_once("\n\n").unwrap();
        assert!(text.contains("```hcl"), "{name} has no example");
        table += &format!("| [`{name}`](#{name}) | {state} | {} |\n", text.lines().next().unwrap());
        sections += &format!("\n## {name}\n\n{text}");
    }
    assert_current("docs/rules.md", &(table + &sections));
}

/// Only `tools/audit/run` can compare the rows themselves, because that takes the providers.
#[test]
fn the_generated_tables_and_the_catalogue_page_are_of_the_pinned_providers() {
    let read = |path: &str| fs::read_to_string(project_path(path)).unwrap();
    let pins = read("tools/audit/audit/releases.py");
    let newest = pins.lines().find(|line| line.starts_with("NEWEST = ")).unwrap();
    let releases: Vec<_> = newest.split('"').filter_map(|name| name.split_once('-')).collect();
    assert_eq!(releases.len(), 3);
    for (provider, version) in releases {
        for table in ["sensitive", "set-blocks", "spellings"] {
            let path = format!("src/catalog/generated/{provider}-{table}.tsv");
            let is_current = read(&path).starts_with(&format!("# Generated from {provider} {version} "));
            assert!(is_current, "{path} is stale; run `tools/audit/run --write`");
        }
        assert!(read("docs/catalogue.md").contains(&format!("{provider} {version}")));
    }
}

#[test]
fn the_readme_shows_the_report_as_it_is_printed() {
    let readme = fs::read_to_string(project_path("README.md")).unwrap();
    let report = output(&["plan", "fixtures/plans/pull-request/plan.json"]);
    let excerpt = readme[readme.find("Plan: 1 to delete").unwrap()..].split("```").next().unwrap();
    let mut printed = report.lines();
    for line in excerpt.lines().filter(|line| line.trim() != "...") {
        assert!(printed.any(|printed| printed == line), "the report lacks `{line}`");
    }
    assert!(report.lines().count() < 110);
}

#[test]
fn the_readme_shows_the_example_as_it_is_rewritten() {
    let readme = fs::read_to_string(project_path("README.md")).unwrap();
    let diff = output(&["--diff", "fixtures/example"]);
    let changed: Vec<_> = diff.lines().skip(3).filter(|line| line.starts_with(['-', '+'])).collect();
    assert!(!changed.is_empty());
    for line in changed {
        assert!(readme.contains(line), "the README lacks `{line}`");
    }
}
