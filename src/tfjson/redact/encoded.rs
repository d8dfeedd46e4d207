//! Text in Base64, as in `user_data` or an `Authorization` header.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

/// Four bytes take six digits.
const SHORTEST_RUN: usize = 6;

/// What `text` encodes, if it is all Base64 and that is text.
pub fn decoded(text: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode(text).ok()?).ok()
}

/// The runs of Base64 digits in `text`, of either alphabet, that encode something that `is_wanted` accepts.
pub fn runs_encoding(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in text.as_bytes().split(|byte| !is_digit(byte)) {
        // The encoded part may begin anywhere in the run, as in `token/aHVudGVyMg`.
        if run.len() >= SHORTEST_RUN && (0..4).any(|skipped| is_wanted(&decode_run(&run[skipped..]))) {
            let end = start + run.len();
            let padding = text.as_bytes()[end..].iter().take_while(|byte| **byte == b'=').count();
            runs.push(start..end + padding);
        }
        start += run.len() + 1;
    }
    runs
}

fn decode_run(run: &[u8]) -> String {
    let standard = |digit: &u8| match digit {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    };
    let mut digits: Vec<u8> = run.iter().map(standard).collect();
    // Zeros complete the last group, so that every run decodes.
    digits.resize(run.len().next_multiple_of(4), b'A');
    String::from_utf8_lossy(&STANDARD_NO_PAD.decode(digits).unwrap_or_default()).into_owned()
}
