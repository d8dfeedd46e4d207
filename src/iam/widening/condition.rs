//! The `Condition` of a statement, as tests of its keys.

use std::time::UNIX_EPOCH;

use super::statement::{Dollars, pattern, values};
use crate::region::{Field, Member, Presence, Set, Span, Test, Token};
use crate::value::Value;

/// The decimal places that a numeric condition keeps, as in `s3:TlsVersion` 1.2.
const DECIMALS: usize = 6;

/// `None` for conditions outside the grammar.
pub fn read_conditions(conditions: &Value, dollars: Dollars) -> Option<Vec<Test>> {
    let mut tests = Vec::new();
    match conditions {
        Value::Unknown => tests.push(unknown_condition()),
        Value::Null | Value::Map(_) => {}
        _ => return None,
    }
    for (operator, by_key) in conditions.members() {
        match by_key {
            Value::Unknown => tests.push(unknown_condition()),
            Value::Map(_) => {}
            _ => return None,
        }
        for (key, listed) in by_key.members() {
            let mut test = read_test(operator, listed, dollars)?;
            test.field.name = key.to_ascii_lowercase().into();
            tests.push(test);
        }
    }
    Some(tests)
}

/// A test whose key has yet to be named.
fn unnamed(reading: &str, set: Set) -> Test {
    let field = Field { presence: Presence::Optional, name: "".into(), reading: Some(reading.to_owned()) };
    Test { field, set, excludes: false, passes_if_absent: false }
}

fn unknown_condition() -> Test {
    unnamed("", Member::Hole.into())
}

fn read_test(operator: &str, listed: &Value, dollars: Dollars) -> Option<Test> {
    if operator == "Null" {
        return read_null(listed);
    }
    let (quantifier, rest) = operator.split_once(':').unwrap_or(("", operator));
    let comparison = rest.strip_suffix("IfExists").unwrap_or(rest);
    let has_if_exists = comparison != rest;
    let positive = comparison.replacen("Not", "", 1);
    let (reading, set) = read_values(&positive, listed, dollars)?;
    let mut test = Test { excludes: positive != comparison, ..unnamed(&[reading, quantifier].concat(), set) };
    test.passes_if_absent = match quantifier {
        "" => has_if_exists || test.excludes,
        "ForAnyValue" => has_if_exists,
        "ForAllValues" => true,
        _ => return None,
    };
    if !quantifier.is_empty() {
        test.field.presence = Presence::Many;
    }
    Some(test)
}

/// `true` passes only if the key is absent, and `false` only if it has some value.
fn read_null(listed: &Value) -> Option<Test> {
    let [only] = listed.items() else { return None };
    let wants_absent: bool = only.as_str()?.parse().ok()?;
    Some(Test { excludes: !wants_absent, passes_if_absent: wants_absent, ..unnamed("text", Set::default()) })
}

/// How an operator without `Not` reads a key's value, and the values that pass.
fn read_values(operator: &str, listed: &Value, dollars: Dollars) -> Option<(&'static str, Set)> {
    let or_formula = |text: &str, span: Option<Span>| {
        span.map_or_else(|| Member::Formula(format!("{operator} {dollars:?} {text}")), Member::Span)
    };
    let compared = |relation: &str, point: fn(&str) -> Option<u128>| {
        values(listed, |text| or_formula(text, point(text).and_then(|point| span_of(relation, point))))
    };
    let caseless = |text: &str| match text.is_ascii() && !text.contains("${") {
        true => pattern(&text.to_ascii_lowercase(), Token::Character, dollars),
        false => or_formula(text, None),
    };
    Some(match operator {
        "StringEquals" => ("text", values(listed, |text| pattern(text, Token::Character, dollars))?),
        "StringLike" => ("text", values(listed, |text| pattern(text, Token::wild, dollars))?),
        "StringEqualsIgnoreCase" => ("caseless", values(listed, caseless)?),
        "ArnEquals" | "ArnLike" => ("arn", values(listed, |text| arn(text, dollars))?),
        "IpAddress" => ("address", values(listed, |text| or_formula(text, Span::addresses(text)))?),
        "Bool" => ("flag", values(listed, |text| or_formula(text, flag(text)))?),
        "BinaryEquals" => ("binary", values(listed, |text| or_formula(text, None))?),
        _ => match operator.strip_prefix("Numeric") {
            Some(relation) => ("number", compared(relation, number)?),
            None => ("date", compared(operator.strip_prefix("Date")?, date)?),
        },
    })
}

/// Both ARN operators take wildcards, which stop at the colons between an ARN's six parts. A mark before the last
/// part keeps the parts of two patterns in line.
fn arn(text: &str, dollars: Dollars) -> Member {
    match text.match_indices(':').nth(4).map(|(at, _)| text.split_at(at + 1)) {
        Some((start, last)) if !start.contains("${") => {
            pattern(&format!("{start}\0{last}"), Token::wild, dollars)
        }
        _ if text == "*" => Member::Everything,
        _ => Member::Formula(format!("{dollars:?} {text}")),
    }
}

/// The two values share all numbers between them, so that `true` and `false` together leave nothing out.
fn flag(text: &str) -> Option<Span> {
    if text.parse().ok()? { Span::numbers(1, u128::MAX) } else { Span::numbers(0, 0) }
}

/// A point is made odd. That leaves an even number for the values between two points, and 0 for those below all.
fn span_of(relation: &str, point: u128) -> Option<Span> {
    let point = point.checked_mul(2)? + 1;
    match relation {
        "Equals" => Span::numbers(point, point),
        "LessThan" => Span::numbers(0, point - 1),
        "LessThanEquals" => Span::numbers(0, point),
        "GreaterThan" => Span::numbers(point.checked_add(1)?, u128::MAX),
        "GreaterThanEquals" => Span::numbers(point, u128::MAX),
        _ => None,
    }
}

fn number(text: &str) -> Option<u128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_plain = !whole.is_empty() && fraction.len() <= DECIMALS;
    is_plain.then(|| format!("{whole}{fraction:0<DECIMALS$}").parse().ok())?
}

fn date(text: &str) -> Option<u128> {
    Some(humantime::parse_rfc3339(text).ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos())
}
