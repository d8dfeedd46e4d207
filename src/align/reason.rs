//! Why `align` leaves a difference alone, and what would help.

use std::fmt;

use crate::catalog::Upgrade;
use crate::diff::Prohibition;
use crate::edit::AMBIGUOUS;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    // The evidence is not enough.
    Prohibited(Prohibition),
    /// `--target` does not name the resource.
    NotNamed,
    /// There is no `--previous`.
    Unproven,
    /// `--previous` lacks this very difference.
    NotInPrevious,
    Stale,

    // The plan's difference is not one to take.
    /// The resource that refers to this one and holds the value.
    SecondOwner(String),
    OrderHasMeaning,
    MayBeRules,
    KeyRepeats,
    /// An attribute such as `tags_all` differs where the argument with this name does not.
    ProviderDefault(&'static str),
    TooManyValues(usize),
    NoKnownDifference,
    OnlyType,
    HidesGrant,

    // No place in the source gives it.
    NoBlock,
    NoLiteral,
    Indistinct,
    InYaml,
    OtherType,
    /// With the provider release that needs no cure.
    Computed(Computed, Option<Upgrade>),
    /// The call of a downloaded module, its argument if that is known, and for a list the order to give it.
    RemoteModule {
        call: String,
        argument: Option<String>,
        order: Option<ItemOrder>,
    },
    RemoteLifecycle {
        call: String,
    },
    /// A root variable whose value the source does not show.
    Supplied {
        variable: String,
        order: ItemOrder,
    },
    Overridden,

    // The file must stay.
    OutsideSource,
    Downloaded,
    JsonSyntax,
    Fenced,
    /// The stack file, and the `source` that it gives the unit.
    GeneratedCopy {
        stack: String,
        template: Option<String>,
    },
    /// A `.tfvars` file sets the variable whose default this is.
    SetInFile {
        variable: String,
        file: String,
    },
    OtherUser(String, Use),

    // The edited source does not pass.
    OtherReader(String, Need),
    /// A resource or an output, with its plan if there are several.
    Disagrees(String, Need),
    /// Another reader has the same difference, and may not take it.
    RefusedForReader(String, Box<Reason>),
    LoneLayout,
    /// An instance that `lifecycle` would cover too.
    QuietInstance {
        instance: String,
        is_named: bool,
    },
    AmbiguousMove,
    BreaksSyntax,
    NotConfirmed,
    TooLarge,
    TooManyTrials,
}

/// Why no order of literals and no `sort()` gives the API's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computed {
    Joined,
    WithoutLiteral,
    TooShort,
    Untyped,
    Elsewhere,
}

/// The indices of the planned items, in the API's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ItemOrder(pub Vec<usize>);

/// What someone else does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Calls,
    UnfollowedCall,
    Links,
    Includes,
    Bytes,
}

/// What a reader needs to stay as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Order,
    Value,
    Type,
}

/// Another run of `align` that may succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// With the resource as its `--target`.
    Name,
    /// That, and with `--previous`.
    Prove,
    IgnoreChanges,
}

impl Reason {
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::NotNamed | Self::OrderHasMeaning | Self::MayBeRules => Some(Remedy::Name),
            Self::Unproven | Self::NotInPrevious => Some(Remedy::Prove),
            Self::Prohibited(Prohibition::LooksSecret | Prohibition::Sensitive)
            | Self::NoLiteral
            | Self::Computed(..)
            | Self::Disagrees(_, Need::Order) => Some(Remedy::IgnoreChanges),
            _ => None,
        }
    }

    /// Whether it is only `align` that cannot, or must not, write the API's value there.
    pub fn leaves_place_to_author(&self) -> bool {
        matches!(
            self,
            Self::Prohibited(_)
                | Self::NoLiteral
                | Self::Indistinct
                | Self::InYaml
                | Self::OtherType
                | Self::JsonSyntax
                | Self::Fenced
                | Self::BreaksSyntax
                | Self::NotConfirmed
        )
    }

    /// Whether nothing in this repository can end the difference.
    pub(super) fn leaves_only_accepting(&self) -> bool {
        matches!(
            self,
            Self::Prohibited(Prohibition::NotReturned)
                | Self::RemoteModule { .. }
                | Self::RemoteLifecycle { .. }
                | Self::Downloaded
                | Self::NoKnownDifference
        )
    }

    /// Whether the edit may well be right, and is for the author to judge.
    pub(super) fn leaves_edit_to_author(&self) -> bool {
        matches!(
            self,
            Self::Unproven
                | Self::NotInPrevious
                | Self::Prohibited(Prohibition::LooksSecret)
                | Self::OutsideSource
                | Self::OtherReader(_, Need::Type)
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Prohibited(prohibition) => prohibition.text(),
            Self::NotNamed => "align takes this only if --target names the resource",
            Self::Unproven => "a manual edit would look the same as this",
            Self::NotInPrevious => {
                "--previous does not have this very difference, so it may be a manual edit"
            }
            Self::Stale => "the source matches neither side of the plan, so the plan is stale; plan again",

            Self::SecondOwner(owner) => &format!("{owner} manages it too, so remove it from one of the two"),
            Self::OrderHasMeaning => "its order has a meaning",
            Self::MayBeRules => {
                "its items differ in their action or effect, so they may be rules that apply in order"
            }
            Self::KeyRepeats => "a key repeats in it, so its order decides which one counts",
            Self::ProviderDefault(argument) => &format!(
                "it differs where `{argument}` does not; \
                 change the provider's defaults, or tell the provider to ignore that key"
            ),
            Self::TooManyValues(most) => {
                &format!("over {most} of its values differ, too many to take one by one")
            }
            Self::NoKnownDifference => {
                "no known value differs; the cause may be a computed attribute, or a type, such as a list against a tuple"
            }
            Self::OnlyType => "only its type differs, which align does not change",
            Self::HidesGrant => {
                "it is an IAM policy, binding or attachment, or holds one, where ignoring changes would \
                 hide a grant made by hand; give it one owner instead"
            }

            Self::NoBlock => {
                "its block is not in the .tf files under --source: it is in a .tf.json file or behind a call \
                 that align cannot follow, --source is another module, or the plan is stale"
            }
            Self::NoLiteral => {
                "it is a reference or is computed, with no literal behind it that align can follow; \
                 correct it where it comes from"
            }
            Self::Indistinct => {
                "its items cannot be told apart by their values; if its file is newer than the plan, plan again"
            }
            Self::InYaml => "it is inside YAML text, which align does not edit; change it there yourself",
            Self::OtherType => {
                "the API's value has another type than the literal, which a variable's type may forbid"
            }
            Self::Computed(cause, upgrade) => {
                let advice =
                    upgrade.as_ref().map_or("look for a provider upgrade".into(), Upgrade::to_string);
                &format!("{cause}, so there is no cure in the source; {advice}")
            }
            Self::RemoteModule { call, argument, order } => {
                let argument = (argument.as_ref())
                    .map_or("the argument that feeds it".into(), |name| format!("its argument `{name}`"));
                let order = order.as_ref().map(|order| format!(" {order}")).unwrap_or_default();
                &format!("{call} is not a local module; change {argument}{order}")
            }
            Self::RemoteLifecycle { call } => {
                &format!("{call} is not a local module, and `lifecycle` cannot be set from outside")
            }
            Self::Supplied { variable, order } => &format!(
                "{variable} is set by -var, -var-file or the environment, or else the plan is stale; \
                 change it where it is set, {order}"
            ),
            Self::Overridden => "an override file changes its block",

            Self::OutsideSource => "it is written outside --source, so change it there yourself",
            Self::Downloaded => "it is written in a downloaded module, so change it at that module's source",
            Self::JsonSyntax => "it is written in JSON syntax, so change it there yourself",
            Self::Fenced => "`# tfnorm: off` or `skip-file` protects it",
            Self::GeneratedCopy { stack, template } => {
                let source = template.as_ref().map(|source| format!(", {source}")).unwrap_or_default();
                &format!(
                    "it is in a copy that Terragrunt overwrites; change the template that {stack} names{source}"
                )
            }
            Self::SetInFile { variable, file } => {
                &format!("it is the default of var.{variable}, which {file} sets; change it there yourself")
            }
            Self::OtherUser(user, how) => &format!("{user} {how}"),

            Self::OtherReader(reader, need) => {
                &format!("{reader} also reads it, and may depend on its {need}")
            }
            Self::Disagrees(reader, Need::Order) => &format!(
                "its readers or the plans disagree: {reader} needs another order. \
                 If the API's order is random, look for a provider upgrade"
            ),
            Self::Disagrees(reader, need) => {
                &format!("its readers or the plans disagree: {reader} needs another {need}")
            }
            Self::RefusedForReader(reader, reason) => &format!("{reader} also reads it, and there {reason}"),
            Self::LoneLayout => "its instances or the plans disagree: not all need this layout",
            Self::QuietInstance { instance, is_named } => {
                let advice = if *is_named { "" } else { "; to ignore it there too, add that as a --target" };
                &format!("its instances or the plans disagree: {instance} does not differ there{advice}")
            }
            Self::AmbiguousMove => AMBIGUOUS,
            Self::BreaksSyntax => "the edit would lose a comment or break the syntax",
            Self::NotConfirmed => "the edited source would not give the API's value",
            Self::TooLarge => "the configuration is too large or too deep to find every reader",
            Self::TooManyTrials => {
                "too many other edits were refused to try this one; narrow the run with --target"
            }
        };
        f.write_str(text)
    }
}

impl fmt::Display for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Joined => "the list is joined from parts, and no order of their items gives the API's",
            Self::WithoutLiteral => "the list is computed, with no literal behind it that align can follow",
            Self::TooShort => "the list is computed, and too short to show that the API sorts it",
            Self::Untyped => "the list is computed, and sort() could change its type",
            Self::Elsewhere => {
                "the list is computed outside the resource, where sort() would reach other readers"
            }
        })
    }
}

impl fmt::Display for ItemOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let positions: Vec<_> = self.0.iter().map(|index| (index + 1).to_string()).collect();
        write!(f, "so that the planned items stand in the order {}", positions.join(", "))
    }
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Calls => "may also call its module, and no plan here shows what that needs",
            Self::UnfollowedCall => "may share its module and need it as it is",
            Self::Links => "is the same file, and no plan here shows what that folder needs",
            Self::Includes => "may also read its file, and no plan here shows what that needs",
            Self::Bytes => "may also use the bytes of its file",
        })
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Order => "order",
            Self::Value => "value",
            Self::Type => "type or length",
        })
    }
}
