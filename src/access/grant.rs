//! Grants that only add, such as a Lambda permission, and what all readers of such grants share.

use super::rows::{Row, path_of};
use super::sides::{account_in, at, listed};
use super::{Assessment, Context, Direction, RemarkKind, Sides, marks};
use crate::region::{Comparison, Gain, Glob, Member, Rule, Set, Test};
use crate::value::Value;

/// The attributes that say who is let in.
const GRANTEES: &[&str] = &["account_id", "grantee_principal", "principal", "source_account"];
/// With one of these, `principal = "*"` is not public.
const CALLER_LIMITS: &[&str] =
    &["condition", "organization_id", "principal_org_id", "source_account", "source_arn"];

/// One rule for the resource, with a test for each attribute of the row.
pub fn assess(row: &Row, sides: Sides, context: Context) -> Assessment {
    let rules = |resource: &Value| {
        let tests = row.attributes.iter().filter_map(|attribute| read_attribute(attribute, resource));
        Some(vec![Rule::allow(tests)])
    };
    compare(sides, rules, |gain, assessment| {
        let region = gain.region();
        let is_limited = CALLER_LIMITS.iter().any(|name| region.test(name).is_some());
        for test in region.tests().iter().filter(|test| GRANTEES.contains(&&*test.field.name)) {
            for name in new_names(gain, test) {
                let account = account_in(name).filter(|it| context.account.is_some_and(|own| own != *it));
                if account.is_some() {
                    assessment.remark(RemarkKind::OtherAccount, account);
                } else if matches!(name, "*" | "all") && !is_limited {
                    assessment.remark(RemarkKind::Anyone, None);
                }
            }
        }
    })
}

/// After its path, `~` says that an attribute takes wildcards. When unset, one with `?` restricts nothing, and one
/// with `[]` grants nothing.
fn read_attribute(attribute: &'static str, resource: &Value) -> Option<Test> {
    let path = path_of(attribute);
    let value = at(resource, path);
    if attribute.contains('?') && value.is_empty() {
        return None;
    }
    let value = if attribute.ends_with("[]") { value } else { required(value) };
    let set = match attribute.contains('~') {
        true if GRANTEES.contains(&path) => with_everyone(names(value), "*"),
        true => members(value, |text| Glob::starred(text).into()),
        false => names(value),
    };
    Some(Test::of(path, set))
}

/// Compares the rules that `read` finds on each side. It gives `None` if it cannot tell.
pub fn compare(
    sides: Sides,
    read: impl Fn(&Value) -> Option<Vec<Rule>>,
    find_risks: impl Fn(&Gain, &mut Assessment),
) -> Assessment {
    let rules = |side: Option<&Value>| side.map_or(Some(Vec::new()), &read);
    let (Some(old), Some(new)) = (rules(sides.before), rules(sides.after)) else {
        return Assessment::of(Direction::Unknown);
    };
    let comparison = Comparison::new(&old, &new);
    let mut assessment = Assessment::from(comparison.outcome());
    if assessment.may_widen() {
        comparison.for_each_gain(|gain| {
            remark_on_marks(gain, &mut assessment);
            find_risks(gain, &mut assessment);
        });
    }
    assessment
}

fn remark_on_marks(gain: &Gain, assessment: &mut Assessment) {
    for test in gain.region().tests() {
        for member in test.set.members() {
            if let Member::Name(name) = member
                && marks::kind_of(&test.field.name, name).is_some()
                && gain.includes(&[test.only(member)])
            {
                marks::remark(&test.field.name, name, assessment);
            }
        }
    }
}

/// The names in a test that gain something.
fn new_names<'t>(gain: &Gain, test: &'t Test) -> Vec<&'t str> {
    let is_new = |member: &&Member| matches!(member, Member::Name(_)) && gain.includes(&[test.only(member)]);
    test.set.members().iter().filter(is_new).map(Member::head).collect()
}

/// The items of a list, or a lone value. A block is compared as a whole.
pub fn members(value: &Value, read: impl Fn(&str) -> Member) -> Set {
    let member = |item: &Value| match item.scalar_text() {
        Some(text) => read(text),
        None if item.has_unknown() => Member::Hole,
        None => Member::Formula(item.to_string()),
    };
    listed(value).iter().map(member).collect()
}

/// A required value that a plan lacks is not known. It must not read as a grant to no one.
pub fn required(value: &Value) -> &Value {
    if value.is_blank() { &Value::Unknown } else { value }
}

pub fn names(value: &Value) -> Set {
    members(value, |name| Member::Name(name.to_owned()))
}

/// Lets the name for everyone hold all other names. It stays a name itself, for its remark.
pub fn with_everyone(names: Set, everyone: &str) -> Set {
    if !names.members().contains(&Member::Name(everyone.to_owned())) {
        return names;
    }
    Set::from_iter([Member::Name(everyone.to_owned()), Glob::wild("?*").into()])
}

/// A test of the expression that restricts a grant, if it has one.
pub fn condition(expression: &Value) -> Option<Test> {
    (!expression.is_empty())
        .then(|| Test::of("condition", members(expression, |it| Member::Formula(it.into()))))
}

/// Whether a request with these exact values in these fields may be newly allowed.
pub fn includes(gain: &Gain, values: &[(&'static str, &str)]) -> bool {
    let is_known =
        |field| gain.region().test(field).is_none_or(|it| !it.set.members().contains(&Member::Hole));
    let tests = values.iter().map(|(field, value)| Test::of(field, Member::from(Glob::literal(value))));
    values.iter().all(|(field, _)| is_known(field)) && gain.includes(&Vec::from_iter(tests))
}
