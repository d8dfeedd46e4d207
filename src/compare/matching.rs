//! Gives each item a partner of its own, where several may fit it.

/// Whether each item can be given one of `candidates` that `fits` it, none of them twice.
///
/// Item `n` tries only the candidates in `groups[group_of[n]]`, and items that look alike share a group.
pub fn each_has_its_own(
    group_of: &[usize],
    groups: &[Vec<usize>],
    candidates: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> bool {
    let mut owner: Vec<Option<usize>> = vec![None; candidates];
    // How many candidates at the start of each group are taken.
    let mut taken = vec![0; groups.len()];
    // The search that last reached each candidate, and from which item and that item's own candidate.
    let mut reached: Vec<Option<(usize, usize, Option<usize>)>> = vec![None; candidates];
    // The search that last reached all of each group.
    let mut exhausted = vec![None; groups.len()];
    (0..group_of.len()).all(|start| {
        let (group, taken) = (&groups[group_of[start]], &mut taken[group_of[start]]);
        *taken += group[*taken..].iter().take_while(|&&at| owner[at].is_some()).count();
        if let Some(&free) = group[*taken..].iter().find(|&&at| owner[at].is_none() && fits(start, at)) {
            owner[free] = Some(start);
            return true;
        }
        let mut pending = vec![(start, None)];
        while let Some((item, held)) = pending.pop() {
            if exhausted[group_of[item]].replace(start) == Some(start) {
                continue;
            }
            for &at in &groups[group_of[item]] {
                if reached[at].is_some_and(|(search, ..)| search == start) {
                    continue;
                } else if !fits(item, at) {
                    exhausted[group_of[item]] = None;
                    continue;
                }
                reached[at] = Some((start, item, held));
                if let Some(other) = owner[at] {
                    pending.push((other, Some(at)));
                    continue;
                }
                let mut freed = Some(at);
                while let Some((at, (_, item, held))) = freed.and_then(|at| Some((at, reached[at]?))) {
                    owner[at] = Some(item);
                    freed = held;
                }
                return true;
            }
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::each_has_its_own;

    #[test]
    fn an_item_gives_way_to_one_that_has_no_other_choice() {
        for (fits, expected) in
            [([vec![0, 1], vec![1, 2], vec![0]], true), ([vec![0, 1], vec![1], vec![0]], false)]
        {
            assert_eq!(each_has_its_own(&[0, 1, 2], &fits, 3, |_, _| true), expected);
            assert_eq!(
                each_has_its_own(&[0; 3], &[vec![0, 1, 2]], 3, |item, at| fits[item].contains(&at)),
                expected
            );
        }
    }
}
