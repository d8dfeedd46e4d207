//! Finding, in a list sorted by the text before the first wildcard, the patterns that may match the same text.

/// The runs of `sorted` whose head starts with `head`, or is the start of it.
pub fn related<'s, T>(
    sorted: &'s [T],
    head_of: impl Fn(&T) -> &str,
    head: &str,
) -> impl Iterator<Item = &'s [T]> {
    let (mut earlier, later) = sorted.split_at(sorted.partition_point(|item| head_of(item) < head));
    let continuations = &later[..later.partition_point(|item| head_of(item).starts_with(head))];
    let next_start = move || loop {
        let last = head_of(earlier.last()?);
        let shared = last.bytes().zip(head.bytes()).take_while(|(a, b)| a == b).count();
        if shared == last.len() {
            let (rest, run) = earlier.split_at(earlier.partition_point(|item| head_of(item) < last));
            earlier = rest;
            return Some(run);
        }
        let start = &head.as_bytes()[..shared];
        earlier = &earlier[..earlier.partition_point(|item| head_of(item).as_bytes() <= start)];
    };
    std::iter::once(continuations).chain(std::iter::from_fn(next_start))
}

#[test]
fn starts_and_continuations_are_found_and_nothing_else() {
    let sorted = ["", "", "a", "aa", "ab", "aba", "abc", "abcd", "abd", "b"];
    let mut found = Vec::from_iter(related(&sorted, |head| head, "abc").flatten().copied());
    found.sort_unstable();
    assert_eq!(found, ["", "", "a", "ab", "abc", "abcd"]);
}
