//! Finding, in a list sorted by the text before the first wildcard, the patterns that may match the same text.

/// The runs of `sorted` whose head starts with `head`, or is the start of it.
pub fn related<'s, T>(sorted: &'s [T], head_of: impl Fn(&T) -> &str, head: &str) -> Vec<&'s [T]> {
    let (mut earlier, later) = sorted.split_at(sorted.partition_point(|item| head_of(item) < head));
    let mut runs = vec![&later[..later.partition_point(|item| head_of(item).starts_with(head))]];
    while let Some(last) = earlier.last().map(&head_of) {
        let shared = last.bytes().zip(head.bytes()).take_while(|(a, b)| a == b).count();
        if shared == last.len() {
            let (rest, run) = earlier.split_at(earlier.partition_point(|item| head_of(item) < last));
            runs.push(run);
            earlier = rest;
        } else {
            let start = &head.as_bytes()[..shared];
            earlier = &earlier[..earlier.partition_point(|item| head_of(item).as_bytes() <= start)];
        }
    }
    runs
}

#[test]
fn starts_and_continuations_are_found_and_nothing_else() {
    let sorted = ["", "", "a", "aa", "ab", "aba", "abc", "abcd", "abd", "b"];
    let mut found = related(&sorted, |head| head, "abc").concat();
    found.sort_unstable();
    assert_eq!(found, ["", "", "a", "ab", "abc", "abcd"]);
}
