//! Each case is a line of `cases.txt`, whose first lines explain them.

use super::rows::lines;
use super::{Assessment, Context, Direction, DirectionRows, RemarkKind, Risk, Side, Sides, assess};
use crate::value::Value;

const ACCOUNT: &str = "111111111111";

/// JSON with `'` for `"`. The string `?` is unknown, and a list of statements becomes a policy's text.
fn value(text: &str) -> Value {
    fn expand(value: &mut Value) {
        value.children_mut().for_each(expand);
        if value.as_str() == Some("?") {
            *value = Value::Unknown;
        } else if value.items().first().is_some_and(|it| it.get("Effect").is_some()) {
            let policy = Value::from([("Statement", value.clone()), ("Version", "2012-10-17".into())]);
            *value = if policy.has_unknown() { policy } else { policy.to_string().into() };
        }
    }
    let mut value =
        Value::parse(&text.replace('\'', "\"")).unwrap_or_else(|error| panic!("{text}: {error:?}"));
    expand(&mut value);
    value
}

fn policy_text(_: Side, _: &str, name: &Value) -> Option<Value> {
    Some(value(match name.as_str()? {
        "reads" => "[{'Effect':'Allow','Action':'s3:Get*','Resource':'*'}]",
        "reads-one" => "[{'Effect':'Allow','Action':'s3:GetObject','Resource':'*'}]",
        "passes" => "[{'Effect':'Allow','Action':'iam:PassRole','Resource':'*'}]",
        "guards" => "[{'Effect':'Deny','Action':'s3:*','Resource':'*'}]",
        _ => return None,
    }))
}

fn assessed(resource_type: &str, before: Option<&Value>, after: Option<&Value>) -> Assessment {
    let members = before.unwrap_or(&Value::Null).zip_members(after.unwrap_or(&Value::Null));
    let changed: Vec<&str> = members.into_iter().filter(|(_, old, new)| old != new).map(|it| it.0).collect();
    let context = Context { account: Some(ACCOUNT), policy_text: &policy_text };
    assess(&DirectionRows::of(resource_type), Sides { before, after }, &changed, context)
}

#[test]
fn every_case_has_its_direction_and_remarks() {
    let mut failures = Vec::new();
    let mut resource_type = "";
    let mut base = Value::Null;
    for line in lines(include_str!("cases.txt")) {
        let Some(case) = line.strip_prefix("  ") else {
            let (name, attributes) = line.split_once(' ').unwrap();
            resource_type = name;
            base = value(attributes);
            continue;
        };
        let [before, after, expected] = Vec::from_iter(case.split(" | "))[..] else { panic!("{line}") };
        let [before, after] = [before, after].map(|side| {
            let mut resource = base.clone();
            for (name, member) in value(Some(side).filter(|it| *it != "-")?).members() {
                resource.set(name, member.clone());
            }
            Some(resource)
        });
        let found = assessed(resource_type, before.as_ref(), after.as_ref());
        let remarks = found.remarks.iter().map(|remark| format!("; {remark}").replace('"', "'"));
        let found = format!("{:?}{}", found.direction, String::from_iter(remarks));
        if found != expected {
            failures.push(format!("{resource_type}{line}\n    is {found}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn risks_follow_from_remarks() {
    let trust =
        "{'assume_role_policy':[{'Effect':'Allow','Action':'*','Principal':{'AWS':['*','999999999999']}}]}";
    let found = assessed("aws_iam_role", None, Some(&value(trust)));
    assert_eq!(Vec::from_iter(found.risks()), [Risk::Public, Risk::OtherAccount, Risk::Admin]);
}

#[test]
fn without_the_own_account_only_a_second_one_is_another() {
    let risks = |old: &str, new: &str, arn: &str| {
        let [before, after] = [old, new].map(|accounts| {
            value(&format!(
                "{{'arn':'{arn}','policy':[{{'Effect':'Allow','Principal':{{'AWS':[{accounts}]}}}}]}}"
            ))
        });
        let sides = Sides { before: Some(&before), after: Some(&after) };
        assess(
            &DirectionRows::of("aws_sqs_queue"),
            sides,
            &["policy"],
            Context { account: None, policy_text: &policy_text },
        )
        .risks()
    };
    assert!(risks("'a'", "'999999999999'", "").is_empty());
    assert!(
        risks("'a'", "'999999999999'", "arn:aws:sqs:eu-west-1:111111111111:q").contains(&Risk::OtherAccount)
    );
    assert!(risks("'111111111111'", "'999999999999'", "").contains(&Risk::OtherAccount));
}

#[test]
fn a_secret_is_judged_and_never_quoted() {
    let mut after = value("{'policy':[{'Effect':'Allow','Action':'s3:Put*','Resource':'*'}]}");
    let printed = |after: &Value| {
        let found = assessed("aws_iam_policy", None, Some(after));
        assert_eq!(found.direction, Direction::Wider);
        assert!(matches!(found.remarks.first().unwrap().kind, RemarkKind::WildcardReaches(_)));
        String::from_iter(found.remarks.iter().map(ToString::to_string))
    };
    assert!(printed(&after).contains("s3:Put"));
    after.set("policy", Value::Secret(Box::new(after.at("policy").clone())));
    assert!(!printed(&after).contains("s3:Put"));
}
