//! Which attributes control access, identify a resource or only repeat others: the rows of `review.tsv`.

/// Attributes that say nothing about access, even in a resource that is all about it.
const DESCRIPTIVE: &[&str] = &["arn", "description", "etag", "id", "labels", "tags", "tags_all", "timeouts"];

/// The rows of one resource type.
#[derive(Default)]
pub struct ReviewRows {
    access: Vec<&'static str>,
    echoes: Vec<&'static str>,
    /// The dotted paths that identify a resource better than a name or an id does.
    pub identifying: Vec<&'static str>,
}

impl ReviewRows {
    pub fn of(resource_type: &str) -> Self {
        let mut rows = Self::default();
        for (pattern, meaning, attributes) in lines() {
            if super::type_matches(pattern, resource_type) {
                let listed = match meaning {
                    "echo" => &mut rows.echoes,
                    "identity" => &mut rows.identifying,
                    _ => &mut rows.access,
                };
                listed.extend(attributes.split(' '));
            }
        }
        rows
    }

    /// Whether the resource exists to grant or deny access, as an attachment or a firewall rule does.
    pub fn is_all_access(&self) -> bool {
        self.access.contains(&"*")
    }

    /// Whether the attribute at a dotted path without indices is, holds or is part of one that controls access.
    pub fn controls_access(&self, path: &str) -> bool {
        (self.is_all_access() && !DESCRIPTIVE.iter().any(|name| overlap(name, path)))
            || self.access.iter().any(|listed| overlap(listed, path))
    }

    /// Whether the provider fills the attribute with a copy of the others, as Helm does `metadata`.
    pub fn is_echo(&self, path: &str) -> bool {
        self.echoes.iter().any(|listed| overlap(listed, path))
    }
}

fn lines() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("review.tsv").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (pattern, rest) = line.split_once('\t')?;
        rest.split_once('\t').map(|(meaning, attributes)| (pattern, meaning, attributes))
    })
}

/// Whether one dotted path starts with the other.
pub fn overlap(a: &str, b: &str) -> bool {
    a.split('.').zip(b.split('.')).all(|(a, b)| a == b)
}

#[test]
fn every_line_is_a_row() {
    let written = include_str!("review.tsv").lines().filter(|line| !line.starts_with('#'));
    let is_sound = |(pattern, meaning, _): &(&str, &str, &str)| {
        pattern.matches('*').count() <= 1 && ["access", "echo", "identity"].contains(meaning)
    };
    assert_eq!(lines().filter(is_sound).count(), written.count());
}
