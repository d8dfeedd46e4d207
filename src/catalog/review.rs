//! Which attributes identify a resource or only repeat others: the rows of `review.tsv`.

const TABLE: &str = include_str!("review.tsv");

/// The rows of one resource type.
#[derive(Default)]
pub struct ReviewRows {
    echoes: Vec<&'static str>,
    /// The dotted paths that identify a resource better than a name or an id does.
    pub identifying: Vec<&'static str>,
}

impl ReviewRows {
    pub fn of(resource_type: &str) -> Self {
        let mut rows = Self::default();
        for (meaning, attributes) in rows_of(TABLE, resource_type) {
            let listed = if meaning == "echo" { &mut rows.echoes } else { &mut rows.identifying };
            listed.extend(attributes.split(' '));
        }
        rows
    }

    /// Whether the provider fills the attribute with a copy of the others, as Helm does `metadata`.
    pub fn is_echo(&self, path: &str) -> bool {
        self.echoes.iter().any(|listed| overlap(listed, path))
    }
}

/// The meaning and the attributes of each row for a type, in a table of those three columns.
pub(super) fn rows_of(
    table: &'static str,
    resource_type: &str,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    super::data_lines(table).filter_map(move |line| {
        let (pattern, rest) = line.split_once('\t')?;
        if super::type_matches(pattern, resource_type) { rest.split_once('\t') } else { None }
    })
}

/// Whether one dotted path starts with the other.
pub fn overlap(a: &str, b: &str) -> bool {
    a.split('.').zip(b.split('.')).all(|(a, b)| a == b)
}

#[cfg(test)]
pub(super) fn assert_every_line_is_a_row(table: &'static str, meanings: &[&str]) {
    for line in super::data_lines(table) {
        let [pattern, meaning, _] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        assert!(pattern.matches('*').count() <= 1 && meanings.contains(&meaning), "{line}");
    }
}

#[test]
fn every_line_is_a_row() {
    assert_every_line_is_a_row(TABLE, &["echo", "identity"]);
}
