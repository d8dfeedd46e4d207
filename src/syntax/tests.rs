use super::*;
use crate::text::LineIndex;

fn parse(text: impl AsRef<[u8]>) -> Result<Tree, SyntaxError> {
    Tree::parse_hcl(text.as_ref().to_vec().into())
}

fn member_count(text: &[u8]) -> usize {
    let tree = parse(text).unwrap_or_else(|error| panic!("{}: {error}", text.escape_ascii()));
    tree.root().members().count()
}

#[test]
fn reads_what_terraform_accepts() {
    let one_member: &[&[u8]] = &[
        b"a = { b = 1, b = 2 }",
        b"a = { for k, v in m : k => v +\n1 }",
        b"a = { for k, v in m : k => v... if v }",
        b"a = <<EOF\nx\n  EOF: 1\nEOF\n",
        b"a = <<E\nx\nE # c\nb = <<E\ny\nE\n",
        b"a = <<-E\r\n  ${x}E\r\n  E  \r\n",
        b"\xEF\xBB\xBFa = 1",
        b"# caf\xe9\na = 1 /* \xff */",
        b"# a\rb\na = [for\r\n x in y : x]",
        b"a = [for x in c ?\n y :\n z : x]",
        b"a = \"%{if a &&\nb}x%{~ else ~}y%{endif}\"",
        b"a = (!\nb)",
        b"a = {\n b = f(x) ? y : z\n (k) = 1\n}",
        b"a = [1e400, b.01, 007, -1, 1-1, a.0.b, a.*.b, a[*].b]",
        b"a = provider::aws::f(x...)",
        "é = \"\\u00e9 $${x} %%{y} $$${z} ${\"}\"}\"".as_bytes(),
        b"b \"l\" m { a = 1 }",
    ];
    for text in one_member {
        assert_eq!(member_count(text), 1, "{}", text.escape_ascii());
    }
    assert_eq!(member_count(b"a = <<E\nE\nb = <<E\nx\nE\n"), 2);
    assert_eq!(member_count(format!("a = {}1{}", "[".repeat(200), "]".repeat(200)).as_bytes()), 1);
    assert_eq!(member_count(format!("a = {}1", "!1 + ".repeat(100_000)).as_bytes()), 1);
}

#[test]
fn any_unicode_space_may_surround_a_closing_marker() {
    let members = |line: String| member_count(format!("a = <<E\nx\n{line}\nb = <<E\ny\nE\n").as_bytes());
    for space in ['\u{b}', '\u{c}', '\u{85}', '\u{a0}', '\u{2003}', '\u{2028}', '\u{3000}'] {
        assert_eq!(members(format!(" {space} E")), 2, "{space:?}");
        assert_eq!(members(format!("E{space}")), 2, "{space:?}");
    }
    for invisible in ['\u{1f}', '\u{200b}', '\u{feff}'] {
        assert_eq!(members(format!("{invisible}E")), 1, "{invisible:?}");
    }
}

#[test]
fn names_the_place_and_the_cause_of_an_error() {
    let cases: &[(&[u8], (usize, usize), &str)] = &[
        (b"a = [1 2]", (1, 8), "expected `,` or `]`, found `2`"),
        (b"b {\n  a = \"x\n}", (2, 7), "not closed on its line"),
        (b"b {\n  c {\n  }\n", (1, 3), "this `{` is never closed: expected `}`"),
        (b"a = f([1,\n", (1, 7), "this `[` is never closed"),
        (b"a =", (1, 4), "expected an expression, found the end of the file"),
        ("a = [“s3:Get”]".as_bytes(), (1, 6), "not curly"),
        ("a =\u{a0}{}".as_bytes(), (1, 4), "non-breaking space"),
        (b"a = ['b']", (1, 6), "double quotes"),
        (b"a = <<E\nx\n", (1, 5), "heredoc is never closed"),
        (b"\xEF\xBB\xBFa = \"\\/\"", (1, 6), "invalid escape"),
        (b"a = \"caf\xe9\"", (1, 9), "not UTF-8"),
        (b"a = f(x)\n+ 1", (2, 1), "expected an argument or a block"),
        (b"a = 1\n<<<<<<< HEAD\nb = 2\n", (2, 1), "merge conflict"),
        (b"\xFF\xFEa\0", (1, 1), "UTF-16"),
        (b"a\0 \0=\0", (1, 1), "UTF-16"),
    ];
    for (text, place, cause) in cases {
        let error = parse(text).expect_err(cause);
        assert!(error.cause.contains(cause), "{error}");
        assert_eq!(LineIndex::new(text).locate(error.offset), *place, "{error}");
    }
}

#[test]
fn refuses_deep_nesting_of_every_kind() {
    for opener in ["[", "(", "{a=", "\"${", "f(", "a?b:", "a[", "[for x in ", "<<E\n${"] {
        let error = parse(format!("a = {}", opener.repeat(100_000))).expect_err(opener);
        assert!(error.cause.contains("limit of 256 levels"), "{opener}: {error}");
    }
    assert!(parse("b {\n".repeat(100_000)).unwrap_err().cause.contains("limit"));
}

#[test]
fn embedded_json_keeps_source_spans_and_decodes_values() {
    let items = |text: &str| {
        let tree = parse(text).unwrap();
        let json = Tree::parse_embedded_json(tree.root().attribute("a").unwrap()).unwrap();
        let describe = |item: Node<'_>| match item.kind() {
            Kind::String => format!("{} = {}", item.word(), item.decoded()),
            _ => item.word().to_owned(),
        };
        json.root().children().map(describe).collect::<Vec<_>>()
    };
    assert_eq!(
        items("a = <<E\n[\"\\u0041\\\"${f(\"x\")}\", ${y}, \"$${z}\", 1]\nE\n"),
        [r#""\u0041\"${f("x")}" = A"${f("x")}"#, "${y}", r#""$${z}" = ${z}"#, "1"]
    );
    assert_eq!(items(r#"a = "[\n\"b\",\"${c}\"]""#), [r#"\"b\" = b"#, r#"\"${c}\" = ${c}"#]);
}
