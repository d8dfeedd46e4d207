//! JSON numbers of any size.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// Up to this many zeros are written out.
const MOST_PADDING: u128 = 40;

/// A number as written. Two are equal when their exact values are; their order is arbitrary but fixed.
#[derive(Clone, Debug)]
pub struct Number {
    text: Box<str>,
    is_compared_by_text: bool,
}

impl Number {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.into(), is_compared_by_text: false }
    }

    /// Makes this number differ from other spellings of its value.
    pub fn compare_by_text(&mut self) {
        self.is_compared_by_text = true;
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The one spelling of this value: plain decimal where that is short, else with an exponent.
    pub fn exact(&self) -> Cow<'_, str> {
        let is_short_integer =
            self.text.len() as u128 <= MOST_PADDING && self.text.bytes().all(|byte| byte.is_ascii_digit());
        if is_short_integer || self.is_compared_by_text {
            Cow::Borrowed(&self.text)
        } else {
            Cow::Owned(self.respelled())
        }
    }

    fn respelled(&self) -> String {
        let (sign, unsigned) = self.text.strip_prefix('-').map_or(("", &*self.text), |rest| ("-", rest));
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let Ok(exponent) = exponent.parse::<i64>() else { return self.text.to_string() };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all_digits = [whole, fraction].concat();
        let unpadded = all_digits.trim_start_matches('0');
        let digits = unpadded.trim_end_matches('0');
        let scale = i128::from(exponent) + (unpadded.len() - digits.len()) as i128 - fraction.len() as i128;
        let places = scale.unsigned_abs() as usize;
        if digits.is_empty() {
            "0".to_owned()
        } else if scale.unsigned_abs() > MOST_PADDING {
            format!("{sign}{digits}e{scale}")
        } else if scale >= 0 {
            format!("{sign}{digits}{}", "0".repeat(places))
        } else {
            let padded = format!("{digits:0>width$}", width = places + 1);
            let (whole, fraction) = padded.split_at(padded.len() - places);
            format!("{sign}{whole}.{fraction}")
        }
    }
}

impl From<usize> for Number {
    fn from(count: usize) -> Self {
        Self::new(&count.to_string())
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.text == other.text && self.is_compared_by_text == other.is_compared_by_text {
            Ordering::Equal
        } else {
            self.exact().cmp(&other.exact())
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.exact().hash(state);
    }
}
