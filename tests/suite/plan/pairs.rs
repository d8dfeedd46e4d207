//! One resource before and after, for each kind of value. fixtures/plans/README.md explains the cases.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::plan::support::{fixture, report, run};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    r#type: String,
    attribute: Option<String>,
    with: Option<String>,
    #[serde(default)]
    drift: bool,
    before: String,
    after: String,
    verdict: String,
    twin: Option<[String; 2]>,
    #[serde(default)]
    shows: Vec<String>,
}

impl Case {
    /// Built as text, since serde_json would round the numbers.
    fn plan(&self, before: &str, after: &str) -> String {
        let side = |text: &str| {
            let own = self.attribute.as_ref().map_or(text.to_owned(), |name| json!({name: text}).to_string());
            self.with
                .as_ref()
                .map_or(own.clone(), |with| format!("{},{}", &with[..with.len() - 1], &own[1..]))
        };
        let section = if self.drift { "resource_drift" } else { "resource_changes" };
        format!(
            r#"{{"format_version":"1.2","{section}":[{{"address":"{0}.x","type":"{0}","name":"x",
            "change":{{"actions":["update"],"before":{1},"after":{2}}}}}]}}"#,
            self.r#type,
            side(before),
            side(after)
        )
    }
}

fn cases() -> Vec<(String, Case)> {
    let files = std::fs::read_dir(fixture("pairs")).unwrap().map(|file| file.unwrap().path());
    let parse = |path| toml::from_str::<BTreeMap<_, _>>(&std::fs::read_to_string(path).unwrap()).unwrap();
    files.flat_map(parse).collect()
}

#[test]
fn each_pair_has_its_verdict_in_both_directions() {
    let mut faults = Vec::new();
    for (name, case) in cases() {
        for plan in [case.plan(&case.before, &case.after), case.plan(&case.after, &case.before)] {
            assert_eq!(report(&plan)["resources"][0]["verdict"], case.verdict, "{name}");
        }
        let text = run(&["plan"], case.plan(&case.before, &case.after)).stdout;
        for wanted in &case.shows {
            if !text.contains(wanted) {
                faults.push(format!("{name} lacks {wanted:?}:\n{text}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_noise_pair_has_a_twin_that_is_real_and_shown() {
    for (name, case) in cases().into_iter().filter(|(_, case)| case.verdict == "noise") {
        let [from, to] = case.twin.as_ref().expect(&name);
        let entry = &report(&case.plan(&case.before, &case.after.replacen(from, to, 1)))["resources"][0];
        assert_eq!(entry["verdict"], "real", "{name}");
        assert_ne!(entry["attributes"][0]["changes"], json!([]), "{name}");
    }
}

#[test]
fn normalizing_removes_noise_and_nothing_else() {
    for (name, case) in cases() {
        let once = run(&["plan", "--normalized"], case.plan(&case.before, &case.after));
        if case.verdict == "noise" {
            let plan = once.json();
            let change = &plan[if case.drift { "resource_drift" } else { "resource_changes" }][0]["change"];
            assert_eq!(change["before"], change["after"], "{name}");
            assert_eq!(change["actions"], json!(["update"]), "{name}");
        } else {
            let entry = &report(&once.stdout)["resources"][0];
            assert_eq!(entry["verdict"], case.verdict, "{name}");
            assert!(name == "no-visible-difference" || entry["attributes"] != json!([]), "{name}");
        }
        assert_eq!(run(&["plan", "--normalized"], &once.stdout).stdout.trim(), once.stdout.trim(), "{name}");
    }
}
