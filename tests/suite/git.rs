//! In a work tree, the repository is what Git says.

use serde_json::{Value, json};

use crate::support::{Scratch, command, finish, sorted, unsorted};

const HASH: &str = r#"resource "terraform_data" "t" { input = filemd5("../iam/main.tf") }"#;

fn repository(names: &[&str]) -> Scratch {
    let scratch = Scratch::with(names.iter().map(|name| (name, unsorted())));
    scratch.git("", "init");
    scratch
}

fn changed(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("--check --output-format json {arguments}")).json()["changed_files"].clone()
}

#[test]
fn a_tracked_file_counts_whatever_is_ignored() {
    let scratch = repository(&["env/tracked.tf", "gone/deleted.tf", "new.tf"]);
    scratch.git("", "add env gone");
    std::fs::remove_dir_all(scratch.path("gone")).unwrap();
    scratch.write("env/untracked.tf", &unsorted());
    scratch.write("local.tf", &unsorted());
    scratch.write(".gitignore", "env/\n");
    scratch.write(".git/info/exclude", "local.tf\n");
    assert_eq!(changed(&scratch, ""), json!(["env/tracked.tf", "new.tf"]));
    assert_eq!(changed(&scratch, "env"), json!(["env/tracked.tf"]));
    assert_eq!(changed(&scratch, "--force-exclude env/tracked.tf"), json!(["env/tracked.tf"]));
}

#[cfg(unix)]
#[test]
fn a_walk_does_not_follow_a_tracked_folder_that_has_become_a_link() {
    let scratch = repository(&["old/deep/main.tf"]);
    scratch.git("", "add old");
    std::fs::rename(scratch.path("old"), scratch.path("new")).unwrap();
    std::os::unix::fs::symlink("new", scratch.path("old")).unwrap();
    assert_eq!(changed(&scratch, ""), json!(["new/deep/main.tf"]));
    scratch.write(".gitignore", "new/\n");
    assert_eq!(changed(&scratch, ""), json!([]));
}

#[test]
fn a_test_in_an_ignored_folder_is_a_reader() {
    let scratch = repository(&[]);
    let document = "data \"aws_iam_policy_document\" \"d\" {\n  statement { actions = local.a }\n}\n";
    scratch.write("main.tf", &format!("locals {{ a = [\"b\", \"a\"] }}\n{document}"));
    scratch.write(".gitignore", "tests/\n");
    assert_eq!(changed(&scratch, ""), json!(["main.tf"]));
    scratch.write("tests/a.tftest.hcl", "run \"r\" {\n  assert { condition = local.a[0] == \"b\" }\n}\n");
    assert_eq!(changed(&scratch, ""), json!([]));
}

#[test]
fn a_tracked_reader_counts_and_a_folder_that_is_ignored_as_a_whole_does_not() {
    let scratch = repository(&["iam/main.tf"]);
    scratch.write("env/main.tf", HASH);
    scratch.write(".gitignore", "env/\n");
    assert_eq!(changed(&scratch, ""), json!(["iam/main.tf"]));
    scratch.git("", "add --force env");
    assert_eq!(changed(&scratch, ""), json!([]));
}

#[test]
fn an_ignored_file_beside_others_is_a_reader() {
    let scratch = repository(&["iam/main.tf"]);
    scratch.write("env/main.tf", "");
    scratch.write("env/local.tf", HASH);
    scratch.write(".gitignore", "local.tf\n");
    assert_eq!(changed(&scratch, "iam/main.tf"), json!([]));
}

#[test]
fn an_ignored_folder_is_formatted_if_it_is_named_and_is_then_held_to_its_pins() {
    let scratch = repository(&["vendor/new/main.tf", "vendor/old/main.tf"]);
    scratch.write("vendor/old/versions.tf", r#"provider "aws" { version = "2.70.0" }"#);
    scratch.write(".gitignore", "vendor/\n");
    assert_eq!(changed(&scratch, ""), json!([]));
    for paths in ["vendor", "vendor/new/main.tf vendor/old/main.tf"] {
        assert_eq!(changed(&scratch, paths), json!(["vendor/new/main.tf"]));
    }
}

#[test]
fn a_walk_enters_no_submodule_but_its_code_is_a_reader() {
    let scratch = repository(&["iam/main.tf", "other/main.tf", "inner/policy.tf"]);
    scratch.write("inner/main.tf", HASH);
    scratch.git("inner", "init");
    assert_eq!(changed(&scratch, ""), json!(["other/main.tf"]));
    scratch.git("inner", "add .");
    scratch.git("inner", "commit --message start");
    scratch.git("", "add inner");
    assert_eq!(changed(&scratch, ""), json!(["other/main.tf"]));
    assert_eq!(changed(&scratch, "inner"), json!(["inner/policy.tf"]));
}

#[test]
fn outside_git_nothing_is_ignored_until_a_work_tree_begins() {
    let scratch = Scratch::with(["gen.tf", "clone/gen.tf", "clone/main.tf"].map(|name| (name, unsorted())));
    scratch.git("clone", "init");
    scratch.write(".gitignore", "gen.tf");
    scratch.write("clone/.gitignore", "gen.tf");
    assert_eq!(changed(&scratch, ""), json!(["clone/main.tf", "gen.tf"]));
}

#[test]
fn without_git_nothing_is_rewritten_and_a_clean_file_needs_none() {
    let scratch = repository(&["a.tf"]);
    scratch.write("clean.tf", &sorted());
    let run = |path: &str| finish(command(&scratch.path("")).arg(path).env("PATH", ""), "");
    for path in [".", "a.tf"] {
        run(path).expect(2, &["cannot list the files with `git ls-files`"]);
    }
    assert_eq!(scratch.read("a.tf"), unsorted());
    run("clean.tf").expect(0, &[]);
}
