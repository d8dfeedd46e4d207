//! The generated pages are current, the manual shows what the binary prints, and its links lead somewhere.
//! `UPDATE_EXPECT=1 cargo test` rewrites the generated pages.

use std::fs;

use crate::support::{files_below, project_path, run_in};

fn output(arguments: &[&str]) -> String {
    run_in(&project_path(""), arguments, "").stdout
}

fn read(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap()
}

fn assert_current(page: &str, text: &str) {
    expect_test::expect_file![project_path(page)].assert_eq(text);
}

#[test]
fn the_rules_page_is_current() {
    let mut table = String::from(
        "# Rules\n\nGenerated from the text that `tfnorm rules` prints. \
         [Formatting](formatting.md) defines the order and\n\
         \"reader\". \"Plans nothing\" means that `terraform plan` lists no further change after the rewrite.\n\n\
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

/// The text of each page, by its path from the top of the project.
fn pages() -> Vec<(String, String)> {
    let manual = files_below(&project_path("docs")).into_keys().map(|path| format!("docs/{path}"));
    let others = ["README.md", "CHANGELOG.md", "fixtures/README.md", "fixtures/plans/README.md"];
    manual
        .chain(others.map(String::from))
        .filter(|path| path.ends_with(".md"))
        .map(|path| (path.clone(), read(&path)))
        .collect()
}

/// The first line of `excerpt` that `printed` lacks, in that order. `...` stands for lines, or for the end of one.
fn missing_line<'t>(excerpt: &'t str, printed: &str) -> Option<&'t str> {
    let mut printed = printed.lines();
    excerpt.lines().filter(|line| line.trim() != "...").find(|line| match line.strip_suffix("...") {
        Some(start) => !printed.any(|printed| printed.starts_with(start)),
        None => !printed.any(|printed| printed == *line),
    })
}

#[test]
fn an_excerpt_may_leave_out_but_not_change_or_reorder() {
    let printed = "one\ntwo words\nthree";
    assert_eq!(missing_line("...\ntwo ...\nthree", printed), None);
    assert_eq!(missing_line("two", printed), Some("two"));
    assert_eq!(missing_line("three\none", printed), Some("one"));
}

/// A comment such as `<!-- tfnorm plan plan.json -->` names the command whose output the next code block shows.
#[test]
fn the_pages_show_output_as_it_is_printed() {
    assert!(read("README.md").contains("<!-- tfnorm "));
    for (path, text) in pages() {
        for example in text.split("<!-- tfnorm ").skip(1) {
            let (command, rest) = example.split_once(" -->").unwrap();
            let block = rest.split("```").nth(1).unwrap();
            let (_language, excerpt) = block.split_once('\n').unwrap();
            let printed = output(&Vec::from_iter(command.split(' ')));
            assert_eq!(missing_line(excerpt, &printed), None, "{path}: `tfnorm {command}` prints\n{printed}");
        }
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let page = project_path(&path);
            let target = if file.is_empty() { page } else { page.with_file_name(file) };
            assert!(target.exists(), "{path}: no file for `{link}`");
            if !section.is_empty() {
                let target = fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|heading| anchor(heading) == section),
                    "{path}: no heading for `{link}`"
                );
            }
        }
    }
}
