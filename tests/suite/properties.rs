//! Seeded properties of the formatter: a second run is quiet, any shuffle gives one result, nothing is lost.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Scratch, policy};

/// An item's source, and whether a comment follows it.
type Item = (String, bool);

fn items() -> impl Strategy<Value = Vec<Item>> {
    // Each form has its own first characters, so that no two items have one key.
    let source = prop_oneof![
        "[a-cA-Cé日*:/]{1,6}".prop_map(|text| format!("\"{text}\"")),
        "[a-c]{1,3}".prop_map(|name| format!("var.{name}")),
        "[a-c]{1,3}".prop_map(|name| format!("\"${{var.{name}}}/*\"")),
        "[a-c]{1,3}".prop_map(|name| format!("f(\"{name}\", {{ k = 1 }})")),
    ];
    prop::collection::btree_map(source, any::<bool>(), 2..9).prop_map(Vec::from_iter)
}

fn comment(source: &str) -> String {
    format!("# about <{source}>")
}

fn source(items: &[Item], has_trailing_comma: bool, line_end: &str) -> String {
    let code = |index: usize| {
        format!(
            "    {}{}",
            items[index].0,
            if has_trailing_comma || index + 1 < items.len() { "," } else { "" }
        )
    };
    let mut lines = String::new();
    // Comments are lined up as `terraform fmt` would, in runs of consecutive lines.
    for run in (0..items.len()).collect::<Vec<_>>().chunk_by(|a, b| items[*a].1 == items[*b].1) {
        let width = run.iter().map(|index| code(*index).chars().count()).max().unwrap();
        for &index in run {
            let (item, has_comment) = &items[index];
            lines += &if *has_comment {
                format!("{:width$} {}\n", code(index), comment(item))
            } else {
                code(index) + "\n"
            };
        }
    }
    format!("locals {{\n  x = [\n{lines}  ]\n}}\n{}", policy("local.x")).replace('\n', line_end)
}

/// What may stand after an item; `@` becomes its number.
const GAPS: [&str; 10] =
    [",", ", ", ",\n", ",\n\n", "\n, ", ", # @\n", " # @\n,", ",\n# @\n", ", /* @ */ ", " /* @ */,\n"];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_shuffle_gives_the_sorted_list_with_its_comments(
        shuffled in items().prop_shuffle(),
        has_trailing_comma: bool,
        line_end in prop::sample::select(&["\n", "\r\n"]),
    ) {
        let mut sorted = shuffled.clone();
        sorted.sort_by_key(|(item, _)| match item.strip_prefix('"') {
            Some(text) => text.trim_end_matches('"').to_owned(),
            None => format!("${{{item}}}"),
        });
        let scratch = Scratch::with([("main.tf", source(&shuffled, has_trailing_comma, line_end))]);
        scratch.run("").expect(0, &[]);
        prop_assert_eq!(scratch.read("main.tf"), source(&sorted, has_trailing_comma, line_end));
        scratch.run("--check").expect(0, &[]);
    }

    #[test]
    fn no_layout_loses_an_item_or_a_comment(
        items in items().prop_shuffle(),
        gaps in prop::collection::vec(prop::sample::select(&GAPS), 9),
    ) {
        let gaps = gaps.iter().enumerate().map(|(number, gap)| gap.replace('@', &number.to_string()));
        let list: String = items.iter().zip(gaps).map(|((item, _), gap)| format!("{item}{gap}")).collect();
        let text = policy(&format!("[{list}]"));
        let scratch = Scratch::with([("main.tf", &text)]);
        scratch.run("").expect(0, &[]);
        let result = scratch.read("main.tf");
        let visible = |text: &str| {
            let mut characters: Vec<_> = text.chars().filter(|character| *character != ' ').collect();
            characters.sort_unstable();
            characters
        };
        prop_assert_eq!(visible(&result), visible(&text));
        prop_assert!(items.iter().all(|(item, _)| result.contains(item)));
        scratch.run("--check").expect(0, &[]);
    }
}
