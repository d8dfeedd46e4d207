//! How one changed value reads.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::plan::support::{all_formats, plan_of, report, resource, run};
use crate::support::Scratch;

fn plan(resource_type: &str, before: impl Into<Value>, after: impl Into<Value>) -> String {
    let change = json!({"before": {"a": before.into()}, "after": {"a": after.into()}});
    plan_of([resource(&format!("{resource_type}.x"), change)])
}

/// The lines under the resource's title.
fn lines_of(resource_type: &str, before: impl Into<Value>, after: impl Into<Value>) -> String {
    let text = run(&["plan"], plan(resource_type, before, after)).stdout;
    text.lines().filter_map(|line| line.strip_prefix("    ")).collect::<Vec<_>>().join("\n")
}

fn lines(before: impl Into<Value>, after: impl Into<Value>) -> String {
    lines_of("a_b", before, after)
}

fn gzipped(text: &str) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    BASE64_STANDARD.encode(encoder.finish().unwrap())
}

#[test]
fn yaml_and_json_differ_by_path_at_any_depth() {
    let yaml = |n: u8| format!("app:\n  replicas: 1\n  config: '{{\"level\": {n}}}'\n");
    assert_eq!(
        lines(json!(["kept: 1\n", yaml(1)]), json!(["kept: 1\n", yaml(2)])),
        "~ a[1].app.config.level: 1 -> 2"
    );
    assert_eq!(
        lines(json!({"app.yaml": "a: yes\n"}), json!({"app.yaml": "a: 'yes'\n"})),
        r#"~ a["app.yaml"].a: yes -> "yes""#
    );
    assert_eq!(lines("#cloud-config\na: 1\n", "a: 2\n"), "~ a.a: 1 -> 2\na: comments\n  - #cloud-config");
}

#[test]
fn an_edit_of_yaml_hides_no_other_spelling_order_or_layout() {
    let beside_edit = |old: &str, new: &str| {
        let shown = lines(format!("z: 1\n{old}\n"), format!("z: 2\n{new}\n"));
        shown.lines().filter(|line| *line != "~ a.z: 1 -> 2").collect::<String>()
    };
    for (old, new) in [("0644", "\"0644\""), ("0x1F", "\"0x1F\""), ("no", "false"), ("on", "yes")] {
        let [before, after] = [old, new].map(|word| format!("k: {word}\n"));
        assert_eq!(beside_edit(&before, &after), format!("~ a.k: {old} -> {new}"));
        assert_eq!(beside_edit(&before, &before), "");
        assert_eq!(report(&plan("a_b", before, after))["resources"][0]["attributes"][0]["hints"], json!([]));
    }
    let note = "a: the order of keys or the layout differs too";
    assert_eq!(beside_edit("m:\n  b: 1\n  c: 1", "m:\n  c: 1\n  b: 1"), note);
    assert_eq!(beside_edit("m:\n  b: 1", "m:\n    b: 1"), note);
}

#[test]
fn yaml_in_another_layout_stays_real_and_shows_its_lines() {
    let (before, after) = ("a: 1\nb: 2\n", "b: 2\na: 1\n");
    assert_eq!(report(&plan("a_b", before, after))["resources"][0]["verdict"], "real");
    assert!(lines(before, after).starts_with("a: from line 1\n"));
}

#[test]
fn a_script_shows_its_lines_with_context_however_it_is_encoded() {
    let script = |word: &str| format!("#!/bin/sh\none\ntwo\nthree\n{word}\nfive\nsix\nseven\n");
    let expected = "from line 3\n    two\n    three\n  - old\n  + new\n    five\n    six";
    assert_eq!(lines(script("old"), script("new")), format!("a: {expected}"));
    let encoded = BASE64_STANDARD.encode(script("old"));
    assert_eq!(lines(encoded, gzipped(&script("new"))), format!("a.decoded: {expected}"));
}

#[test]
fn only_text_of_up_to_a_mebibyte_is_decoded() {
    let of_size = |size: usize, end: &str| gzipped(&("x\n".repeat(size / 2 - 1) + end));
    assert!(lines(of_size(1 << 20, "a\n"), of_size(1 << 20, "b\n")).starts_with("a.decoded"));
    assert!(!lines(of_size(2 + (1 << 20), "a\n"), of_size(2 + (1 << 20), "b\n")).contains("decoded"));
    assert!(!lines(BASE64_STANDARD.encode([1; 30]), BASE64_STANDARD.encode([2; 30])).contains("decoded"));
}

#[test]
fn opening_a_string_gives_no_secret_away() {
    for secret in ["hunter22", "user: hun\npassword: hunt\n", "hun, hunt, hunte"] {
        let owner = json!({"actions": ["no-op"], "after": {"v": secret}, "after_sensitive": {"v": true}});
        let yaml = |n: u8| {
            if secret.contains('\n') {
                format!("{secret}n: {n}\n")
            } else {
                format!("v: [{secret}]\nn: {n}\n")
            }
        };
        for encode in [gzipped, |text: &str| BASE64_STANDARD.encode(text)] {
            let changed = json!({"before": {"a": encode("n: 1\n# was\n")}, "after": {"a": encode(&yaml(2))}});
            let created = json!({"actions": ["create"], "after": {"a": encode(&yaml(2))}});
            let changes = [("a_b.owner", owner.clone()), ("a_b.changed", changed), ("a_b.created", created)];
            let printed = all_formats(&plan_of(changes.map(|(address, change)| resource(address, change))));
            assert!(!printed.contains("hun") && printed.contains("n: 2"), "{printed}");
        }
    }
}

#[test]
fn a_secret_in_gzip_is_neither_printed_nor_written() {
    let owner = json!({"actions": ["no-op"], "after": {"v": "hunter22"}, "after_sensitive": {"v": true}});
    let source = "resource \"a_b\" \"owner\" {}\nresource \"a_b\" \"x\" { a = \"b\" }\n";
    for (script, is_shown) in [("P=hunter22\n", false), ("P=hunter22;\n", false), ("P=public\n", true)] {
        let encoded = gzipped(script);
        let changed = json!({"before": {"a": format!("data/{encoded}")}, "after": {"a": "b"}});
        let plan = plan_of([resource("a_b.owner", owner.clone()), resource("a_b.x", changed)]);
        assert_eq!(all_formats(&plan).contains(&encoded), is_shown, "{script}");
        let scratch = Scratch::with([("main.tf", source)]);
        let printed = scratch.align_with_proof("--values --target a_b.x", &plan).both();
        assert_eq!(printed.contains("it is sensitive"), !is_shown, "{script}");
        assert!(is_shown || !(printed + &scratch.read("main.tf")).contains(&encoded), "{script}");
    }
}

#[test]
fn white_space_alone_is_made_visible() {
    assert_eq!(lines("a\nb", "a\nb\n"), "a: from line 1\n    a\n  - \"b\"\n  + \"b\\n\"");
    assert!(lines("a\n\tb\n", "a\r\n  b\n").contains("+ \"a\\r\\n\"\n  + \"  b\\n\""));
    assert_eq!(lines("a b", "a\u{a0}b"), r#"~ a: "a b" -> "a\u00a0b" (white space only)"#);
}

#[test]
fn a_removed_item_does_not_look_like_an_unset_attribute() {
    assert_eq!(lines(json!(["x", "y"]), json!(["y"])), r#"- a item: "x""#);
    assert_eq!(lines("x", Value::Null), r#"- a: "x" -> null"#);
}

#[test]
fn blocks_are_paired_by_content_and_named() {
    let rule = |number: u8, action: &str, is_stored: bool| {
        let (protocol, code) = if is_stored { ("6", json!(0)) } else { ("tcp", Value::Null) };
        json!({"rule_no": number, "action": action, "protocol": protocol, "icmp_code": code})
    };
    let before = json!([rule(1, "deny", true), rule(2, "deny", true)]);
    let after = json!([rule(2, "allow", false), rule(1, "deny", false)]);
    assert_eq!(lines_of("aws_b", before, after), r#"~ a[rule_no = 2].action: "deny" -> "allow""#);

    let route = |target: &str, weight: u8| json!({"kind": "web", "target": target, "weight": weight});
    let changed = lines(json!([route("x", 1), route("y", 1)]), json!([route("x", 1), route("y", 2)]));
    assert_eq!(changed, r#"~ a[target = "y"].weight: 1 -> 2"#);
}

#[test]
fn zero_against_null_is_folded_only_in_typed_blocks_of_the_old_sdk() {
    let shows = |resource_type: &str, wrap: fn(Value) -> Value, old: Value| {
        let (before, after) = (json!({"flag": old, "size": 1}), json!({"flag": null, "size": 2}));
        lines_of(resource_type, wrap(before), wrap(after)).contains("flag")
    };
    let block = |block| json!([block]);
    assert!([json!(false), json!(0), json!("")].into_iter().all(|zero| !shows("aws_b", block, zero)));
    assert!(shows("aws_b", block, json!(true)) && shows("aws_b", block, json!("0")));
    assert!(shows("other_b", block, json!(false)) && shows("kubernetes_pod", block, json!(false)));
    assert!(
        shows("aws_b", |map| map, json!(false))
            && shows("aws_b", |it| json!([it]).to_string().into(), json!(false))
    );

    let alone = (json!([{"flag": false}]), json!([{"flag": null}]));
    assert!(
        lines_of("aws_b", alone.0.clone(), alone.1.clone()).contains("flag"),
        "it is the reason for the update"
    );
    assert_eq!(report(&plan("aws_b", alone.0, alone.1))["resources"][0]["verdict"], "real");
}

#[test]
fn drift_that_only_respells_a_block_is_an_echo() {
    let code = |protocol: &str, icmp_code: u8| {
        let before = json!([{"protocol": "tcp", "icmp_code": null}]);
        let plan = plan("aws_network_acl", before, json!([{"protocol": protocol, "icmp_code": icmp_code}]));
        run(&["plan", "--fail-on", "drift"], plan.replace("resource_changes", "resource_drift")).code
    };
    assert_eq!([code("6", 0), code("17", 0), code("6", 3)], [0, 1, 1]);
}

#[test]
fn a_changed_statement_names_what_stays_with_wildcards_first() {
    let policy = |principals: &[&str]| {
        let actions: Vec<_> = (0..9).map(|n| format!("s3:Get{n}")).chain(["sqs:*".to_owned()]).collect();
        let statement = json!({"Effect": "Allow", "Action": actions, "Resource": "r", "Principal": {"AWS": principals},
            "Condition": {"StringLike": {"aws:userid": "u"}}});
        json!({"inline_policy": [{"name": "n", "policy": json!({"Statement": [statement]}).to_string()}]})
    };
    let change = json!({"before": policy(&["a"]), "after": policy(&["a", "b"])});
    let text = run(&["plan"], plan_of([resource("aws_iam_role.r", change)])).stdout;
    assert!(text.contains("statement: Allow sqs:*, s3:Get0,"), "{text}");
    assert!(text.contains("and 4 more (-v) on r for AWS a, b if aws:userid StringLike u\n"), "{text}");
}

#[test]
fn an_unknown_item_needs_an_old_one_of_its_own() {
    let verdict = |ports: [u8; 3]| {
        let before =
            json!({"input": [{"id": "a", "port": 1}, {"id": "b", "port": 2}, {"id": "c", "port": 2}]});
        let change = json!({"before": before, "after": {"input": ports.map(|port| json!({"port": port}))},
            "after_unknown": {"input": [{"id": true}, {"id": true}, {"id": true}]}});
        report(&plan_of([resource("terraform_data.x", change)]))["resources"][0]["verdict"].clone()
    };
    assert_eq!([verdict([2, 1, 2]), verdict([2, 1, 1])], ["unknown", "real"]);
}

#[test]
fn the_order_of_a_command_line_is_a_real_change() {
    let verdict = |plan: String| report(&plan)["resources"][0]["verdict"].clone();
    let block = |name: &str, words: [&str; 2]| json!([{"container": [{"name": "app", name: words}]}]);
    for (names, expected) in [
        (
            &["args", "command", "commands", "entry_point", "entryPoint", "entrypoint", "extraArgs"][..],
            "real",
        ),
        (&["zones", "allowed_commands"], "reordered"),
    ] {
        for name in names {
            let [old, new] = [["cp", "a"], ["a", "cp"]].map(|words| block(name, words));
            assert_eq!(verdict(plan("kubernetes_pod", old.clone(), new.clone())), expected, "{name}");
            assert_eq!(verdict(plan("a_b", old.to_string(), new.to_string())), expected, "{name}");
            let [old, new] = [old, new].map(|spec| json!({"manifest": {"spec": spec}}));
            let manifest = resource("kubernetes_manifest.a", json!({"before": old, "after": new}));
            assert_eq!(verdict(plan_of([manifest])), expected, "{name}");
        }
    }
    let shown = lines_of("kubernetes_pod", block("args", ["cp", "a"]), block("args", ["a", "cp"]));
    assert!(
        shown.contains(r#"args order: ["cp","a"] -> ["a","cp"]"#) && !shown.contains("same content"),
        "{shown}"
    );
    let named = |zones: [&str; 2]| json!({"args": {"zones": zones}});
    assert_eq!(verdict(plan("a_b", named(["a", "b"]), named(["b", "a"]))), "reordered");
}

#[test]
fn an_edited_document_is_paired_with_its_old_version_wherever_it_stands() {
    let app = |replicas: u8| format!("app:\n  replicas: {replicas}\n");
    let (base, other) = ("log:\n  level: info\n", "db:\n  size: 1\n");
    assert_eq!(
        lines(json!([app(1)]), json!([base, app(2)])),
        "~ a[1].app.replicas: 1 -> 2\n+ a item: |\n+   log:\n+     level: info"
    );
    assert!(
        lines(json!([base, app(1)]), json!([app(2)])).starts_with("~ a[0].app.replicas: 1 -> 2\n- a item")
    );
    assert!(lines(json!([app(1), base]), json!([other, base, app(2)])).contains("a order"));
    // With nothing in common, a document that takes the place of another is still its new version.
    assert!(lines(json!([base]), json!([other])).contains("+ a[0].db: "));
}

#[test]
fn blocks_of_different_names_are_two_blocks_unless_one_is_renamed() {
    let parameter =
        |name: &str, value: &str| json!({"apply_method": "immediate", "name": name, "value": value});
    let rule =
        |name: &str, port: u8| json!({"name": name, "port": port, "kind": "tcp", "side": "in", "on": true});
    let kept = parameter("kept", "0");
    for (before, after, are_two) in [
        (json!([parameter("a", "1")]), json!([parameter("b", "1")]), true),
        (json!([kept, parameter("a", "1")]), json!([kept, parameter("b", "1")]), true),
        (json!([kept, parameter("a", "1")]), json!([kept, parameter("a", "2")]), false),
        (json!([kept, rule("a", 1)]), json!([kept, rule("b", 2)]), true),
        (json!([kept, rule("a", 1)]), json!([kept, rule("b", 1)]), false),
        (json!([rule("a", 1)]), json!([rule("b", 2)]), false),
    ] {
        // Blocks of a provider, and objects in a document.
        for shown in
            [lines_of("aws_b", before.clone(), after.clone()), lines(before.to_string(), after.to_string())]
        {
            let signs: String = shown.lines().map(|line| &line[..1]).collect();
            assert_eq!((signs == "-+", signs.contains('~')), (are_two, !are_two), "{shown}");
        }
    }
}

#[test]
fn a_setting_whose_name_changes_case_is_one_setting() {
    let verdict_on = |resource_type: &str, name: &str| {
        let side = |name: &str| json!({"parameter": [{"name": name, "value": "1"}]});
        let change = json!({"before": side("max_connections"), "after": side(name)});
        report(&plan_of([resource(&format!("{resource_type}.a"), change)]))["resources"][0]["verdict"].clone()
    };
    assert_eq!(verdict_on("aws_db_parameter_group", "Max_Connections"), "noise");
    assert_eq!(verdict_on("aws_db_parameter_group", "min_connections"), "real");
    assert_eq!(verdict_on("acme_parameter_group", "Max_Connections"), "real");
}
