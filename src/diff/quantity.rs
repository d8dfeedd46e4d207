//! Durations and sizes in different units, such as `30m` and `1800`.
//!
//! `500m` is minutes in a `ttl` and thousandths in a `cpu`, so the argument's name says how a value is read.

use crate::text::words_of;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dimension {
    Duration,
    Size,
    Processors,
}

#[rustfmt::skip]
const DURATION_WORDS: &[&str] = &[
    "after", "age", "backoff", "cooldown", "deadline", "delay", "duration", "expiration", "expiry", "frequency",
    "interval", "lease", "lifespan", "lifetime", "period", "retention", "time", "timeout", "ttl", "validity",
    "wait", "window",
];
const SIZE_WORDS: &[&str] = &["bytes", "capacity", "disk", "mem", "memory", "size", "storage"];

/// Amounts are counted in billionths, so that `1.5h` and `500m` are whole numbers.
const ONE: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * ONE;
const HOUR: u128 = 60 * MINUTE;
const DAY: u128 = 24 * HOUR;

/// Whether two values of the argument `name` are one amount, of which at least one names its unit.
pub fn is_same_quantity(name: &str, a: &Value, b: &Value) -> bool {
    let (Some(a), Some(b)) = (a.scalar_text(), b.scalar_text()) else { return false };
    let starts_like_amount = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == 'P');
    if !starts_like_amount(a) || !starts_like_amount(b) || !(is_with_unit(a) || is_with_unit(b)) {
        return false;
    }
    let words = words_of(name);
    let Some(dimension) = words.iter().rev().find_map(|word| dimension_of(word)) else { return false };
    let bare_unit = words.iter().rev().find_map(|word| unit_in_name(word)).unwrap_or(Some(ONE));
    let read =
        |text: &str| if is_with_unit(text) { amount(dimension, text) } else { scaled(text, bare_unit?) };
    read(a).is_some_and(|a| Some(a) == read(b))
}

fn is_with_unit(text: &str) -> bool {
    text.ends_with(char::is_alphabetic)
}

fn dimension_of(word: &str) -> Option<Dimension> {
    match word {
        "cpu" => Some(Dimension::Processors),
        _ if SIZE_WORDS.contains(&word) => Some(Dimension::Size),
        _ if DURATION_WORDS.contains(&word) || unit_in_name(word).flatten().is_some() => {
            Some(Dimension::Duration)
        }
        _ => None,
    }
}

/// The unit of a bare number in `timeout_minutes`. That of `size_gb` may be decimal or binary, so it is not known.
fn unit_in_name(word: &str) -> Option<Option<u128>> {
    Some(match word {
        "ms" | "millis" | "milliseconds" => Some(ONE / 1000),
        "sec" | "secs" | "seconds" => Some(ONE),
        "mins" | "minutes" => Some(MINUTE),
        "hours" => Some(HOUR),
        "days" => Some(DAY),
        "kb" | "mb" | "gb" | "tb" | "kib" | "mib" | "gib" | "tib" => None,
        _ => return None,
    })
}

fn amount(dimension: Dimension, text: &str) -> Option<u128> {
    match (dimension, text.strip_prefix('P')) {
        // In ISO 8601, `P1M` is a month, which has no fixed length, and `PT1M` a minute.
        (Dimension::Duration, Some(iso)) => {
            let (date, time) = iso.split_once('T').unwrap_or((iso, ""));
            if date.contains(['M', 'H', 'S']) {
                return None;
            }
            sum_of_terms(&[date, time].concat().to_ascii_lowercase(), duration_unit)
        }
        (Dimension::Duration, None) => sum_of_terms(text, duration_unit),
        (Dimension::Size, _) => sum_of_terms(text, size_unit),
        (Dimension::Processors, _) => scaled(text.strip_suffix('m')?, ONE / 1000),
    }
}

/// Reads numbers that are each followed by a unit, as in `1h30m0s`.
fn sum_of_terms(mut text: &str, unit: fn(&str) -> Option<u128>) -> Option<u128> {
    let mut sum = 0u128;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(char::is_alphabetic)?);
        let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        sum = sum.checked_add(scaled(number.trim(), unit(name)?)?)?;
        text = rest;
    }
    Some(sum)
}

fn duration_unit(name: &str) -> Option<u128> {
    Some(match name {
        "ns" => 1,
        "us" | "µs" => 1000,
        "ms" => ONE / 1000,
        "s" | "second" | "seconds" => ONE,
        "m" | "minute" | "minutes" => MINUTE,
        "h" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => 7 * DAY,
        _ => return None,
    })
}

/// `1G` is 1000³ bytes and `1Gi` is 1024³.
fn size_unit(name: &str) -> Option<u128> {
    let name = name.strip_suffix('B').unwrap_or(name);
    let (prefix, base) = name.strip_suffix('i').map_or((name, 1000u128), |prefix| (prefix, 1024));
    let power = ["", "K", "M", "G", "T", "P"].iter().position(|known| *known == prefix.replace('k', "K"))?;
    Some(base.pow(power as u32) * ONE)
}

/// A decimal number times `unit`, if that is exact.
fn scaled(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let product = [whole, fraction].concat().parse::<u128>().ok()?.checked_mul(unit)?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    if product % divisor == 0 { Some(product / divisor) } else { None }
}

#[cfg(test)]
mod tests {
    use super::is_same_quantity;

    #[test]
    fn the_name_decides_how_an_amount_is_read() {
        for (name, a, b, is_same) in [
            ("max_ttl", "30m", "1800", true),
            ("max_ttl", "30m", "1801", false),
            ("scrapeInterval", "1.5h", "1h30m0s", true),
            ("timeout_minutes", "2h", "120", true),
            ("timeout_minutes", "2h", "7200", false),
            ("time_window", "PT1H", "PT60M", true),
            ("retention", "P1D", "86400s", true),
            ("retention", "P1M", "PT1M", false),
            ("retention", "1M", "60", false),
            ("limits.memory", "1Gi", "1024Mi", true),
            ("limits.memory", "1G", "1Gi", false),
            ("limits.memory", "500m", "500M", false),
            ("disk_size_gb", "1", "1B", false),
            ("limits.cpu", "500m", "0.5", true),
            ("limits.cpu", "500m", "30000", false),
            ("name", "30m", "1800", false),
            ("ttl", "999999999999999999999999999999999999999h", "1s", false),
        ] {
            assert_eq!(is_same_quantity(name, &a.into(), &b.into()), is_same, "{name}: {a}, {b}");
        }
    }
}
