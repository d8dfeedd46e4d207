//! Bad files, links and limits: every file ends up old or new, and the message names the cause.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

use crate::support::{Scratch, command, policy, sorted, unsorted};

const LIST: &str = "locals { x = [\"b\", \"a\"] }\n";

#[test]
fn a_bad_file_is_an_error_after_the_others_are_handled() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", unsorted()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, message) in [
        (policy("[\"b\" \"a\"]").into_bytes(), "bad/a.tf:2:72: expected `,` or `]`"),
        (
            format!("<<<<<<< HEAD\n{}", unsorted()).into_bytes(),
            "bad/a.tf:1:1: unresolved merge conflict marker",
        ),
        (utf16, "bad/a.tf: the file is UTF-16"),
        (policy(&"[".repeat(100_000)).into_bytes(), "limit of 256 levels"),
        (vec![b' '; (32 << 20) + 1], "size limit of 32 MiB"),
    ] {
        let scratch = Scratch::with([("bad/a.tf", bytes.clone()), ("good/a.tf", unsorted().into_bytes())]);
        scratch.run("").expect(2, &[message]);
        assert_eq!(scratch.read("good/a.tf"), sorted());
        assert!(scratch.files()["bad/a.tf"] == bytes);
    }
}

#[test]
fn a_broken_sibling_matters_only_if_it_may_read_the_list() {
    let main = format!("{LIST}{}", policy("local.x"));
    let scratch = Scratch::with([("main.tf", &*main), ("broken.tf", "output \"o\" { value = local.x[")]);
    scratch.run("main.tf").expect(2, &["broken.tf:1:", "needed because it may read local.x"]);
    assert_eq!(scratch.read("main.tf"), main);
    fs::write(scratch.path("broken.tf"), "output \"o\" {").unwrap();
    scratch.run("").expect(0, &["1 file reformatted"]);
}

#[test]
fn a_pin_that_cannot_be_read_holds_the_policy_and_is_reported_once() {
    for name in [".terraform.lock.hcl", "versions.tf", "versions.tf.json"] {
        let broken = "<<<<<<< HEAD\nrequired_providers Statement\n";
        let scratch = Scratch::with([("main.tf", &*unsorted()), (name, broken)]);
        let outcome = scratch.run("--unsafe -v");
        outcome.expect(2, &["merge conflict", "may pin the aws provider cannot be read", ", 1 error"]);
        assert_eq!(scratch.read("main.tf"), unsorted());
    }
}

#[test]
fn a_linked_file_is_held_to_the_oldest_provider_whichever_name_is_given() {
    let pin = "provider \"aws\" { version = \"2.70.0\" }";
    let scratch = Scratch::with([("common/p.tf", &*unsorted()), ("old/main.tf", pin)]);
    symlink("../common/p.tf", scratch.path("old/p.tf")).unwrap();
    for paths in ["", "common", "common/p.tf", "old/p.tf"] {
        scratch.run(paths).expect(0, &["1 rewrite waits for --unsafe"]);
        assert_eq!(scratch.read("common/p.tf"), unsorted());
    }
}

#[test]
fn a_link_that_the_run_meets_counts_even_from_another_repository() {
    let linked = format!("{LIST}{}", policy("local.x"));
    let scratch =
        Scratch::with([("common/l.tf", &*linked), ("env/o.tf", "output \"o\" { value = local.x[0] }")]);
    scratch.git("", "init");
    scratch.git("common", "init");
    symlink("../common/l.tf", scratch.path("env/l.tf")).unwrap();
    for paths in ["", "env/l.tf", "common env/l.tf"] {
        scratch.run(&format!("-v {paths}")).expect(0, &["it goes into an index"]);
        assert_eq!(scratch.read("common/l.tf"), linked);
    }
}

#[test]
fn a_policy_file_stays_if_an_archive_takes_its_folder_through_a_link() {
    let document = r#"{"Statement": [{"Effect": "Allow", "Action": ["b", "a"]}]}"#;
    let source = r#"
resource "aws_iam_policy" "a" { policy = file("${path.module}/linked/a.json") }
resource "aws_iam_policy" "b" { policy = file("${path.module}/other/b.json") }
data "archive_file" "site" { source_dir = "${path.module}/site" }
"#;
    let files = [
        ("main.tf", source),
        ("linked/a.json", document),
        ("other/b.json", document),
        ("site/index.html", ""),
    ];
    let scratch = Scratch::with(files);
    symlink("../linked", scratch.path("site/policies")).unwrap();
    scratch.run("linked/a.json").expect(0, &[]);
    scratch.run("--check").expect(1, &["other/b.json", "1 file would be"]);
}

#[test]
fn a_broken_reader_of_a_list_that_is_no_policy_is_no_error_whatever_is_passed() {
    let scratch = Scratch::with([("m/l.tf", LIST), ("m/o.tf", "output \"o\" { value = local.x[")]);
    for paths in ["", "m", "m/l.tf"] {
        scratch.run(paths).expect(0, &["left unchanged"]);
    }
}

#[test]
fn a_value_with_too_many_paths_holds_back_no_other_file() {
    let doubling = |at: usize| format!("  x{} = {{ a = local.x{at}, b = local.x{at} }}\n", at + 1);
    let maze = format!("locals {{\n  x0 = [\"b\", \"a\"]\n{}}}\n", (0..19).map(doubling).collect::<String>());
    let plain = |list: &str| format!("locals {{ y = {list} }}\n{}", policy("local.y"));
    let scratch = Scratch::with([("a.tf", maze + &policy("local.x0")), ("b.tf", plain(r#"["b", "a"]"#))]);
    scratch.run("-v").expect(0, &["too many readers to follow"]);
    assert_eq!(scratch.read("b.tf"), plain(r#"["a", "b"]"#));
}

#[test]
fn inputs_too_deep_to_evaluate_may_name_any_policy_file() {
    let chain = |length: usize| {
        let links: String = (0..length).map(|at| format!("  x{} = local.x{at}\n", at + 1)).collect();
        let source = "terraform { source = \"tfr:///acme/site/aws?version=1.0.0\" }";
        format!(
            "{source}\nlocals {{\n  x0 = \"../docs\"\n{links}}}\ninputs = {{ folder = local.x{length} }}\n"
        )
    };
    for (length, code) in [(10, 1), (1000, 0)] {
        let scratch = Scratch::with([
            ("unit/terragrunt.hcl", &*chain(length)),
            (
                "iam/main.tf",
                "resource \"aws_iam_policy\" \"a\" { policy = file(\"${path.module}/a.json\") }\n",
            ),
            ("iam/a.json", r#"{"Statement": [{"Effect": "Allow", "Action": ["b", "a"]}]}"#),
        ]);
        scratch.run("--edition 2 --check").expect(code, &[]);
    }
}

#[test]
fn each_copy_of_a_broken_file_is_named_in_an_error() {
    let broken = policy("[\"b\" \"a\"]");
    let scratch = Scratch::with([("a/main.tf", &*broken), ("b/main.tf", &*broken)]);
    scratch.run("").expect(2, &["a/main.tf:2:72: expected", "b/main.tf:2:72: expected"]);
}

#[test]
fn broken_locals_are_an_error_only_if_a_policy_needs_them() {
    for (actions, code) in [("local.x", 2), ("local.y", 0)] {
        let scratch = Scratch::with([("main.tf", &*policy(actions)), ("locals.tf", "locals {\n  x = [")]);
        for paths in ["", "locals.tf"] {
            scratch.run(paths).expect(code, &[]);
        }
    }
}

#[test]
fn the_mode_is_kept_and_a_clean_file_is_not_touched() {
    let scratch = Scratch::with([("a.tf", unsorted()), ("clean.tf", sorted()), ("locked.tf", unsorted())]);
    let metadata = |name| fs::metadata(scratch.path(name)).unwrap();
    for (name, mode) in [("a.tf", 0o750), ("locked.tf", 0o444)] {
        fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let inode = metadata("clean.tf").ino();
    scratch.run("").expect(2, &["locked.tf: not written: the file is read-only", "1 file reformatted"]);
    assert_eq!((metadata("a.tf").mode() & 0o777, metadata("clean.tf").ino()), (0o750, inode));
    assert_eq!(
        (scratch.read("a.tf"), scratch.read("locked.tf"), scratch.files().len()),
        (sorted(), unsorted(), 3)
    );
}

#[test]
fn a_link_is_written_through_once_and_never_out_of_a_walk() {
    let scratch = Scratch::with([("common/real.tf", unsorted()), ("app/own.tf", sorted())]);
    symlink("../common/real.tf", scratch.path("app/link.tf")).unwrap();
    symlink("..", scratch.path("app/up")).unwrap();
    scratch.run("app").expect(0, &["outside the paths given"]);
    assert_eq!(scratch.read("common/real.tf"), unsorted());
    scratch.run("--check").expect(1, &["1 file would be reformatted"]);
    scratch.run("app/link.tf").expect(0, &["1 file reformatted"]);
    assert!(scratch.path("app/link.tf").is_symlink());
    assert_eq!(scratch.read("common/real.tf"), sorted());
}

#[test]
fn a_linked_file_has_readers_in_every_folder() {
    for (second_reader, code) in [(policy("local.x"), 1), (policy("local.x[0]"), 0)] {
        let scratch = Scratch::with([
            ("common/l.tf", LIST),
            ("a/main.tf", &policy("local.x")),
            ("b/main.tf", &second_reader),
        ]);
        for link in ["a/l.tf", "b/other-name.tf"] {
            symlink("../common/l.tf", scratch.path(link)).unwrap();
        }
        for path in ["", "common/l.tf", "a/l.tf", "common"] {
            scratch.run(&format!("--check {path}")).expect(code, &[]);
        }
    }
}

#[test]
fn dangling_and_looping_links_do_not_stop_a_run() {
    let scratch = Scratch::with([("a.tf", unsorted())]);
    symlink("nowhere", scratch.path("dangling.tf")).unwrap();
    symlink("loop.tf", scratch.path("loop.tf")).unwrap();
    scratch
        .run("")
        .expect(2, &["dangling.tf: dangling symbolic link", "loop.tf: cannot follow", "1 file reformatted"]);
    assert_eq!(scratch.read("a.tf"), sorted());
}

// macOS refuses such a name.
#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_utf_8() {
    use std::os::unix::ffi::OsStrExt;

    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.tf");
    let scratch = Scratch::with([(name, unsorted())]);
    scratch.run("").expect(0, &["1 file reformatted"]);
    assert_eq!(fs::read_to_string(scratch.path(name)).unwrap(), sorted());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = Scratch::with([("a.tf", unsorted())]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&scratch.path("")).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len(), scratch.read("a.tf")), (Some(0), 0, sorted()));
}

#[test]
fn long_chains_and_exploding_locals_end() {
    let chain: String = (0..20_000).map(|n| format!("l{} = local.l{n}\n", n + 1)).collect();
    let scratch = Scratch::with([(
        "a.tf",
        format!("locals {{\nl0 = [\"b\", \"a\"]\n{chain}}}\n{}", policy("local.l20000")),
    )]);
    scratch.run("--check").expect(1, &["a.tf:2:6"]);
    let doubling: String =
        (0..60).map(|n| format!("l{} = concat(local.l{n}, local.l{n})\n", n + 1)).collect();
    let scratch = Scratch::with([(
        "a.tf",
        format!("locals {{\nl0 = [\"b\", \"a\"]\n{doubling}}}\n{}", policy("local.l60")),
    )]);
    scratch.run("--check").expect(1, &["a.tf:2:6"]);
}
