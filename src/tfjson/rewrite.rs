//! Copies JSON text with some parts rewritten, and decodes none of the rest.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::ReadError;
use crate::value::Value;

pub type Written = Result<(), ReadError>;

/// The members of a JSON object as slices, in order; `None` for any other value.
fn members(object: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    struct Members;
    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(Cow<'de, str>, &'de str)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let next = || map.next_entry::<_, &RawValue>().transpose();
            std::iter::from_fn(next).map(|member| member.map(|(key, raw)| (key, raw.get()))).collect()
        }
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Members).ok()
}

pub fn member<'a>(object: &'a str, wanted: &str) -> Option<&'a str> {
    members(object)?.into_iter().find(|(key, _)| key == wanted).map(|(_, raw)| raw)
}

pub fn copy(raw: &str, out: &mut String) -> Written {
    out.push_str(raw);
    Ok(())
}

/// Rewrites each member of an object. Any other value stays as it is.
pub fn in_members(
    object: &str,
    out: &mut String,
    rewrite: impl Fn(&str, &str, &mut String) -> Written,
) -> Written {
    let Some(members) = members(object) else { return copy(object, out) };
    out.push('{');
    for (at, (key, raw)) in members.into_iter().enumerate() {
        out.extend([if at == 0 { "" } else { "," }, &Value::from(&*key).to_string(), ":"]);
        rewrite(&key, raw, out)?;
    }
    copy("}", out)
}

pub fn in_member(
    object: &str,
    wanted: &str,
    out: &mut String,
    rewrite: impl Fn(&str, &mut String) -> Written,
) -> Written {
    in_members(object, out, |key, raw, out| if key == wanted { rewrite(raw, out) } else { copy(raw, out) })
}

pub fn in_items(
    list: &str,
    out: &mut String,
    rewrite: impl Fn(usize, &str, &mut String) -> Written,
) -> Written {
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(list) else { return copy(list, out) };
    out.push('[');
    for (at, item) in items.iter().enumerate() {
        out.push_str(if at == 0 { "" } else { "," });
        rewrite(at, item.get(), out)?;
    }
    copy("]", out)
}
