//! What is known about one input of a module that is not in the repository.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::version::Releases;
use super::{BUILT_IN, Holds, ModuleSource, Row, data_lines};

const DOCUMENT: &str = "data.aws_iam_policy_document";

/// What `statements` in `modules.tsv` stands for: the keys of one statement that `aws_iam_policy_document` takes.
const STATEMENT_SETS: &[&str] = &[
    "*.actions",
    "*.not_actions",
    "*.resources",
    "*.not_resources",
    "*.principals.*.identifiers",
    "*.not_principals.*.identifiers",
];
const STATEMENT_VALUES: &[&str] = &["*.condition.*.values", "*.conditions.*.values"];

/// The lines of `modules.tsv` for one module, which become rows when a run first meets that module.
#[derive(Default)]
struct Lines(Vec<&'static str>, OnceLock<Vec<ModuleInput>>);

/// By module address.
static BY_MODULE: LazyLock<HashMap<String, Lines>> = LazyLock::new(|| {
    let mut by_module = HashMap::<_, Lines>::default();
    for line in built_in_lines() {
        if let Some(module) = line.split('\t').next().and_then(|source| ModuleSource::parse(source, None)) {
            by_module.entry(module.address).or_default().0.push(line);
        }
    }
    by_module
});

fn built_in_lines() -> impl Iterator<Item = &'static str> {
    data_lines(include_str!("modules.tsv"))
}

pub(super) fn built_in_inputs(source: &ModuleSource) -> &'static [ModuleInput] {
    let Some(Lines(lines, rows)) = BY_MODULE.get(&source.address) else { return &[] };
    rows.get_or_init(|| lines.iter().copied().filter_map(ModuleInput::parse).flatten().collect())
}

/// One step from a module's input towards a value inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputStep<'k> {
    Item,
    Key(&'k str),
    /// A key that is computed.
    AnyKey,
}

/// One reader, inside a module, of a value in one of its inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleInput {
    /// The module, and the releases that the row holds for.
    pub(super) module: ModuleSource,
    /// The input's name, then keys, joined by dots. `*` stands for any item or key.
    pub path: String,
    /// `DocumentSet`, `Sorted` and `Policy` go to `row` as they are. `DocumentValues` and `MergedDocument` go into
    /// an `aws_iam_policy_document`, whose JSON goes to `row`.
    pub holds: Holds,
    /// The resource argument in which the value ends.
    pub row: Row,
    /// The module's outputs that read that argument back.
    pub outputs: Vec<&'static str>,
}

impl ModuleInput {
    /// A `[[list]]` or `[[policy]]` row with a `module`.
    pub fn from_user(module: ModuleSource, path: String, holds: Holds) -> Self {
        let row = Row::from_user("module".into(), path.clone(), holds);
        Self { module, path, holds, row, outputs: Vec::new() }
    }

    /// The name of the input variable.
    pub fn name(&self) -> &str {
        self.path.split('.').next().unwrap_or_default()
    }

    /// If the row's path leads along `steps`, which start inside the input, the number of steps that it takes.
    /// As in a resource argument's path, the items of a list need no mention: `statements.actions` finds
    /// `statements = [{ actions = [] }]`.
    pub fn steps_taken<'k>(&self, steps: impl IntoIterator<Item = InputStep<'k>>) -> Option<usize> {
        let (mut steps, mut taken) = (steps.into_iter().zip(1..), 0);
        for segment in self.path.split('.').skip(1) {
            let (step, count) = steps.find(|(step, _)| segment == "*" || *step != InputStep::Item)?;
            if segment != "*" && step != InputStep::Key(segment) {
                return None;
            }
            taken = count;
        }
        Some(taken)
    }

    /// Reads one line of `modules.tsv`, which may stand for several paths and readers.
    fn parse(line: &'static str) -> Option<Vec<Self>> {
        let cells: Vec<_> = line.split('\t').filter(|cell| !cell.is_empty()).collect();
        let [module, versions, path, holds, ends_in, outputs, _evidence] = cells[..] else { return None };
        let module = ModuleSource::parse(module, Some(versions))?;
        let words = |cell: &'static str| cell.split(' ').filter(|word| *word != "-");
        let built_in = |resource_type, attribute| {
            BUILT_IN.rows_of(resource_type).find(|row| row.attribute == attribute).cloned()
        };
        let policies = words(ends_in).map(|argument| {
            let (resource_type, attribute) = argument.split_once('.')?;
            built_in(resource_type, attribute).filter(|row| row.holds == Holds::Policy)
        });
        let policies: Vec<_> = policies.collect::<Option<_>>()?;
        let below =
            |keys: &'static [&str], holds| keys.iter().map(move |keys| (format!("{path}.{keys}"), holds));
        let paths: Vec<_> = match holds {
            "statements" => below(STATEMENT_SETS, Holds::DocumentSet)
                .chain(below(STATEMENT_VALUES, Holds::DocumentValues))
                .collect(),
            _ => vec![(path.into(), Holds::named(holds)?)],
        };
        let mut inputs = Vec::new();
        for (path, holds) in paths {
            let input =
                |row, outputs| Self { module: module.clone(), path: path.clone(), holds, row, outputs };
            if holds == Holds::DocumentSet {
                inputs.push(input(built_in(DOCUMENT, "statement.actions")?, Vec::new()));
            } else {
                inputs.extend(policies.iter().map(|row| input(row.clone(), words(outputs).collect())));
            }
        }
        (!inputs.is_empty()).then_some(inputs)
    }

    pub(super) fn releases(&self) -> &Releases {
        &self.module.releases
    }
}

#[cfg(test)]
mod tests {
    use super::InputStep::{AnyKey, Item, Key};
    use super::*;
    use crate::catalog::{Catalog, Rewrite, Version};

    const KMS: &str = "terraform-aws-modules/kms/aws";
    const S3: &str = "terraform-aws-modules/s3-bucket/aws";

    /// What the rows take the value at these steps for, and where it ends.
    fn readers(
        catalog: &Catalog,
        (source, version): (&str, Option<&str>),
        name: &str,
        steps: &[InputStep<'_>],
    ) -> Vec<(Holds, String)> {
        let inputs = catalog.module_inputs(&ModuleSource::parse(source, version).unwrap(), name);
        let matching = inputs.iter().filter(|input| input.steps_taken(steps.to_vec()) == Some(steps.len()));
        matching.map(|input| (input.holds, input.row.resource_type.to_string())).collect()
    }

    #[test]
    fn every_line_is_a_row_that_ends_where_a_rewrite_plans_nothing() {
        for line in built_in_lines() {
            for input in ModuleInput::parse(line).unwrap_or_else(|| panic!("malformed row: {line}")) {
                assert_eq!(input.row.rewrite, Rewrite::None, "{line}");
                let next_major = Releases::parse("1000").unwrap();
                assert!(!input.releases().overlaps(&next_major), "no upper bound: {line}");
            }
        }
    }

    #[test]
    fn a_statement_has_sets_and_condition_values_and_nothing_else() {
        let found = |steps| readers(&Catalog::default(), (KMS, Some("3.1.1")), "key_statements", steps);
        assert_eq!(found(&[Item, Key("actions")]), [(Holds::DocumentSet, DOCUMENT.to_owned())]);
        assert_eq!(found(&[AnyKey, Key("principals"), Item, Key("identifiers")]).len(), 1);
        let values = found(&[Item, Key("conditions"), Item, Key("values")]);
        assert!(values.contains(&(Holds::DocumentValues, "aws_kms_key".into())));
        for steps in [&[][..], &[Item], &[Item, AnyKey], &[Item, Key("principals")], &[Key("actions")]] {
            assert_eq!(found(steps), [], "{steps:?}");
        }
    }

    #[test]
    fn a_row_needs_a_release_that_was_checked() {
        let applies =
            |catalog, call| !readers(&catalog, call, "key_statements", &[Item, Key("actions")]).is_empty();
        for version in [None, Some("~> 4.0"), Some(">= 1"), Some("4.9.0")] {
            assert!(applies(Catalog::default(), (KMS, version)), "{version:?}");
        }
        for version in ["1.1.0", "5.0.0", ">= 5", "~> 0.1"] {
            assert!(!applies(Catalog::default(), (KMS, Some(version))), "{version}");
        }
    }

    #[test]
    fn every_release_that_a_call_allows_adds_its_reader() {
        let found = |call| {
            Vec::from_iter(readers(&Catalog::default(), call, "policy", &[]).into_iter().map(|it| it.0))
        };
        assert_eq!(found((S3, Some("~> 4.0"))), [Holds::MergedDocument]);
        assert_eq!(found((S3, Some("1.17.0"))), [Holds::Policy]);
        assert_eq!(found((S3, Some("~> 1.17"))), [Holds::Policy, Holds::MergedDocument]);
        let commit = "github.com/terraform-aws-modules/terraform-aws-s3-bucket?ref=1234567";
        assert_eq!(found((commit, None)), [Holds::Policy, Holds::Policy, Holds::MergedDocument]);
    }

    #[test]
    fn a_policy_keeps_the_bounds_and_outputs_of_its_argument() {
        let source = ModuleSource::parse("terraform-aws-modules/iam/aws//modules/iam-policy", None).unwrap();
        let catalog = Catalog::default();
        let [input] = catalog.module_inputs(&source, "policy")[..] else { panic!("not one row") };
        assert_eq!(input.row.rewrite_on(Version::parse("3.50")), Rewrite::Update);
        assert_eq!(input.outputs, ["policy"]);
    }

    #[test]
    fn a_user_row_must_cover_every_release_that_the_call_allows() {
        let module = ModuleSource::parse("example/thing/aws", Some(">= 2, < 3, != 2.5.0")).unwrap();
        let row = ModuleInput::from_user(module, "statements.actions".into(), Holds::Sorted);
        let catalog = Catalog::default().with_user_inputs(vec![row]);
        let applies = |version, steps: &[_]| {
            !readers(&catalog, ("example/thing/aws", version), "statements", steps).is_empty()
        };
        let in_list = [Item, Key("actions")];
        assert!(applies(Some("2.1.0"), &in_list) && applies(Some("~> 2.6"), &[Key("actions")]));
        assert!(!applies(Some("2.1.0"), &[Key("read"), Key("actions")]));
        for version in [None, Some(">= 2.6"), Some("1.9.0"), Some("~> 2.1")] {
            assert!(!applies(version, &in_list), "{version:?}");
        }
    }
}
