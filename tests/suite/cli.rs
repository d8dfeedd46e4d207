//! The formatter's command line.

use serde_json::json;

use crate::support::{Scratch, command, finish, policy, project_path, run_in, sorted, unsorted};

fn all_unsorted(paths: &[&str]) -> Scratch {
    Scratch::with(paths.iter().map(|path| (path, unsorted())))
}

fn changed(scratch: &Scratch, arguments: &str) -> serde_json::Value {
    scratch.run(&format!("--check --output-format json {arguments}")).json()["changed_files"].clone()
}

#[test]
fn every_known_edition_means_the_same_and_the_first_is_told_its_upgrade_step() {
    let role = "resource \"google_project_iam_custom_role\" \"r\" { permissions = [\"b\", \"a\"] }\n";
    let with = |config: &str| Scratch::with([("main.tf", role), ("tfnorm.toml", config)]);
    for (config, flag, is_told) in [
        ("", "", false),
        ("edition = 2", "", false),
        ("edition = 1", "--edition 2", false),
        ("edition = 1", "", true),
        ("", "--edition 1", true),
    ] {
        assert_eq!(changed(&with(config), flag), json!(["main.tf"]));
        let told = with(config).run(flag).stderr;
        assert_eq!(told.lines().count(), usize::from(is_told));
        assert_eq!(told.contains("run `tfnorm` once, commit"), is_told);
    }
    with("edition = 3").run("").expect(2, &["tfnorm.toml:1:11", "unknown edition `3`"]);
    with("edition = \"2\"").run("").expect(2, &["tfnorm.toml:1:11", "a number without quotes"]);
    with("").run("--edition 2024").expect(2, &["unknown edition `2024`"]);
}

#[test]
fn check_names_the_place_the_rule_and_the_command() {
    let scratch = Scratch::with([("a b/main.tf", unsorted()), ("ok.tf", sorted())]);
    assert_eq!(
        run_in(&scratch.path(""), &["--check", "a b", "ok.tf"], "").expect(1, &[]).stdout,
        "a b/main.tf:2:67: policy-order: `Action` is not sorted\n\
         1 file would be reformatted, 1 file left unchanged. To fix, run: tfnorm 'a b'\n"
    );
    assert_eq!(
        scratch.run("").expect(0, &[]).stdout,
        "reformatted a b/main.tf\n1 file reformatted, 1 file left unchanged\n"
    );
    assert_eq!(scratch.run("-q").expect(0, &[]).both(), "");
}

#[test]
fn a_warning_fails_a_run_only_on_request_and_is_then_always_printed() {
    let scratch =
        Scratch::with([("a.tf", r#"resource "a_b" "c" { name = uuid() }"#.into()), ("b.tf", sorted())]);
    scratch.run("--check").expect(0, &["changes-every-plan"]);
    for arguments in ["--check --fail-on warning", "--fail-on warning -q"] {
        scratch.run(arguments).expect(1, &["changes-every-plan"]);
    }
    scratch.run("--fail-on warning b.tf").expect(0, &[]);
    scratch.run("--fail-on warning --ignore changes-every-plan").expect(0, &[]);
}

#[test]
fn diff_is_a_patch_and_writes_nothing() {
    let scratch = Scratch::with([("main.tf", unsorted().trim_end())]);
    let line = |text: String| text.lines().nth(1).unwrap().to_owned();
    let (old, new) = (line(unsorted()), line(sorted()));
    assert_eq!(
        scratch.run("--diff").expect(1, &["1 file would be reformatted"]).stdout,
        format!(
            "--- main.tf\n+++ main.tf\n@@ -1,3 +1,3 @@\n resource \"aws_iam_policy\" \"p\" {{\n-{old}\n+{new}\n }}\n\
             \\ No newline at end of file\n"
        )
    );
    assert_eq!(scratch.read("main.tf"), unsorted().trim_end());
}

#[test]
fn a_walk_skips_what_is_ignored_hidden_or_excluded() {
    let scratch = all_unsorted(&[
        "z.tofu",
        "a.tf",
        ".terraform/m/a.tf",
        "gen/a.tf",
        "old/a.tf",
        "x/skip.tf",
        "x/y.tf",
        "a.txt",
    ]);
    scratch.git("", "init");
    std::fs::write(scratch.path(".gitignore"), "gen/\n").unwrap();
    std::fs::write(scratch.path("x/tfnorm.toml"), "exclude = ['skip.tf']").unwrap();
    assert_eq!(changed(&scratch, "--exclude {old,none},other"), json!(["a.tf", "x/y.tf", "z.tofu"]));
    let named = "--exclude old old/a.tf x/skip.tf a.txt a.tf";
    assert_eq!(changed(&scratch, named), json!(["a.tf", "old/a.tf", "x/skip.tf"]));
    assert_eq!(changed(&scratch, &format!("--force-exclude {named} .terraform/m/a.tf")), json!(["a.tf"]));
}

#[test]
fn an_ignored_or_excluded_sibling_is_still_a_reader() {
    let hashed = "output \"o\" { value = md5(local.x[0]) }";
    let main = format!("locals {{ x = [\"b\", \"a\"] }}\n{}", policy("local.x"));
    let scratch = Scratch::with([("main.tf", &*main), ("gen.tf", hashed), (".gitignore", "gen.tf")]);
    scratch.git("", "init");
    assert_eq!(changed(&scratch, ""), json!([]));
    assert_eq!(changed(&scratch, "main.tf"), json!([]));
}

#[test]
fn a_folder_that_threads_share_gives_the_results_of_single_files() {
    // Enough look-ups for an index, and every seventh list is hashed in a file at the other end.
    let list = |number: usize| format!("locals {{ x{number} = [\"b\", \"a\"] }}\n");
    let file =
        |number: usize| (format!("a{number:03}.tf"), list(number) + &policy(&format!("local.x{number}")));
    let hash = |number: usize| format!("output \"o{number}\" {{ value = md5(local.x{number}[0]) }}\n");
    let readers = [
        ("z.tf".to_owned(), (0..300).step_by(7).map(hash).collect()),
        ("z.tf.json".to_owned(), r#"{"output": {"o": {"value": "${local.x299}"}}}"#.to_owned()),
    ];
    let scratch = Scratch::with((0..300).map(file).chain(readers));
    let free: Vec<_> = (0..299).filter(|number| number % 7 != 0).map(|number| file(number).0).collect();
    assert_eq!(changed(&scratch, ""), json!(free));
    assert_eq!(changed(&scratch, "a294.tf a295.tf a299.tf"), json!(["a295.tf"]));
}

#[test]
fn the_nearest_configuration_applies_and_the_command_line_wins() {
    let scratch = all_unsorted(&["a.tf", "sub/a.tf"]);
    std::fs::write(scratch.path("tfnorm.toml"), "ignore = ['policy-order']").unwrap();
    std::fs::write(scratch.path("sub/tfnorm.toml"), "").unwrap();
    assert_eq!(changed(&scratch, ""), json!(["sub/a.tf"]));
    assert_eq!(changed(&scratch, "--config tfnorm.toml"), json!([]));
    assert_eq!(changed(&scratch, "--select list-order"), json!([]));
    for everything in ["--isolated", "--select policy-order"] {
        assert_eq!(changed(&scratch, everything), json!(["a.tf", "sub/a.tf"]));
    }
}

#[test]
fn a_bad_configuration_is_an_error_with_its_place() {
    for (text, message) in [
        ("\nexclud = []", "tfnorm.toml:2:1: unknown field `exclud`"),
        ("select = ['order']", "tfnorm.toml:1:11: unknown rule `order`"),
        ("exclude = 'vendor'", "tfnorm.toml:1:11: expected a list; write ['vendor']"),
        ("[list]\ntype = 'a'", "write [[list]]"),
        ("[[list]]\ntype = 'a_b.name'\nattribute = 'c'", "tfnorm.toml:2:8: expected a resource type"),
        ("[[list]]\ntype = '*a*'\nattribute = 'c'", "at most one `*`"),
        ("[[list]]\ntype = 'a'\nattribute = 'dynamic.b.c'", "or `dynamic`"),
        ("[[list]]\nattribute = 'c'", "tfnorm.toml:1:1: expected either `type` or `module`"),
        ("[[list]]\ntype = 'a'\nmodule = 'a/b/c'\nattribute = 'c'", "either `type` or `module`"),
        ("[[list]]\ntype = 'a'\nversion = '1'\nattribute = 'c'", "3:11: expected `version` only beside"),
        ("[[policy]]\nmodule = './iam'\nattribute = 'c'", "2:10: expected a registry or Git address"),
        ("[[list]]\nmodule = 'a/b/c'\nversion = '^1'\nattribute = 'c'", "3:11: expected a version"),
        ("[[list]]\nmodule = 'a/b/c'\nattribute = '*.c'", "3:13: expected an input's name"),
        ("[[list]]\ntype = 'a'", "missing field `attribute`"),
        ("[[list]]\ntype = 'a'\nattribute = 'b[0].c'", "tfnorm.toml:3:13: expected an argument's path"),
        ("[[list]]\ntype = 'a'\nattribute = 'b.0.c'", "without indices"),
        ("exclude = ['a{']", "tfnorm.toml:1:12:"),
    ] {
        let scratch = Scratch::with([("tfnorm.toml", text), ("a.tf", &unsorted())]);
        scratch.run("").expect(2, &[message]);
        assert_eq!(scratch.read("a.tf"), unsorted());
    }
}

#[test]
fn standard_input_is_formatted_in_the_module_that_it_names() {
    let (list, sorted_list) = ("locals { x = [\"b\", \"a\"] }", "locals { x = [\"a\", \"b\"] }");
    let scratch = Scratch::with([("m/main.tf", policy("local.x"))]);
    assert_eq!(scratch.pipe("-", unsorted()).expect(0, &[]).stdout, sorted());
    assert_eq!(scratch.pipe("- --stdin-filename m/new.tf", list).stdout, sorted_list);
    assert_eq!(scratch.pipe("--stdin-filename m/new.tf --exclude m --force-exclude", list).stdout, list);
    scratch.pipe("- --check --stdin-filename m/new.tf", list).expect(1, &["m/new.tf:1:14"]);
    assert_eq!(scratch.pipe("-", "Statement {").expect(2, &["expected `}`"]).stdout, "");
    assert_eq!(scratch.files().len(), 1);
}

#[test]
fn slips_get_a_hint() {
    let scratch = all_unsorted(&["plan/a.tf", "rules/a.tf"]);
    scratch.run("-check").expect(2, &["write `--check`"]);
    scratch.run("-recursive").expect(2, &["always walked recursively"]);
    scratch.run("plan").expect(2, &["tfnorm ./plan"]);
    scratch.run("--check plan").expect(2, &["tfnorm ./plan"]);
    scratch.run("rules").expect(0, &["policy-order", "tfnorm ./rules"]);
    scratch.run("align -target=a.b").expect(2, &["write `--target=a.b`"]);
    scratch.run("--config .").expect(2, &["error: .: cannot read"]);
    scratch.run("missing").expect(2, &["missing: cannot read"]);
    scratch.run("--check ./plan").expect(1, &["plan/a.tf"]);
}

#[test]
fn a_guessed_subcommand_writes_nothing() {
    let scratch = all_unsorted(&["a.tf", "diff/a.tf"]);
    scratch.run("check .").expect(2, &["run `tfnorm --check`"]);
    assert_eq!(scratch.read("a.tf"), unsorted());
    scratch.run("diff").expect(0, &["reformatted diff/a.tf"]);
}

#[test]
fn a_misspelt_subcommand_is_named_unless_it_is_a_path() {
    let scratch = all_unsorted(&["a.tf", "plans/a.tf"]);
    for (typed, meant) in [
        ("plna", "plan"),
        ("Plan", "plan"),
        ("plna plan.json --source .", "plan"),
        ("plna --output-format markdown", "plan"),
        ("--color never stat", "state"),
        ("allign .", "align"),
        ("rule", "rules"),
        ("lern", "learn"),
        ("completion bash", "completions"),
    ] {
        scratch.run(typed).expect(2, &[&format!("did you mean `tfnorm {meant}`?")]);
    }
    assert_eq!(scratch.read("a.tf"), unsorted());
    for path in ["plan/", "staging"] {
        scratch.run(path).expect(2, &["cannot read"]);
    }
    scratch.run("--select plna").expect(2, &["invalid value 'plna'"]);
    scratch.run("plans --source .").expect(2, &["unexpected argument '--source'"]);
    scratch.run("plans").expect(0, &["reformatted plans/a.tf"]);
}

#[test]
fn a_run_that_finds_no_source_says_so() {
    let scratch = Scratch::with([(
        "p.json",
        r#"{"format_version":"1.2","terraform_version":"1.9.0","errored":false}"#,
    )]);
    scratch.run("--check p.json").expect(0, &["No .tf file or policy was found", "see `tfnorm plan`"]);
    scratch.run("align p.json").expect(2, &["`.` holds no .tf file"]);
}

#[test]
fn the_fix_command_can_be_pasted() {
    let scratch = Scratch::with([("a.tf", unsorted()), ("ok.tf", sorted())]);
    scratch.run("--check --exclude ok.tf ok.tf ./a.tf").expect(1, &["run: tfnorm --exclude ok.tf ./a.tf\n"]);
    run_in(&scratch.path(""), &["--check", "--exclude", "", "a.tf"], "").expect(1, &["--exclude '' a.tf"]);
    scratch.pipe("--check -", unsorted()).expect(1, &["run: ... | tfnorm -\n"]);
}

#[test]
fn an_exclusion_may_be_an_absolute_path() {
    let scratch = all_unsorted(&["old/a.tf", "new/old/a.tf"]);
    let old = scratch.path("old").canonicalize().unwrap();
    assert_eq!(changed(&scratch, &format!("--exclude {}", old.display())), json!(["new/old/a.tf"]));
}

#[test]
fn a_diff_ends_a_name_with_a_space_by_a_tab() {
    all_unsorted(&["my env/a.tf"]).run("--diff").expect(1, &["--- my env/a.tf\t\n+++ my env/a.tf\t\n"]);
}

#[test]
fn a_diff_names_files_outside_the_working_folder_from_a_folder_that_holds_all() {
    let scratch = all_unsorted(&["live/prod/a.tf", "live/common/b.tf"]);
    let diff = |paths: &[&str]| run_in(&scratch.path("live/prod"), &[&["--diff"], paths].concat(), "");
    diff(&[".", "../common"])
        .expect(1, &["--- prod/a.tf\n", "--- common/b.tf\n", "live; run `patch -p0` there"]);
    assert!(!diff(&["."]).expect(1, &["--- a.tf\n"]).stderr.contains("hint"));
}

#[test]
fn a_coloured_diff_holds_no_escape_from_the_source_and_a_patch_holds_every_byte() {
    let scratch = Scratch::with([("a.tf", format!("# \x1b]0;title\x07\n{}", unsorted()))]);
    assert!(!scratch.run("--diff --color always").expect(1, &["\\u{1b}]0;title"]).stdout.contains('\x07'));
    scratch.run("--diff").expect(1, &[" # \x1b]0;title\x07\n"]);
}

#[test]
fn a_file_that_looks_like_an_option_is_a_path() {
    let names = ["-x.tf", "--exclude=a.tf", "-old/a.tf", "a.tf"];
    let scratch = all_unsorted(&[&names[..], &["--check"]].concat());
    let arguments = format!("--force-exclude {}", names.join(" "));
    scratch.run(&format!("--check {arguments}")).expect(1, &["4 files would be", " ./-x.tf "]);
    scratch.run(&arguments).expect(0, &["4 files reformatted"]);
    assert_eq!(scratch.read("-x.tf"), sorted());
    scratch.run("-y.tf").expect(2, &["unexpected argument"]);
}

#[test]
fn in_ci_annotations_name_a_file_from_the_top_of_the_checkout() {
    let scratch = all_unsorted(&["infra/prod/a.tf"]);
    scratch.git("", "init");
    scratch.git("infra", "init");
    let report = |format: &str, variable: &str| {
        let mut command = command(&scratch.path("infra/prod"));
        finish(command.args(["--check", "--output-format", format]).env(variable, scratch.path("")), "")
    };
    report("github", "GITHUB_WORKSPACE")
        .expect(1, &["file=infra/prod/a.tf,", "::infra/prod/a.tf:2:67: `Action`"]);
    report("sarif", "GITHUB_WORKSPACE").expect(1, &[r#""uri": "infra/prod/a.tf""#]);
    report("gitlab", "CI_PROJECT_DIR").expect(1, &[r#""path": "infra/prod/a.tf""#]);
    report("json", "GITHUB_WORKSPACE").expect(1, &[r#""path": "a.tf""#]);
    report("github", "UNRELATED").expect(1, &["file=a.tf,"]);
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let scratch = all_unsorted(&["a.tf"]);
    let is_coloured = |flag: &str, variables: &[(&str, &str)]| {
        let mut command = command(&scratch.path(""));
        finish(command.args(["--check", flag]).envs(variables.iter().copied()), "").stdout.contains('\x1b')
    };
    assert!(is_coloured("--color=always", &[("NO_COLOR", "1")]));
    assert!(is_coloured("--color=auto", &[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured("--color=auto", &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(!is_coloured("--color=auto", &[]));
}

#[test]
fn json_has_findings_errors_and_a_summary() {
    let scratch = Scratch::with([("a.tf", unsorted()), ("b.tf", "Statement {".into())]);
    let report = scratch.run("--check --output-format json").expect(2, &[]).json();
    assert_eq!(
        report,
        json!({
            "format_version": "1.0",
            "written": false,
            "changed_files": ["a.tf"],
            "findings": [{
                "path": "a.tf", "line": 2, "column": 67, "rule": "policy-order", "level": "change",
                "message": "`Action` is not sorted", "unsafe": false,
            }],
            "errors": [{"path": "b.tf", "line": 1, "column": 11,
                "message": "this `{` is never closed: expected `}`, found the end of the file"}],
            "summary": {"changed": 1, "unchanged": 0, "warnings": 0, "left_alone": 0,
                "waiting_for_unsafe": 0, "errors": 1},
        })
    );
}

#[cfg(unix)]
#[test]
fn users_text_stays_text_in_every_format() {
    let item = r#""\u001b[2J\n::error::{0}%""#;
    let scratch = Scratch::with([("a,b: 50%\n.tf", policy(&format!("[{item}, {item}]")))]);
    let text = scratch.run("--check").both();
    assert!(!text.contains('\x1b') && text.lines().count() == 2, "{text}");
    let github = scratch.run("--check --output-format github").stdout;
    assert!(
        github
            .starts_with("::warning file=a%2Cb%3A 50%25%0A.tf,line=2,col=67,title=tfnorm (duplicate-item)::")
    );
    assert!(github.contains("%0A::error::{0}%25") && github.lines().count() == 1, "{github}");
    let sarif = &scratch.run("--check --output-format sarif").json()["runs"][0]["results"][0];
    assert_eq!(
        sarif["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2Cb%3A%2050%25%0A.tf"
    );
    assert!(sarif["message"]["text"].as_str().unwrap().contains("{{0}}"));
}

#[test]
fn gitlab_fingerprints_are_distinct_and_survive_a_moved_line() {
    let fingerprints = |prefix: &str| {
        let scratch = Scratch::with([("a.tf", format!("{prefix}{}{}", unsorted(), unsorted()))]);
        let issues = scratch.run("--check --output-format gitlab").json();
        assert_eq!(issues[0]["location"], json!({"path": "a.tf", "lines": {"begin": 2 + prefix.len()}}));
        [0, 1].map(|issue| issues[issue]["fingerprint"].as_str().unwrap().to_owned())
    };
    let [first, second] = fingerprints("");
    assert_ne!(first, second);
    assert_eq!(fingerprints("\n"), [first, second]);
}

#[test]
fn learn_prints_rows_for_the_sets_in_use() {
    let attributes = json!({"topics": {"type": ["set", "string"]},
        "args": {"type": ["list", "string"]}, "unused": {"type": ["set", "string"]}});
    let block =
        json!({"attributes": attributes, "block_types": {"rule": {"block": {"attributes": attributes}}}});
    let schema =
        json!({"provider_schemas": {"x": {"resource_schemas": {"x_y": {"block": block}}}}}).to_string();
    let source = |list: &str| {
        format!("resource \"x_y\" \"r\" {{\n  args = [\"b\", \"a\"]\n  rule {{ topics = {list} }}\n}}\n")
    };
    let scratch = Scratch::with([("main.tf", source(r#"["b", "a"]"#))]);
    let rows = scratch.pipe("learn", &schema).expect(0, &[]).stdout.clone();
    assert_eq!(rows, "\n[[list]]\ntype = \"x_y\"\nattribute = \"rule.topics\"\n");
    std::fs::write(scratch.path("tfnorm.toml"), rows).unwrap();
    scratch.run("").expect(0, &[]);
    assert_eq!(scratch.read("main.tf"), source(r#"["a", "b"]"#));
    assert_eq!(scratch.pipe("learn", &schema).stdout, "");
    scratch.pipe("learn", "{}").expect(2, &["terraform providers schema -json"]);
}

#[test]
fn align_shows_no_diff_of_a_file_with_a_secret() {
    let change = json!({"actions": ["update"], "before": {"l": ["b", "a"], "key": "hunter2"},
        "after": {"l": ["a", "b"], "key": "hunter2"}, "after_sensitive": {"key": true}});
    let plan = json!({"format_version": "1.2", "resource_changes": [{"address": "x_y.r",
        "type": "x_y", "name": "r", "change": change}]});
    let scratch = Scratch::with([(
        "main.tf",
        "resource \"x_y\" \"r\" {\n  key = \"hunter2\"\n  l   = [\"a\", \"b\"]\n}\n",
    )]);
    assert!(
        !scratch
            .pipe("align - --diff", plan.to_string())
            .expect(1, &["diff is not shown"])
            .both()
            .contains("hunter2")
    );
    scratch.pipe("align - --target x_y.other", plan.to_string()).expect(2, &["no plan has a resource"]);
}

#[test]
fn align_shows_no_secret_that_the_plan_lacks() {
    let change = json!({"actions": ["update"], "before": {"l": ["b", "a"]}, "after": {"l": ["a", "b"]}});
    let resource = json!({"address": "x_y.r", "type": "x_y", "name": "r", "change": change});
    let plan = json!({"format_version": "1.2", "resource_changes": [resource]}).to_string();
    let reader = "variable \"v\" {}\nresource \"x_y\" \"r\" { l = var.v.l }\n";
    let in_json = ("terraform.tfvars.json", r#"{"key": "hunter\u0032", "v": {"l": ["a", "b"]}}"#);
    let in_hcl = ("a.auto.tfvars", "key = \"hunter2\"\nv = { l = [\"a\", \"b\"] }\n");
    let declared = |flag: &str| ("key.tf", format!("variable \"key\" {{ {flag} }}\n"));
    let diff = |declaration: (&str, String), (name, values): (&str, &str)| {
        let scratch = Scratch::with([("main.tf", reader.to_owned()), declaration, (name, values.to_owned())]);
        scratch.pipe("align - --diff", &plan).expect(1, &[]).both()
    };
    let in_json_syntax = ("key.tf.json", r#"{"variable": {"key": {"ephemeral": true}}}"#.to_owned());
    for declaration in [declared("ephemeral = true"), declared("sensitive = true"), in_json_syntax] {
        for values in [in_json, in_hcl] {
            let printed = diff(declaration.clone(), values);
            assert!(printed.contains("diff is not shown") && !printed.contains("hunter"), "{printed}");
        }
    }
    assert!(diff(declared("sensitive = false"), in_json).contains("hunter"));

    let source = r#"resource "x_y" "r" { l = { key = sensitive("hunter2"), l = ["a", "b"] }.l }"#;
    let scratch = Scratch::with([("main.tf", source)]);
    assert!(
        !scratch.pipe("align - --diff", &plan).expect(1, &["diff is not shown"]).both().contains("hunter")
    );
}

fn reordered_plan(timestamp: &str) -> String {
    let change = json!({"actions": ["update"], "before": {"l": ["b", "a"]}, "after": {"l": ["a", "b"]}});
    let resource = json!({"address": "x_y.r", "type": "x_y", "name": "r", "change": change});
    json!({"format_version": "1.2", "timestamp": timestamp, "resource_changes": [resource]}).to_string()
}

#[test]
fn align_edits_only_what_git_can_give_back() {
    let source = "resource \"x_y\" \"r\" { l = [\"a\", \"b\"] }\n";
    let plan = reordered_plan("2020-01-02T00:00:00Z");
    let scratch = Scratch::with([("main.tf", source), ("plan.json", &plan), (".gitignore", "main.tf")]);
    let git = |words: &str| {
        let settings = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        scratch.git("", &format!("{settings} {words}"))
    };
    let is_refused = |cause: &str| {
        let before = scratch.read("main.tf");
        scratch.run("align plan.json").expect(2, &[cause, "run `tfnorm align plan.json --allow-dirty`"]);
        scratch.run("align plan.json --check").expect(1, &["run: tfnorm align plan.json\n"]);
        assert_eq!(scratch.read("main.tf"), before);
    };
    git("init -q");
    is_refused("Git ignores it");
    scratch.write(".gitignore", "");
    is_refused("Git does not track it");
    git("add main.tf");
    is_refused("it has uncommitted changes");
    git("commit -qm first");
    scratch.run("align plan.json").expect(0, &["1 file aligned"]);
    scratch.write("main.tf", &format!("{source}# edited\n"));
    is_refused("it has uncommitted changes");
    scratch.run("align plan.json --allow-dirty").expect(0, &["1 file aligned"]);
}

#[cfg(unix)]
#[test]
fn align_leaves_a_file_that_another_root_links_to() {
    let plan = reordered_plan("2020-01-02T00:00:00Z");
    let source = "resource \"x_y\" \"r\" { l = [\"a\", \"b\"] }\n";
    let scratch = Scratch::with([("main.tf", source), ("plan.json", &plan), ("other/own.tf", "")]);
    scratch.run("align plan.json --check").expect(1, &[]);
    std::os::unix::fs::symlink("../main.tf", scratch.path("other/main.tf")).unwrap();
    scratch.run("align plan.json --check").expect(0, &["other/main.tf is the same file"]);
}

#[test]
fn align_takes_only_an_earlier_plan_as_the_previous_one() {
    let [first, second] = ["2020-01-01T00:00:00Z", "2020-01-02T00:00:00Z"].map(reordered_plan);
    let undated = reordered_plan("");
    let files = [("main.tf", ""), ("1.json", &first), ("2.json", &second), ("undated.json", &undated)];
    let scratch = Scratch::with(files);
    scratch.run("align 2.json --previous 1.json").expect(0, &[]);
    scratch.run("align 2.json --previous 2.json").expect(2, &["the same plan or a later one"]);
    scratch.run("align 1.json --previous 2.json").expect(2, &["the same plan or a later one"]);
    scratch.run("align 2.json --previous undated.json").expect(2, &["no `timestamp`"]);
    scratch.run("align 2.json 2.json --previous 1.json").expect(2, &["once for each plan"]);
}

#[test]
fn align_handles_the_plans_of_known_provider_diffs() {
    let align = |name: &str| {
        run_in(&project_path("fixtures/plans").join(name), &["align", "plan.json", "--check"], "")
    };
    align("acl-concat").expect(0, &["no cure in the source", "1.17 or later"]);
    align("gke-components").expect(1, &["enable_components takes the API's order"]);
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let scratch = all_unsorted(&[]);
    scratch.run("completions bash").expect(0, &["--force-exclude", "align"]);
    scratch.run("man").expect(0, &[".TH tfnorm 1", ".SH TFNORM ALIGN", "normalized"]);
}

#[test]
fn align_trusts_position_only_in_a_file_older_than_the_plan() {
    let change = json!({"actions": ["update"], "before": {"l": ["2", "1"]}, "after": {"l": ["1", "2"]}});
    let resource = json!({"address": "x_y.r", "type": "x_y", "name": "r", "change": change});
    let plan =
        json!({"format_version": "1.2", "timestamp": "2001-01-01T00:00:00Z", "resource_changes": [resource]});
    let source = |list: &str| {
        format!("locals {{ key = sensitive(\"hunter2\") }}\nresource \"x_y\" \"r\" {{ l = {list} }}\n")
    };
    let scratch = Scratch::with([("main.tf", source("[f(a), f(b)]"))]);
    let file = std::fs::File::options().write(true).open(scratch.path("main.tf")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(
        !scratch
            .pipe("align - --diff", plan.to_string())
            .expect(1, &["+resource"])
            .both()
            .contains("hunter2")
    );
    for _ in 0..2 {
        scratch.pipe("align -", plan.to_string()).expect(0, &[]);
        assert_eq!(scratch.read("main.tf"), source("[f(b), f(a)]"));
    }
}
