//! The functions that some analysis knows.
//!
//! Every analysis matches on `Function` without a wildcard, so the compiler asks each what a new function does.

use crate::syntax::{Kind, Node};

macro_rules! functions {
    ($($(#[$doc:meta])* $function:ident $($name:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $($(#[$doc])* $function,)*
            /// Any other: its result may depend on everything about its arguments.
            Other,
        }

        impl Function {
            pub fn named(name: &str) -> Self {
                match name {
                    $($($name)|+ => Self::$function,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

functions! {
    Can "can",
    Coalesce "coalesce",
    CoalesceList "coalescelist",
    Compact "compact",
    Concat "concat",
    Contains "contains",
    Distinct "distinct",
    Element "element",
    Flatten "flatten",
    /// A digest of a string.
    Hash "md5" | "sha1" | "sha256" | "sha512" | "base64sha256" | "base64sha512",
    Join "join",
    JsonDecode "jsondecode",
    JsonEncode "jsonencode",
    Keys "keys",
    Length "length",
    Lookup "lookup",
    /// Returns its argument with another sensitivity mark.
    Mark "sensitive" | "nonsensitive",
    Merge "merge",
    One "one",
    SetUnion "setunion",
    Sort "sort",
    ToList "tolist",
    ToMap "tomap",
    ToSet "toset",
    ToString "tostring",
    /// Removes white space from the ends of a string.
    Trim "trimspace" | "chomp",
    Try "try",
    Values "values",
}

impl Function {
    /// The function that `node` calls, if it is a call.
    pub fn of(node: Node<'_>) -> Option<Self> {
        (node.kind() == Kind::Call).then(|| Self::named(node.name()))
    }
}
