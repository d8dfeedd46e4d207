//! Whether one policy may grant more than another.

use super::Spellings;
use crate::value::Value;

/// False only if `new` provably grants nothing that `old` does not. Both have sorted keys.
pub fn may_widen(old: &Value, new: &Value) -> bool {
    let (mut old, mut new) = (old.clone(), new.clone());
    if old.has_repeated_key() || new.has_repeated_key() {
        return true;
    }
    let spellings = Spellings::of([&old, &new]);
    spellings.canonicalize(&mut old);
    spellings.canonicalize(&mut new);
    // `Version` decides whether `${aws:username}` is a variable or text.
    let has_variable = |policy: &Value| policy.any(&|part| part.as_str().is_some_and(|it| it.contains("${")));
    let is_neutral = |key: &str| {
        matches!(key, "Statement" | "Id") || (key == "Version" && !has_variable(&old) && !has_variable(&new))
    };
    let differs_elsewhere = old.zip_members(&new).iter().any(|(key, a, b)| a != b && !is_neutral(key));
    let is_covered =
        |inner: &Value, by: &Value| by.at("Statement").items().iter().any(|it| covers(it, inner));
    let has_effect = |statement: &Value, effect| statement.at("Effect").as_str() == Some(effect);
    differs_elsewhere
        || !matches!((old.at("Statement"), new.at("Statement")), (Value::List(_), Value::List(_)))
        || new.at("Statement").items().iter().any(|it| !has_effect(it, "Deny") && !is_covered(it, &old))
        || old.at("Statement").items().iter().any(|it| !has_effect(it, "Allow") && !is_covered(it, &new))
}

/// Whether `outer` has the effect of `inner`, and applies to every request that `inner` applies to.
fn covers(outer: &Value, inner: &Value) -> bool {
    outer.is_map()
        && outer.zip_members(inner).into_iter().all(|(key, outer, inner)| match (key, outer, inner) {
            _ if outer == inner => true,
            ("Sid", ..) | ("Condition", None, _) => true,
            ("Action" | "Resource", Some(outer), Some(inner)) => is_subset(inner, outer),
            ("NotAction" | "NotResource", Some(outer), Some(inner)) => is_subset(outer, inner),
            ("Principal", Some(outer), Some(inner @ Value::Map(kinds))) => {
                !inner.is_empty_collection() && kinds.iter().all(|(kind, ids)| is_subset(ids, outer.at(kind)))
            }
            ("Condition", Some(Value::Map(operators)), Some(inner)) => {
                operators.iter().all(|(operator, tests)| {
                    tests.is_map()
                        && tests.members().iter().all(|(key, values)| inner.at(operator).at(key) == values)
                })
            }
            _ => false,
        })
}

fn is_subset(few: &Value, many: &Value) -> bool {
    !few.items().is_empty() && few.items().iter().all(|item| many.items().contains(item))
}

#[cfg(test)]
mod tests {
    use super::may_widen;
    use crate::value::Value;

    #[test]
    fn less_allowed_and_more_denied_is_no_wider() {
        let policy =
            |statements: &str| Value::from(format!(r#"{{"Statement":[{statements}]}}"#)).document().unwrap();
        let with = |effect: &str, rest: &str| format!(r#"{{"Effect":"{effect}",{rest}}}"#);
        // What the first applies to is a part of what the second does.
        for (part, whole) in [
            (r#""Action":"s3:a","Sid":"x""#, r#""Action":["s3:a","s3:b"]"#),
            (r#""NotAction":["s3:a","s3:b"]"#, r#""NotAction":"s3:a""#),
            (r#""Principal":{"AWS":"a"}"#, r#""Principal":{"AWS":["a","b"],"Service":"c"}"#),
            (r#""Action":"a","Condition":{"Bool":{"k":true}}"#, r#""Action":"a""#),
            (r#""Condition":{"Bool":{"k":true,"l":true}}"#, r#""Condition":{"Bool":{"k":"true"}}"#),
        ] {
            for (effect, narrow, wide) in [("Allow", part, whole), ("Deny", whole, part)] {
                let (narrow, wide) = (policy(&with(effect, narrow)), policy(&with(effect, wide)));
                assert!(may_widen(&narrow, &wide), "{wide}");
                assert!(!may_widen(&wide, &narrow), "{narrow}");
            }
        }
        assert!(may_widen(&policy(&with("Deny", r#""Action":"a""#)), &policy("")));
        assert!(may_widen(
            &policy(&with("Deny", r#""Action":"a""#)),
            &policy(&with("Allow", r#""Action":"a""#))
        ));
    }
}
