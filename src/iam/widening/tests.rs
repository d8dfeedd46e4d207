use super::{PolicyChange, may_widen};
use crate::region::Direction::{self, Narrower, Same, Unknown, Wider};
use crate::value::Value;

/// Statements with `'` for `"`, in which the string `?` is known after apply.
fn policy(statements: &str) -> Value {
    fn with_holes(value: &mut Value) {
        if value.as_str() == Some("?") {
            *value = Value::Unknown;
        }
        value.children_mut().for_each(with_holes);
    }
    let text = format!("{{'Version':'2012-10-17','Statement':[{statements}]}}").replace('\'', "\"");
    let mut policy = Value::parse(&text).unwrap();
    with_holes(&mut policy);
    policy
}

fn allow(rest: &str) -> String {
    format!("{{'Effect':'Allow',{rest}}}")
}

fn deny(rest: &str) -> String {
    format!("{{'Effect':'Deny',{rest}}}")
}

fn direction(old: &str, new: &str) -> Direction {
    PolicyChange::new(vec![policy(old)], vec![policy(new)]).outcome().direction
}

fn when(operator: &str, values: &str) -> String {
    format!("'Condition':{{'{operator}':{{'k':{values}}}}}")
}

#[test]
fn less_allowed_and_more_denied_is_narrower_and_the_reverse_is_wider() {
    let elements = [
        ("'Action':'s3:a','Sid':'x'", "'Action':['s3:a','s3:b']"),
        ("'Action':'s3:GetObject'", "'Action':'S3:get*'"),
        ("'Action':'s3:a?'", "'Action':'s3:a*'"),
        ("'NotAction':['s3:a','s3:b']", "'NotAction':'s3:a'"),
        ("'Action':'s3:*'", "'NotAction':'iam:*'"),
        ("'NotAction':'iam:*'", "'Action':'*'"),
        ("'Resource':'home/${aws:username}/docs/*'", "'Resource':'home/${aws:username}/*'"),
        ("'Resource':'a/${*}'", "'Resource':'a/*'"),
        ("'Resource':'a/${aws:username}/x'", "'Resource':'a/*'"),
        ("'Principal':{'AWS':'a'}", "'Principal':{'AWS':['a','b'],'Service':'c'}"),
        ("'Principal':{'AWS':'a'}", "'Principal':'*'"),
        ("'NotPrincipal':{'AWS':['a','b']}", "'NotPrincipal':{'AWS':'a'}"),
        ("'Action':'a','Condition':{'Bool':{'k':true}}", "'Action':'a'"),
        ("'Condition':{'Bool':{'k':true,'l':true}}", "'Condition':{'Bool':{'K':'true'}}"),
    ];
    let conditions = [
        (when("StringEquals", "'a'"), when("StringEquals", "['a','b']")),
        (when("StringEquals", "'a*'"), when("StringLike", "'a*'")),
        (when("StringEquals", "'a'"), when("StringEqualsIfExists", "'a'")),
        (when("StringEquals", "'a'"), when("StringNotEquals", "'b'")),
        (when("StringEquals", "'a'"), when("Null", "false")),
        (when("Null", "true"), when("StringNotLike", "'a*'")),
        (when("StringNotEquals", "['a','b']"), when("StringNotEquals", "'a'")),
        (when("ForAllValues:StringEquals", "'a'"), when("ForAllValues:StringEquals", "['a','b']")),
        (when("ForAnyValue:StringLike", "'ab*'"), when("ForAnyValue:StringLike", "'a*'")),
        (when("IpAddress", "'10.1.0.0/16'"), when("IpAddress", "'10.0.0.0/8'")),
        (when("NotIpAddress", "'10.0.0.0/8'"), when("NotIpAddress", "'10.1.0.0/16'")),
        (when("NumericLessThan", "1.2"), when("NumericLessThanEquals", "1.2")),
        (when("DateLessThan", "'2030-01-01T00:00:00Z'"), when("DateLessThan", "'2031-01-01T00:00:00Z'")),
        (when("ArnLike", "'arn:aws:iam::1:role/a'"), when("ArnLike", "'arn:aws:iam::*:role/*'")),
    ];
    let conditions = conditions.iter().map(|(part, whole)| (part.as_str(), whole.as_str()));
    for (part, whole) in elements.into_iter().chain(conditions) {
        for (narrow, wide) in [(allow(part), allow(whole)), (deny(whole), deny(part))] {
            assert_eq!(direction(&narrow, &wide), Wider, "{narrow} to {wide}");
            assert_eq!(direction(&wide, &narrow), Narrower, "{wide} to {narrow}");
            assert_eq!(direction(&wide, &wide), Same, "{wide}");
        }
    }
}

#[test]
fn statements_count_together() {
    let both = allow("'Action':['a','b'],'Resource':['x','y']");
    let parts = [allow("'Action':'a','Resource':['x','y']"), allow("'Action':'b','Resource':'x'")].join(",");
    assert_eq!(direction(&parts, &both), Wider);
    assert_eq!(direction(&[parts, allow("'Action':'b','Resource':'y'")].join(","), &both), Same);
    assert_eq!(direction(&allow("'Action':['a','a?*']"), &allow("'Action':'a*'")), Same);
    assert_eq!(direction(&allow("'Action':['a','a?']"), &allow("'Action':'a*'")), Wider);
    let halves = allow(&when("IpAddress", "['10.0.0.0/9','10.128.0.0/9']"));
    assert_eq!(direction(&halves, &allow(&when("IpAddress", "'10.0.0.0/8'"))), Same);

    let denied = deny("'Action':'b*'");
    assert_eq!(direction(&denied, &[denied.clone(), allow("'Action':'bc'")].join(",")), Same);
    assert_eq!(direction(&denied, &[denied.clone(), allow("'Action':'cb'")].join(",")), Wider);
    assert_eq!(direction(&denied, ""), Wider);
    assert_eq!(direction("", &denied), Narrower);
}

#[test]
fn what_may_overlap_is_never_taken_to_be_apart() {
    let root = "'Principal':{'AWS':'arn:aws:iam::111111111111:root'}";
    let role = "'Principal':{'AWS':'arn:aws:iam::111111111111:role/a'}";
    for (old, new) in [
        ("'NotResource':'home/bob'".to_owned(), "'Resource':'home/${aws:username}'".to_owned()),
        (root.replace("Principal", "NotPrincipal"), role.to_owned()),
        (root.to_owned(), role.to_owned()),
        ("'Principal':{'AWS':'*'}".to_owned(), "'Principal':'*'".to_owned()),
        (when("StringEqualsIgnoreCase", "'a'"), when("StringEquals", "'a'")),
    ] {
        assert_eq!(direction(&allow(&old), &allow(&new)), Unknown, "{old} to {new}");
    }
    assert_eq!(direction(&allow(root), &allow("'Principal':{'AWS':'111111111111'}")), Same);

    // A request may have both values, which neither old statement allows.
    let each = ["'a'", "'b'"].map(|value| allow(&when("ForAllValues:StringEquals", value))).join(",");
    assert!(direction(&each, &allow(&when("ForAllValues:StringEquals", "['a','b']"))) > Narrower);
    let any_account = allow(&when("ArnLike", "'arn:aws:iam::*:role/x'"));
    assert_eq!(direction(&any_account, &allow(&when("ArnLike", "'arn:aws:iam::1:role/a:role/x'"))), Wider);
    assert_eq!(direction(&allow("'Action':'a'"), &allow("'Action':'a','Principal':'*'")), Wider);
}

#[test]
fn an_unknown_part_is_anything() {
    let old = allow("'Action':'a','Resource':'x'");
    for (new, expected) in [
        (allow("'Action':'a','Resource':['x','?']"), Unknown),
        (allow("'Action':'b','Resource':'?'"), Wider),
        (allow("'Action':'a','Resource':'x','Condition':'?'"), Narrower),
        (allow("'Action':'a','Resource':'x','Sid':'?'"), Same),
        (format!("{old},'?'"), Unknown),
        (format!("{},'?'", allow("'Action':'b'")), Wider),
        (format!("{old},{}", deny("'Action':'?'")), Narrower),
        (old.replace("Allow", "?"), Unknown),
    ] {
        assert_eq!(direction(&old, &new), expected, "{new}");
    }
    assert_eq!(direction(&allow("'Resource':'*'"), &allow("'Resource':'?'")), Narrower);
    assert_eq!(direction(&allow("'Resource':'?'"), &allow("'Resource':'?'")), Unknown);
    assert_eq!(direction(&allow(&when("Bool", "true")), &allow("'Condition':'?'")), Unknown);
    assert_eq!(direction(&deny("'Action':'a'"), "'?'"), Unknown);
}

#[test]
fn what_is_outside_the_grammar_is_unknown_unless_it_stays() {
    let plain = allow("'Action':'a'");
    for odd in [allow("'Actions':'a'"), allow("'Action':[]"), allow(&when("Fuzzy", "'a'")), "1".to_owned()] {
        assert_eq!(direction(&odd, ""), Unknown, "{odd}");
        assert_eq!(direction("", &odd), Unknown, "{odd}");
        assert_eq!(direction(&format!("{odd},{plain}"), &odd), Narrower, "{odd}");
    }
    assert!(may_widen(&policy(&plain), &policy(&allow("'Action':'a','Action':'a'"))));
    assert!(may_widen(&policy(&plain), &"".into()));
    assert!(!may_widen(&policy(&plain), &policy("")));
}

#[test]
fn the_version_matters_only_to_a_variable() {
    let without_version = |mut policy: Value| {
        policy.retain(|key, _| key != "Version");
        policy
    };
    for (resource, widens) in [("'Resource':'${aws:username}'", true), ("'Resource':'bob'", false)] {
        let new = policy(&allow(resource));
        assert_eq!(may_widen(&without_version(new.clone()), &new), widens, "{resource}");
    }
}

#[test]
fn a_first_statement_widens_unless_no_request_can_pass_it() {
    let first = |condition: &str| direction("", &allow(&format!("'Action':'a','Condition':{{{condition}}}")));
    assert_eq!(first("'StringEquals':{'k':'a'},'StringLike':{'k':'a*'}"), Wider);
    assert_eq!(first("'StringEquals':{'k':'a'},'StringLike':{'k':'b*'}"), Same);
    assert_eq!(direction("", &allow("'NotAction':'a*'")), Wider);
    assert_eq!(direction("", &allow("'NotAction':'*'")), Same);
}

/// The budget counts steps, so a quadratic search would end as unknown.
#[test]
fn five_thousand_changed_statements_are_within_the_budget() {
    let each = |statement: &dyn Fn(usize) -> String| Vec::from_iter((0..5000).map(statement)).join(",");
    let on_bucket = |actions: &str, rest: &str| {
        each(&|n| allow(&format!("'Action':{actions},'Resource':'arn:aws:s3:::bucket-{n}/{rest}'")))
    };
    let wide = on_bucket("['s3:Get*','s3:PutObject']", "*");
    assert_eq!(direction(&wide, &on_bucket("'s3:GetObject'", "logs/*")), Narrower);
    let buckets = each(&|n| format!("'arn:aws:s3:::bucket-{n}/*'"));
    let merged = allow(&format!("'Action':['s3:Get*','s3:PutObject'],'Resource':[{buckets}]"));
    assert_eq!(direction(&wide, &merged), Same);
    let denials =
        |action| each(&|n| deny(&format!("'Action':'{action}',{}", when("StringEquals", &format!("'{n}'")))));
    assert_eq!(
        direction(&format!("{wide},{}", denials("a")), &format!("{wide},{}", denials("a*"))),
        Narrower
    );
}

#[test]
fn past_the_budget_the_direction_is_unknown() {
    // To see that the two hold everything, the search must remember where each of the last letters was an `a`.
    let outcome = |gap: usize| {
        let pattern = format!("*a{}", "?".repeat(gap));
        let old = [allow(&format!("'Action':'{pattern}'")), allow(&format!("'NotAction':'{pattern}'"))];
        PolicyChange::new(vec![policy(&old.join(","))], vec![policy(&allow("'Action':'*'"))]).outcome()
    };
    assert_eq!(outcome(3).direction, Same);
    let given_up = outcome(30);
    assert_eq!(given_up.direction, Unknown);
    assert!(given_up.is_over_budget);
}
