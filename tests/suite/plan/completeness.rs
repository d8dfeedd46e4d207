//! Every value that differs is printed under its resource, or counted in a fold that `-v` opens.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::plan::support::{resource, run};

const TYPES: [&str; 4] = ["aws_iam_role", "azurerm_role_assignment", "helm_release", "other_thing"];
const ACTIONS: [&[&str]; 5] = [&["update"], &["update"], &["create"], &["delete"], &["delete", "create"]];
const SLOTS: usize = 40;

/// Builds one side of a resource. Each leaf is a word that names its place and its version.
struct Side<'a> {
    choices: std::slice::Iter<'a, u8>,
    /// Each leaf with its top-level attribute.
    leaves: BTreeSet<(&'static str, String)>,
}

impl Side<'_> {
    /// A word, or nothing.
    fn leaf(&mut self, attribute: &'static str) -> Option<String> {
        let (place, version) = (self.choices.len(), *self.choices.next().unwrap());
        let word = format!("p{place}v{version}w");
        if version == 0 {
            return None;
        }
        self.leaves.insert((attribute, word.clone()));
        Some(word)
    }

    fn words(&mut self, attribute: &'static str, count: usize) -> Vec<String> {
        (0..count).filter_map(|_| self.leaf(attribute)).collect()
    }

    fn script(&mut self, attribute: &'static str, padding: usize) -> String {
        let lines = self
            .words(attribute, 2)
            .into_iter()
            .map(|word| format!("{}echo {word}\n", "true\n".repeat(padding)));
        format!("#!/bin/sh\n{}", lines.collect::<String>())
    }

    fn policy(&mut self, attribute: &'static str) -> String {
        let mut statement = || {
            json!({"Effect": "Allow", "Action": self.words(attribute, 2), "Resource": self.words(attribute, 1),
                "Condition": {"StringEquals": {"aws:userid": self.words(attribute, 1)}}})
        };
        json!({"Version": "2012-10-17", "Statement": [statement(), statement()]}).to_string()
    }

    fn attributes(&mut self) -> Value {
        let tags = json!({"a": self.leaf("tags"), "b": self.leaf("tags")});
        let mut rule = || json!({"port": self.leaf("rule"), "inner": [{"hosts": self.words("rule", 1)}]});
        let rules = json!([rule(), rule(), rule()]);
        let [image, comment] = [(); 2].map(|()| self.leaf("values").unwrap_or_default());
        json!({
            "name": self.leaf("name"),
            "zones": self.words("zones", 3),
            "tags_all": {"a": tags["a"], "b": tags["b"], "c": self.leaf("tags_all")},
            "tags": tags,
            "rule": rules,
            "values": [format!("app:\n  image: x{image}\n# x{comment}\n")],
            "script": self.script("script", 15),
            "user_data": BASE64_STANDARD.encode(self.script("user_data", 1)),
            "settings": json!({"a": {"b": self.leaf("settings")}, "c": self.words("settings", 1)}).to_string(),
            "assume_role_policy": self.policy("assume_role_policy"),
            "inline_policy": [{"name": "n", "policy": self.policy("inline_policy")}],
            "metadata": self.leaf("metadata"),
        })
    }
}

fn side(choices: &[u8]) -> (Value, BTreeSet<(&'static str, String)>) {
    let mut side = Side { choices: choices.iter(), leaves: BTreeSet::new() };
    (side.attributes(), side.leaves)
}

/// The entries of a text report that name `address`.
fn told_of(report: &str, address: &str) -> String {
    let mut entries = vec![String::new()];
    for line in report.lines() {
        if !line.starts_with("   ") {
            entries.push(String::new());
        }
        *entries.last_mut().unwrap() += &format!("{line}\n");
    }
    entries.retain(|entry| entry.contains(address));
    entries.concat()
}

/// The sum of all that a report says it folds.
fn folded_count(report: &str) -> usize {
    let footer = report.lines().find(|line| line.starts_with("-v shows")).unwrap_or_default();
    footer.split(' ').filter_map(|word| word.parse::<usize>().ok()).sum::<usize>()
        + report.matches("(-v)").count()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn every_differing_leaf_is_printed_or_counted(
        base in vec(0..3u8, SLOTS),
        shared in vec((0..SLOTS, 0..3u8), 0..4),
        resources in vec((0..TYPES.len(), 0..ACTIONS.len(), vec((0..SLOTS, 0..3u8), 0..4), any::<bool>()), 1..6),
    ) {
        let (mut changes, mut configured, mut differing) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (kind, action, own, turns_unknown)) in resources.into_iter().enumerate() {
            let (address, actions) = (format!("{}.r{number}", TYPES[kind]), ACTIONS[action]);
            let mut edited = base.clone();
            shared.iter().chain(&own).for_each(|&(slot, version)| edited[slot] = version);
            let (before, mut old) = if actions == ["create"] { Default::default() } else { side(&base) };
            let (after, mut new) = if actions == ["delete"] { Default::default() } else { side(&edited) };
            if actions == ["delete"] {
                // Without a new side it is shown as Terraform shows it.
                old.retain(|(attribute, _)| *attribute != "user_data");
                old.insert(("user_data", before["user_data"].as_str().unwrap().to_owned()));
            }
            let mut change = json!({"actions": actions, "before": before, "after": after});
            if turns_unknown && actions != ["delete"] {
                change["after_unknown"] = json!({"metadata": true});
                new.retain(|(attribute, _)| *attribute != "metadata");
            }
            changes.push(resource(&address, change));
            configured.push(json!({"address": address, "expressions": {"name": {}, "script": {}}}));
            differing.push((address, &old ^ &new));
        }
        let configuration = json!({"root_module": {"resources": configured}});
        let plan = json!({"format_version": "1.2", "resource_changes": changes, "configuration": configuration}).to_string();
        let [brief, verbose] = [&["plan"][..], &["plan", "-v"]].map(|arguments| run(arguments, &plan).stdout);

        prop_assert_eq!(folded_count(&verbose), 0, "{}", verbose);
        let mut unprinted = BTreeSet::new();
        for (address, leaves) in &differing {
            for (attribute, word) in leaves {
                prop_assert!(told_of(&verbose, address).contains(word), "{} of {}:\n{}", word, address, verbose);
                if !told_of(&brief, address).contains(word) {
                    unprinted.insert((address, attribute));
                }
            }
        }
        prop_assert!(unprinted.len() <= folded_count(&brief), "{:?}:\n{}", unprinted, brief);
    }
}
