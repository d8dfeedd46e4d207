//! Why a reader stands in the way of a rewrite, and what the user can do about it.

use std::fmt;
use std::path::Path;

use crate::catalog::Version;
use crate::lang::{Function, Symbol};
use crate::workspace::file_name_of;

/// Something whose result may depend on anything about a value.
#[derive(Clone)]
pub enum Consumer {
    Function(String),
    /// `distinct` or `toset`, in which two items could become equal.
    Deduplication(String),
    /// `toset`, which sorts strings by their text.
    TextOrder(String),
    /// An attribute of a block that is neither a resource nor a module.
    Attribute {
        block: String,
        name: String,
    },
    Count,
    ForEach,
    ForClause,
    ForIndex,
    ForGroup,
    Index,
    Splat,
    MapKey,
    Template,
    Expression,
    MixedConditional,
    SetType,
    TupleType,
    TooDeep,
}

impl fmt::Display for Consumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Function(name) => return write!(f, "`{name}()`"),
            Self::Deduplication(name) => return write!(f, "`{name}()`, which could then drop an item"),
            Self::TextOrder(name) => return write!(f, "`{name}()`, which could then move an item"),
            Self::Attribute { block, name } => return write!(f, "`{name}` of a `{block}` block"),
            Self::Count => "`count`",
            Self::ForEach => "`for_each`",
            Self::ForClause => "a `for` expression, as its collection, key or filter",
            Self::ForIndex => "a `for` expression that uses the index",
            Self::ForGroup => "a `for` expression that groups its results",
            Self::Index => "an index",
            Self::Splat => "a splat",
            Self::MapKey => "a map key",
            Self::Template => "a string template",
            Self::Expression => "an expression that may depend on it",
            Self::MixedConditional => "a conditional that pairs items by position",
            Self::SetType => "a variable whose type is a set, which could then drop or move an item",
            Self::TupleType => "a variable whose type depends on order",
            Self::TooDeep => "a structure too deep to follow",
        })
    }
}

/// A place where a value leaves its module for readers that may be anywhere.
#[derive(Clone, Copy)]
pub enum Border {
    ModuleArgument,
    TerragruntInput,
    Output,
    Default,
    VariableValue,
}

impl fmt::Display for Border {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ModuleArgument => "a module argument",
            Self::TerragruntInput => "a Terragrunt input",
            Self::Output => "an output",
            Self::Default => "a variable's default",
            Self::VariableValue => "a variable's value",
        })
    }
}

/// A file, as a message names it.
#[derive(Clone)]
pub struct FileName(String);

impl FileName {
    pub fn of(path: &Path) -> Self {
        Self(file_name_of(path).display().to_string())
    }

    /// For a file that may be anywhere in the repository at `root`.
    pub fn below(root: &Path, path: &Path) -> Self {
        Self(path.strip_prefix(root).unwrap_or(path).display().to_string())
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The release of a provider that a module is held to.
#[derive(Clone)]
pub struct Pin {
    pub provider: String,
    pub version: Version,
}

/// Each `String` is the name of an argument, unless it says otherwise.
#[derive(Clone)]
pub enum Reason {
    // What an argument does with it.
    UnknownArgument(String),
    UnknownPlace(String),
    KeepsSpelling(String),
    PlansUpdate(String, Option<Pin>),
    PlansReplacement(String, Option<Pin>),
    UnreadablePin { provider: String },
    RepeatedEntity { acl: String, entity: String },
    MappedAcl(String),
    MergedByDocument(Symbol<'static>),
    MergedByModule,
    RenderedTwice,

    // What an expression does with it.
    Counted(FileName),
    Consumed(Consumer, FileName),
    ConsumedInPolicyFile(Consumer),
    ReadBack(Consumer, FileName),

    // Readers that cannot be seen or followed.
    Exposed(Border),
    Unseen(Border),
    ReadBackInto(Border),
    UnknownReader,
    MayRead(FileName, Symbol<'static>),
    UnfollowedRead(FileName),
    ReadsLocalsWhole(FileName),
    Overridden(Symbol<'static>),
    OverriddenType(Symbol<'static>),
    Cycle(Symbol<'static>),
    TooManyReaders,
    ProtectedReader(Symbol<'static>),

    // What is done with its file.
    BytesUsed(FileName),
    MayBeCovered(FileName),
    OnlyCovered(FileName),
    Mentioned(FileName),
    ReadBothWays,
    ProtectedCall,
    DeclaredFile,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = |pin: &Option<Pin>| {
            pin.as_ref()
                .map(|Pin { provider, version }| format!(" with {provider} {version}"))
                .unwrap_or_default()
        };
        match self {
            Self::UnknownArgument(argument) => write!(f, "{argument} is not known to ignore such a change"),
            Self::UnknownPlace(argument) => write!(f, "its place in {argument} cannot be told"),
            Self::KeepsSpelling(argument) => write!(f, "{argument} keeps what it is sent"),
            Self::PlansUpdate(argument, pin) => write!(f, "{argument} would plan an update{}", with(pin)),
            Self::PlansReplacement(argument, pin) => {
                write!(f, "{argument} would plan a replacement{}", with(pin))
            }
            Self::UnreadablePin { provider } => {
                write!(f, "a file that may pin the {provider} provider cannot be read")
            }
            Self::RepeatedEntity { acl, entity } => write!(f, "{acl} names `{entity}` twice"),
            Self::MappedAcl(acl) => write!(f, "a `for` expression could make {acl} name an entity twice"),
            Self::MergedByDocument(document) => {
                write!(f, "{document} merges it, where its spelling can change access")
            }
            Self::MergedByModule => write!(f, "the module merges it, where its spelling can change access"),
            Self::RenderedTwice => write!(f, "`template_file` renders it a second time"),
            Self::Counted(file) => write!(f, "its size or its items are tested in {file}"),
            Self::Consumed(consumer, file) => write!(f, "it goes into {consumer} in {file}"),
            Self::ConsumedInPolicyFile(consumer) => write!(f, "it goes into {consumer}"),
            Self::ReadBack(consumer, file) => {
                write!(f, "it is read back from its resource by {consumer} in {file}")
            }
            Self::Exposed(border) => write!(f, "it is in {border}, whose reader cannot be seen"),
            Self::Unseen(border) => write!(f, "it is {border}, whose reader cannot be seen"),
            Self::ReadBackInto(border) => write!(f, "it is read back from its resource into {border}"),
            Self::UnknownReader => write!(f, "its reader is not known"),
            Self::MayRead(file, symbol) => write!(f, "{file} may read {symbol}"),
            Self::UnfollowedRead(file) => write!(f, "{file} may read it in a way that is not followed"),
            Self::ReadsLocalsWhole(file) => write!(f, "{file} reads `local` as a whole"),
            Self::Overridden(symbol) => write!(f, "an override file changes {symbol}"),
            Self::OverriddenType(symbol) => write!(f, "an override file changes the type of {symbol}"),
            Self::Cycle(symbol) => write!(f, "{symbol} refers to itself"),
            Self::TooManyReaders => write!(f, "it has too many readers to follow"),
            Self::ProtectedReader(symbol) => write!(f, "a `# tfnorm:` comment protects a reader of {symbol}"),
            Self::BytesUsed(file) => write!(f, "{file} may use its bytes"),
            Self::MayBeCovered(file) => write!(f, "a computed path in {file} may cover it"),
            Self::OnlyCovered(file) => write!(f, "only a computed path in {file} may cover it"),
            Self::Mentioned(file) => write!(f, "{file} mentions its name"),
            Self::ReadBothWays => write!(f, "both file() and templatefile() read it"),
            Self::ProtectedCall => write!(f, "a `# tfnorm:` comment protects the call that reads the file"),
            Self::DeclaredFile => write!(f, "its reader would plan an update"),
        }
    }
}

impl Reason {
    pub fn advice(&self) -> Advice {
        match self {
            Self::UnknownArgument(_) => Advice::ArgumentRow,
            Self::Unseen(_) => Advice::ModuleRow,
            Self::MayBeCovered(_) | Self::OnlyCovered(_) | Self::Mentioned(_) => Advice::DeclareFile,
            Self::Consumed(Consumer::Function(name), _) if Function::named(name) == Function::Hash => {
                Advice::HashAttribute
            }
            Self::ProtectedReader(_) => Advice::Unprotect,
            _ => Advice::SortByHand,
        }
    }
}

/// What the user can do about something that prevents a rewrite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    SortByHand,
    ArgumentRow,
    ModuleRow,
    DeclareFile,
    HashAttribute,
    Unprotect,
    FormatTemplate,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SortByHand => "if the order means nothing, sort it by hand and check the plan",
            Self::ArgumentRow => "if the order plans nothing there, add a `[[list]]` or `[[policy]]` row",
            Self::ModuleRow => {
                "if the module ignores the order, add a `[[list]]` or `[[policy]]` row with its `module`"
            }
            Self::DeclareFile => "if nothing needs the file's bytes, name it in `policy-files`",
            Self::HashAttribute => "hash the resource's attribute instead, such as `aws_iam_policy.x.policy`",
            Self::Unprotect => "remove the comment to have it sorted",
            Self::FormatTemplate => "change what it is generated from",
        })
    }
}
