//! Reading Terraform's JSON with serde: null counts as absent, and an error names its field.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::ReadError;

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ReadError> {
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path costs time, so only a second reading does.
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        ReadError::of_json(&error, tracked.err().map(|error| error.path().to_string()).unwrap_or_default())
    })
}

/// Parses the top-level member `name` on its own.
pub fn parse_part<'a, T: Deserialize<'a> + Default>(
    raw: Option<&'a RawValue>,
    name: &str,
) -> Result<T, ReadError> {
    raw.map_or(Ok(T::default()), |raw| parse(raw.get()).map_err(|error| error.in_part(name)))
}

pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// As [`or_default`], but borrows the text.
pub fn or_empty<'de: 'a, 'a, D: Deserializer<'de>>(input: D) -> Result<Cow<'a, str>, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(transparent)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
    or_default(input).map(|Text(text)| text)
}

/// An object less its null members.
pub fn present_members<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    let members: BTreeMap<String, Option<T>> = or_default(input)?;
    Ok(members.into_iter().filter_map(|(name, member)| Some((name, member?))).collect())
}
