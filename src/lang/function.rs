//! The functions that some analysis knows.
//!
//! Every analysis matches on `Function` without a wildcard, so the compiler asks each what a new function does.

use std::path::Path;

use crate::syntax::{Kind, Node};

/// What a function does with the strings that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    /// It hands them on as they are, or chooses among them: `try(a, b)`.
    Selects,
    /// It hands them on in a collection of another order: `toset(a)`.
    Rearranges,
    /// It puts them end to end, which for one string changes nothing: `join("", a)`.
    Joins,
    Computes,
    /// Its result is new in every plan: `uuid()`.
    Varies,
}

/// A function that opens the path in its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFunction {
    Read,
    Render,
    List,
    /// A hash or an encoding of the file's bytes.
    Digest,
}

/// A function that returns a path. All but the first three are Terragrunt's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathFunction {
    Absolute,
    LastPart,
    Parent,
    Unit,
    OriginalUnit,
    IncludedFolder,
    RepositoryRoot,
    FromIncludedToUnit,
    FromUnitToIncluded,
    FromRootToUnit,
    FromUnitToRoot,
    FindAbove,
}

impl PathFunction {
    /// What `basename` or `dirname` gives for a path.
    pub fn part_of(self, path: &str) -> Option<String> {
        let part = match self {
            Self::LastPart => Path::new(path).file_name()?,
            Self::Parent => Path::new(path).parent()?.as_os_str(),
            _ => return None,
        };
        Some(if part.is_empty() { ".".into() } else { part.to_string_lossy().replace('\\', "/") })
    }
}

macro_rules! functions {
    ($($(#[$doc:meta])* $function:ident $($name:literal)|+ $handling:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $($(#[$doc])* $function,)*
            File(FileFunction),
            Path(PathFunction),
            /// Any other: its result may depend on everything about its arguments.
            Other,
        }

        impl Function {
            pub fn named(name: &str) -> Self {
                match name {
                    $($($name)|+ => Self::$function,)*
                    _ => Self::on_paths(name),
                }
            }

            pub fn handling(self) -> Handling {
                match self {
                    $(Self::$function => Handling::$handling,)*
                    Self::File(_) | Self::Path(_) | Self::Other => Handling::Computes,
                }
            }
        }
    };
}

functions! {
    /// One value for a whole list, whatever its order.
    Aggregate "alltrue" | "anytrue" | "sum" Computes,
    Can "can" Computes,
    Coalesce "coalesce" Selects,
    CoalesceList "coalescelist" Selects,
    Compact "compact" Selects,
    Concat "concat" Selects,
    Contains "contains" Computes,
    Distinct "distinct" Rearranges,
    Element "element" Selects,
    Flatten "flatten" Selects,
    Format "format" Computes,
    FormatList "formatlist" Computes,
    /// A digest of a string.
    Hash "md5" | "sha1" | "sha256" | "sha512" | "base64sha256" | "base64sha512" Computes,
    Impure "timestamp" | "uuid" | "bcrypt" Varies,
    Join "join" Joins,
    JsonDecode "jsondecode" Computes,
    JsonEncode "jsonencode" Computes,
    Keys "keys" Computes,
    Length "length" Selects,
    Lookup "lookup" Selects,
    /// Returns its argument with another sensitivity mark.
    Mark "sensitive" | "nonsensitive" Selects,
    Merge "merge" Rearranges,
    One "one" Selects,
    ReadTerragruntConfig "read_terragrunt_config" Computes,
    /// Changes the characters of one string.
    Respell "lower" | "upper" | "replace" | "trimprefix" | "trimsuffix" Computes,
    SetUnion "setunion" Rearranges,
    Sort "sort" Rearranges,
    /// Makes a `list(string)` out of one string.
    Split "split" | "cidrsubnets" Computes,
    ToList "tolist" Selects,
    ToMap "tomap" Computes,
    ToSet "toset" Rearranges,
    ToString "tostring" Selects,
    /// Removes white space from the ends of a string.
    Trim "trimspace" | "chomp" Computes,
    Try "try" Selects,
    Values "values" Rearranges,
    YamlEncode "yamlencode" Computes,
}

impl Function {
    /// The function that `node` calls, if it is a call.
    pub fn of(node: Node<'_>) -> Option<Self> {
        if node.kind() == Kind::Call { Some(Self::named(node.name())) } else { None }
    }

    fn on_paths(name: &str) -> Self {
        match name {
            "file" => Self::File(FileFunction::Read),
            "templatefile" => Self::File(FileFunction::Render),
            "fileset" => Self::File(FileFunction::List),
            "filemd5" | "filesha1" | "filesha256" | "filesha512" | "filebase64" | "filebase64sha256"
            | "filebase64sha512" => Self::File(FileFunction::Digest),
            // With the prefix `core::`, a call is followed no further than to keep its file as it is.
            _ if name
                .strip_prefix("core::")
                .is_some_and(|it| matches!(Self::on_paths(it), Self::File(_))) =>
            {
                Self::File(if name.ends_with("fileset") { FileFunction::List } else { FileFunction::Digest })
            }
            "abspath" => Self::Path(PathFunction::Absolute),
            "basename" => Self::Path(PathFunction::LastPart),
            "dirname" => Self::Path(PathFunction::Parent),
            "get_terragrunt_dir" => Self::Path(PathFunction::Unit),
            "get_original_terragrunt_dir" => Self::Path(PathFunction::OriginalUnit),
            "get_parent_terragrunt_dir" => Self::Path(PathFunction::IncludedFolder),
            "get_repo_root" => Self::Path(PathFunction::RepositoryRoot),
            "get_path_from_repo_root" => Self::Path(PathFunction::FromRootToUnit),
            "get_path_to_repo_root" => Self::Path(PathFunction::FromUnitToRoot),
            "path_relative_from_include" => Self::Path(PathFunction::FromUnitToIncluded),
            "path_relative_to_include" => Self::Path(PathFunction::FromIncludedToUnit),
            "find_in_parent_folders" => Self::Path(PathFunction::FindAbove),
            _ => Self::Other,
        }
    }
}
