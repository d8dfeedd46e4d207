//! The rows of `rows.tsv`, whose first lines explain the columns.

use std::sync::LazyLock;

use super::firewall;
use crate::catalog::type_matches;

/// Attributes that say nothing about access, in any type that has a row.
const DESCRIPTIVE: &[&str] = &["description", "etag", "id", "timeouts"];

static ROWS: LazyLock<Vec<Row>> =
    LazyLock::new(|| lines(include_str!("rows.tsv")).filter_map(Row::parse).collect());

/// The lines of a table that are neither blank nor comments.
pub fn lines(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The rows of one resource type. Finding them reads the whole table.
pub struct DirectionRows(pub(super) Vec<&'static Row>);

impl DirectionRows {
    pub fn of(resource_type: &str) -> Self {
        let applies = |row: &&Row| row.types.split(' ').any(|pattern| type_matches(pattern, resource_type));
        Self(ROWS.iter().filter(applies).collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Policy,
    InlinePolicies,
    Ceiling,
    Boundary,
    Attachment,
    Grant,
    GoogleBinding,
    GooglePolicy,
    AzureAssignment,
    AzureDefinition,
    KubernetesRole,
    KubernetesBinding,
    Firewall(firewall::Kind),
    Scale,
    Identity,
    Opaque,
    Harmless,
}

impl Reader {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "policy" => Self::Policy,
            "inline-policies" => Self::InlinePolicies,
            "ceiling" => Self::Ceiling,
            "boundary" => Self::Boundary,
            "attachment" => Self::Attachment,
            "grant" => Self::Grant,
            "google-binding" => Self::GoogleBinding,
            "google-policy" => Self::GooglePolicy,
            "azure-assignment" => Self::AzureAssignment,
            "azure-definition" => Self::AzureDefinition,
            "kubernetes-role" => Self::KubernetesRole,
            "kubernetes-binding" => Self::KubernetesBinding,
            "scale" => Self::Scale,
            "identity" => Self::Identity,
            "opaque" => Self::Opaque,
            "harmless" => Self::Harmless,
            _ => Self::Firewall(firewall::Kind::named(name)?),
        })
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Traits: u8 {
        /// The resource is what the attribute guards, so deleting it leaves nothing to reach.
        const OWN = 1;
        /// The resource takes over something that applies before it is created and after it is deleted.
        const ADOPTS = 1 << 1;
        /// Where the attribute is empty, a default applies.
        const DEFAULT = 1 << 2;
        /// It caps what other policies allow and grants nothing itself, so it has no risks.
        const LIMIT = 1 << 3;
    }
}

pub struct Row {
    types: &'static str,
    pub reader: Reader,
    /// Dotted paths, each followed by what its reader needs to know about it.
    pub attributes: Vec<&'static str>,
    /// The top-level name in each of those.
    pub names: Vec<&'static str>,
    /// The dotted paths that say what the resource is attached to.
    pub subject: Vec<&'static str>,
    pub traits: Traits,
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let [types, reader, attributes, subject, traits, _reason] = Vec::from_iter(line.split('\t'))[..]
        else {
            return None;
        };
        let words = |cell: &'static str| cell.split(' ').filter(|word| *word != "-");
        Some(Self {
            types,
            reader: Reader::named(reader)?,
            attributes: words(attributes).collect(),
            names: words(attributes).map(top_level).collect(),
            subject: words(subject).collect(),
            traits: words(traits)
                .map(|name| Traits::from_name(&name.to_uppercase()))
                .collect::<Option<_>>()?,
        })
    }

    /// The path of the first attribute, which for most readers is the only one.
    pub fn attribute(&self) -> &'static str {
        self.attributes.first().map_or("", |attribute| path_of(attribute))
    }

    /// Whether every attribute that no row reads says what the resource is attached to.
    pub fn has_open_subject(&self) -> bool {
        self.subject == ["*"]
    }

    pub fn reads(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    pub fn is_about(&self, name: &str) -> bool {
        self.reads(name) || self.subject.iter().any(|path| top_level(path) == name)
    }

    pub fn understands(&self, name: &str) -> bool {
        self.is_about(name) || self.has_open_subject() || is_descriptive(name)
    }
}

pub fn is_descriptive(name: &str) -> bool {
    DESCRIPTIVE.contains(&name)
}

/// An entry of the attributes column without what follows its path.
pub fn path_of(attribute: &str) -> &str {
    attribute.split(['~', '?', '[', '=']).next().unwrap_or_default()
}

fn top_level(attribute: &str) -> &str {
    path_of(attribute).split('.').next().unwrap_or_default()
}

#[test]
fn every_line_is_a_row() {
    for line in lines(include_str!("rows.tsv")) {
        assert!(Row::parse(line).is_some(), "{line}");
    }
}

/// The catalogue alone says what is access. A row for anything else would never be asked.
#[test]
fn the_catalogue_calls_access_all_that_a_row_reads_or_is_attached_to() {
    let catalog = crate::catalog::Catalog::default();
    let mut missing = Vec::new();
    for row in ROWS.iter().filter(|row| row.reader != Reader::Harmless) {
        for resource_type in row.types.split(' ').map(|pattern| pattern.replace('*', "any")) {
            let of_type = Vec::from_iter(catalog.rows_to_compare(&resource_type));
            let access = crate::catalog::AccessRows::of(&resource_type, &of_type);
            let paths = row.attributes.iter().chain(&row.subject).map(|it| path_of(it));
            let unknown = paths.filter(|path| access.certain_at(path).is_none());
            missing.extend(unknown.map(|path| format!("{resource_type} {path}")));
        }
    }
    assert!(missing.is_empty(), "{}", missing.join("\n"));
}
