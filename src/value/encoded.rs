//! Text in Base64, with or without gzip, as in `user_data` or an `Authorization` header.

use std::io::Read;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use flate2::read::MultiGzDecoder;

use super::Value;

/// Four bytes take six digits.
const SHORTEST_RUN: usize = 6;
/// A shorter word may be valid Base64 by chance.
const SHORTEST_ENCODED: usize = 16;
/// A longer text stays encoded. A few bytes of gzip can stand for gigabytes.
const MAX_DECODED_BYTES: usize = 1 << 20;
/// The first three bytes of gzip, in Base64.
const GZIP_START: &str = "H4sI";

impl Value {
    /// The readable text that a string holds in Base64, compressed with gzip or not.
    pub fn base64_text(&self) -> Option<Self> {
        let text = decode_base64(self.as_str().filter(|text| text.len() >= SHORTEST_ENCODED)?)?;
        let is_binary = text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
        if is_binary || text.len() > MAX_DECODED_BYTES { None } else { Some(text.into()) }
    }
}

/// What `text` encodes, if it is all Base64 and that is text.
pub fn decode_base64(text: &str) -> Option<String> {
    let mut bytes = STANDARD.decode(text).ok()?;
    if text.starts_with(GZIP_START) {
        bytes = inflated(&bytes).ok()?;
    }
    String::from_utf8(bytes).ok()
}

/// The error holds what came out before the fault or the limit.
fn inflated(gzip: &[u8]) -> Result<Vec<u8>, Vec<u8>> {
    let mut bytes = Vec::new();
    match MultiGzDecoder::new(gzip).take(MAX_DECODED_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(..=MAX_DECODED_BYTES) => Ok(bytes),
        _ => Err(bytes),
    }
}

/// Four digits of which Base64 must hold one set if it holds `text`, whatever stands before that. `text` has at least
/// four bytes.
pub fn base64_traces(text: &str) -> impl Iterator<Item = [u8; 4]> {
    let start = &text.as_bytes()[..text.len().min(4)];
    // Each pair is a number of bytes before the text, and the number of digits that those have a part in.
    let traces = [(0, 0), (1, 2), (2, 3)].into_iter().flat_map(move |(bytes, digits)| {
        let shifted = [&[0; 2][..bytes], start].concat();
        [STANDARD_NO_PAD.encode(&shifted), URL_SAFE_NO_PAD.encode(&shifted)]
            .map(|encoded| encoded.as_bytes()[digits..].first_chunk().copied())
    });
    traces.flatten().chain(GZIP_START.as_bytes().first_chunk().copied())
}

/// The runs of Base64 digits in `text`, of either alphabet, that encode something that `is_wanted` accepts.
pub fn runs_encoding(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let holds_wanted = |bytes: &[u8]| is_wanted(&String::from_utf8_lossy(bytes));
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in text.as_bytes().split(|byte| !is_digit(byte)) {
        // The encoded part may begin anywhere in the run, as in `token/aHVudGVyMg`.
        let is_plain = |skipped: usize| holds_wanted(&decode_run(&run[skipped..]));
        let is_gzip =
            |at: usize| holds_wanted(&inflated(&decode_run(&run[at..])).unwrap_or_else(|part| part));
        let gzip_start = || run.windows(GZIP_START.len()).position(|it| it == GZIP_START.as_bytes());
        if run.len() >= SHORTEST_RUN && ((0..4).any(is_plain) || gzip_start().is_some_and(is_gzip)) {
            let end = start + run.len();
            let padding = text.as_bytes()[end..].iter().take_while(|byte| **byte == b'=').count();
            runs.push(start..end + padding);
        }
        start += run.len() + 1;
    }
    runs
}

fn decode_run(run: &[u8]) -> Vec<u8> {
    let standard = |digit: &u8| match digit {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    };
    let mut digits: Vec<u8> = run.iter().map(standard).collect();
    // Zeros complete the last group, so that every run decodes.
    digits.resize(run.len().next_multiple_of(4), b'A');
    STANDARD_NO_PAD.decode(digits).unwrap_or_default()
}

#[test]
fn a_text_leaves_a_trace_wherever_it_starts() {
    for before in ["", "a", "ab", "abc", "abcd"] {
        let encoded = STANDARD.encode(format!("{before}~?>x and more"));
        assert!(
            base64_traces("~?>x").any(|trace| encoded.as_bytes().windows(4).any(|digits| digits == trace))
        );
    }
}
