//! From the bytes of a file to its top-level JSON members, telling plans from states and from mistakes.

use std::collections::BTreeMap;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::json::present_members;
use super::plan::{Deferred, DeferredInvocation, Invocation, Variable};
use super::{RawChange, ReadError, ResourceChange, json};
use crate::value::Value;

/// Decodes UTF-8 or UTF-16, with or without a byte order mark. PowerShell's `>` writes both.
pub fn decode_text(mut bytes: Vec<u8>) -> Result<String, ReadError> {
    let (encoding, mark_length) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [1..=0x7f, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0x7f, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding.decode(&bytes[..bytes.len().min(10)]).0.starts_with("PK\u{3}\u{4}") {
        return Err(ReadError::BinaryPlan);
    }
    bytes.drain(..mark_length);
    if encoding == UTF_8 {
        // This spares a large plan a copy.
        match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error) => bytes = error.into_bytes(),
        }
    }
    let mut text = String::with_capacity(2 * bytes.len() + 16);
    // A file may be cut off inside a character. The JSON reader will say so.
    let mut decoder = encoding.new_decoder_without_bom_handling();
    match decoder.decode_to_string_without_replacement(&bytes, &mut text, false) {
        (DecoderResult::Malformed(bad, after), read) => {
            Err(ReadError::Encoding(read - usize::from(bad + after)))
        }
        _ => Ok(text),
    }
}

/// Terraform writes `format_version` first, but a tool such as `jq -S` may have moved it.
#[rustfmt::skip]
const PLAN_KEYS: &[&str] = &[
    "action_invocations", "applyable", "checks", "complete", "configuration", "deferred_changes", "errored",
    "format_version", "output_changes", "planned_values", "prior_state", "relevant_attributes", "resource_changes",
    "resource_drift", "terraform_version", "timestamp", "variables",
];

/// Whether the first bytes of a file may be those of a plan as JSON, or of one that OpenTofu has encrypted.
pub fn starts_like_plan(head: &[u8]) -> bool {
    // Leaving out the zero bytes reads UTF-16 well enough.
    let text: String =
        head.iter().filter(|byte| byte.is_ascii_graphic()).map(|byte| char::from(*byte)).collect();
    let first_key = text.strip_prefix("{\"").and_then(|rest| rest.split_once("\":")).map(|(key, _)| key);
    first_key.is_some_and(|key| PLAN_KEYS.contains(&key)) || text.starts_with("{\"meta\":{\"key_provider")
}

/// The top-level members of a plan, a shown state and a raw state. One pass reads any of them, and values
/// stay undecoded slices of the text, which is what keeps a 100 MB plan cheap.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
pub(super) struct Envelope<'a> {
    format_version: Option<String>,

    #[serde(borrow)]
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    pub resource_drift: Option<Vec<ResourceChange<'a>>>,
    pub deferred_changes: Option<Vec<Deferred<'a>>>,
    pub output_changes: Option<Members<RawChange<'a>>>,
    pub action_invocations: Option<Vec<Invocation<'a>>>,
    pub deferred_action_invocations: Option<Vec<DeferredInvocation<'a>>>,
    pub variables: Option<Members<Variable<'a>>>,
    pub prior_state: Option<&'a RawValue>,
    pub configuration: Option<&'a RawValue>,
    pub planned_values: Option<PlannedValues<'a>>,
    pub checks: Option<&'a RawValue>,
    pub timestamp: Option<String>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,

    pub values: Option<&'a RawValue>,

    version: Option<&'a RawValue>,
    lineage: Option<IgnoredAny>,
    pub terraform_version: Option<&'a RawValue>,
    pub resources: Option<&'a RawValue>,
    pub outputs: Option<&'a RawValue>,
    encrypted_data: Option<IgnoredAny>,

    /// `terraform providers schema -json` and `terraform validate -json` have a `format_version` too.
    #[serde(alias = "valid")]
    provider_schemas: Option<IgnoredAny>,
}

/// Its resources only repeat `resource_changes`. Skipping them takes half the time of keeping them as a slice.
#[derive(Deserialize)]
#[serde(expecting = "the planned values")]
pub(super) struct PlannedValues<'a> {
    #[serde(borrow)]
    pub outputs: Option<&'a RawValue>,
}

/// An object less its null members.
#[derive(Deserialize)]
#[serde(transparent, bound = "T: Deserialize<'de>")]
pub(super) struct Members<T>(#[serde(deserialize_with = "present_members")] pub BTreeMap<String, T>);

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileContent {
    Plan,
    ShownState,
    RawState,
}

impl<'a> Envelope<'a> {
    pub fn parse(text: &'a str) -> Result<(Self, FileContent), ReadError> {
        let start = text.trim_start();
        if start.is_empty() {
            return Err(ReadError::Empty);
        } else if !start.starts_with('{') {
            let is_json = serde_json::from_str::<IgnoredAny>(start).is_ok();
            return Err(if is_json { ReadError::OtherJson } else { ReadError::NotJson });
        } else if start[1..].trim_start().starts_with("\"@") {
            return Err(ReadError::EventStream);
        }
        let envelope: Self = json::parse(text).map_err(|error| explain(text, error))?;
        let content = envelope.content()?;
        Ok((envelope, content))
    }

    fn content(&self) -> Result<FileContent, ReadError> {
        if self.encrypted_data.is_some() {
            return Err(ReadError::Encrypted);
        }
        if let Some(version) = &self.format_version {
            check_format(version)?;
        }
        let is_plan = (self.planned_values.is_some() || self.configuration.is_some())
            || (self.resource_changes.is_some() || self.resource_drift.is_some())
            || (self.output_changes.is_some() || self.deferred_changes.is_some() || self.errored.is_some())
            || (self.action_invocations.is_some() || self.deferred_action_invocations.is_some());
        let is_raw_state =
            self.lineage.is_some() || self.terraform_version.is_some() || self.resources.is_some();
        match (&self.format_version, self.version.and_then(|version| version.get().parse().ok())) {
            (Some(_), _) if is_plan => Ok(FileContent::Plan),
            (Some(_), _) if self.provider_schemas.is_some() => Err(ReadError::OtherJson),
            (Some(_), _) => Ok(FileContent::ShownState),
            (None, Some(4)) if is_raw_state => Ok(FileContent::RawState),
            (None, Some(version)) if is_raw_state => Err(ReadError::StateVersion(version)),
            (None, _) => Err(ReadError::OtherJson),
        }
    }
}

fn check_format(version: &str) -> Result<(), ReadError> {
    match version.split('.').next() {
        Some("0" | "1") => Ok(()),
        _ => Err(ReadError::FormatVersion(Value::from(version).to_string())),
    }
}

/// An event stream or a later format also fails to parse, and is the more useful thing to report.
fn explain(text: &str, error: ReadError) -> ReadError {
    #[derive(Deserialize)]
    struct Head {
        format_version: Option<String>,
        #[serde(rename = "@level")]
        level: Option<IgnoredAny>,
    }
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    match documents.next() {
        Some(Ok(Head { level: Some(_), .. })) => ReadError::EventStream,
        Some(Ok(Head { format_version: Some(_), .. })) if matches!(documents.next(), Some(Ok(_))) => {
            ReadError::SeveralDocuments
        }
        Some(Ok(Head { format_version: Some(version), .. })) => check_format(&version).err().unwrap_or(error),
        _ => error,
    }
}

/// Decodes a slice of the input with its keys sorted; an absent one is null.
pub fn decode_value(raw: Option<&RawValue>, place: &str) -> Result<Value, ReadError> {
    let Some(raw) = raw else { return Ok(Value::Null) };
    let mut value = Value::parse(raw.get()).map_err(ReadError::in_value(place))?;
    value.sort_keys();
    Ok(value)
}

/// As [`decode_value`], but what cannot be decoded is unknown.
pub fn decode(raw: Option<&RawValue>) -> Value {
    decode_value(raw, "").unwrap_or(Value::Unknown)
}
