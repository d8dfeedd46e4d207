//! Versions of providers and modules, and the constraints that bound them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u32; 3]);

/// Stands for "the last release of that series".
const LAST: u32 = u32::MAX;

impl Version {
    /// Stands for a pin that cannot be read, and so is older than every release.
    pub const UNREADABLE: Self = Self([0; 3]);

    /// Reads `3`, `3.69` or `v3.69.0-beta1`; missing parts are zero.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_counting(text).map(|(version, _)| version)
    }

    fn parse_counting(text: &str) -> Option<(Self, usize)> {
        let release = text.trim().trim_start_matches('v').split(['-', '+']).next()?;
        let (mut parts, mut count) = ([0; 3], 0);
        for (slot, part) in parts.iter_mut().zip(release.split('.')) {
            *slot = part.parse().ok()?;
            count += 1;
        }
        Some((Self(parts), count))
    }

    /// The newest version that a constraint such as `>= 3.0, < 4` lets Terraform install,
    /// or `None` when it has no upper bound.
    pub fn newest_allowed(constraint: &str) -> Option<Self> {
        constraint.split(',').filter_map(Self::upper_bound).min()
    }

    fn upper_bound(clause: &str) -> Option<Self> {
        let (operator, version) = clause.split_at(clause.find(char::is_alphanumeric)?);
        let (version, count) = Self::parse_counting(version)?;
        Some(Self(match (operator.trim(), version.0) {
            ("" | "=" | "<=", exact) => exact,
            ("~>", [major, minor, _]) if count == 3 => [major, minor, LAST],
            ("~>", [major, ..]) => [major, LAST, LAST],
            ("<", [major, 0, 0]) => [major.saturating_sub(1), LAST, LAST],
            ("<", [major, minor, 0]) => [major, minor - 1, LAST],
            ("<", [major, minor, patch]) => [major, minor, patch - 1],
            _ => return None,
        }))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [major, LAST, _] => write!(f, "{major}.x"),
            [major, minor, LAST] => write!(f, "{major}.{minor}.x"),
            [major, minor, patch] => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

/// The releases of a module that a constraint allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Releases {
    oldest: Version,
    newest: Version,
    excluded: Vec<Version>,
}

impl Releases {
    pub const ANY: Self = Self { oldest: Version([0; 3]), newest: Version([LAST; 3]), excluded: Vec::new() };

    /// `None` if the constraint is not valid, or allows nothing.
    pub fn parse(constraint: &str) -> Option<Self> {
        let mut releases = Self::ANY;
        for clause in constraint.split(',') {
            let (operator, version) = clause.split_at(clause.find(char::is_alphanumeric)?);
            let version @ Version([major, minor, patch]) = Version::parse(version)?;
            let oldest = match operator.trim() {
                "" | "=" | ">=" | "~>" => version,
                ">" => Version([major, minor, patch.saturating_add(1)]),
                "<" | "<=" => releases.oldest,
                "!=" => {
                    releases.excluded.push(version);
                    releases.oldest
                }
                _ => return None,
            };
            releases.oldest = releases.oldest.max(oldest);
            // For a module, unlike a provider, `~> 2` has no upper bound.
            let is_open = operator.trim() == "~>" && !clause.contains('.');
            let newest = Version::upper_bound(clause).filter(|_| !is_open);
            releases.newest = releases.newest.min(newest.unwrap_or(releases.newest));
        }
        (releases.oldest <= releases.newest).then_some(releases)
    }

    /// A tag such as `v1.2.3` is that release, and `v1` is its series. A branch or a commit may be any release.
    pub fn of_git_reference(reference: &str) -> Self {
        let tag = reference.trim_start_matches("refs/").trim_start_matches("tags/");
        // A short commit id may be all digits.
        let is_named_like_a_version = tag.starts_with('v') || tag.contains('.');
        match Version::parse_counting(tag) {
            Some((oldest, count)) if is_named_like_a_version => {
                let mut newest = oldest;
                newest.0[count..].fill(LAST);
                Self { oldest, newest, excluded: Vec::new() }
            }
            _ => Self::ANY,
        }
    }

    fn allows(&self, version: Version) -> bool {
        (self.oldest..=self.newest).contains(&version) && !self.excluded.contains(&version)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.oldest <= other.newest && other.oldest <= self.newest
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.oldest <= other.oldest
            && other.newest <= self.newest
            && !self.excluded.iter().any(|version| other.allows(*version))
    }
}

/// The advice to move to a provider release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upgrade {
    pub(super) provider: String,
    pub(super) version: Version,
}

impl fmt::Display for Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, _] = self.version.0;
        write!(f, "upgrade the {} provider to {major}.{minor} or later", self.provider)
    }
}

#[cfg(test)]
mod tests {
    use super::{Releases, Version};

    #[test]
    fn a_constraint_or_a_git_reference_allows_a_range_of_releases() {
        let range = |releases: Releases| format!("{} to {}", releases.oldest, releases.newest);
        let parsed = |constraint| Releases::parse(constraint).map(range);
        assert_eq!(parsed("v1.2.3").unwrap(), "1.2.3 to 1.2.3");
        assert!(Releases::parse("~> 2").unwrap().allows(Version([3, 0, 0])));
        assert_eq!(parsed("~> 1.2").unwrap(), "1.2.0 to 1.x");
        assert_eq!(parsed("> 1.2.3, < 3").unwrap(), "1.2.4 to 2.x");
        for constraint in ["", "latest", "^1.2", "=> 1", ">= 2, < 2", ">= 1,", "1.x"] {
            assert_eq!(parsed(constraint), None, "{constraint}");
        }
        assert_eq!(range(Releases::of_git_reference("v2")), "2.0.0 to 2.x");
        assert_eq!(range(Releases::of_git_reference("tags/0.4.0")), "0.4.0 to 0.4.0");
        for reference in ["main", "1234567", "407e3db34a65", "very-new", ""] {
            assert_eq!(Releases::of_git_reference(reference), Releases::ANY, "{reference}");
        }
    }

    #[test]
    fn a_constraint_is_as_old_as_its_lowest_upper_bound() {
        for (constraint, newest) in [
            ("3.69.0", Some("3.69.0")),
            ("= 3.69", Some("3.69.0")),
            ("~> 3.0", Some("3.x")),
            ("~>3.50.1", Some("3.50.x")),
            (">= 3.0, < 4.0.0", Some("3.x")),
            ("< 3.69, <= 5", Some("3.68.x")),
            (">= 2.0, != 3.1.0", None),
            ("latest", None),
        ] {
            let found = Version::newest_allowed(constraint).map(|version| version.to_string());
            assert_eq!(found.as_deref(), newest, "{constraint}");
        }
    }
}
