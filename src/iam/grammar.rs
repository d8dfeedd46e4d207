//! The IAM grammar, as the places that a walk from the document's root can reach.

/// Which statement element a string, or a list of strings, belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// `Action` or `NotAction`.
    Action,
    /// `Resource` or `NotResource`.
    Resource,
    /// One principal type under `Principal` or `NotPrincipal`.
    Principal,
    /// One condition key.
    Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Document,
    /// The value of `Statement`: a list of statements, or a lone one.
    Statements,
    /// An item of the statement list.
    Statement,
    /// The value of `Principal` or `NotPrincipal`: a map by principal type, or `"*"`.
    Principals,
    /// The value of `Condition`: a map by operator.
    Conditions,
    /// The value of one condition operator: a map by condition key.
    Operator,
    /// One value, or a list of alternatives whose order means nothing.
    Values(Element),
    /// An item of such a list.
    Value(Element),
}

impl Position {
    /// The position under `key`, or `None` where the grammar gives the key no structure.
    pub fn under_key(self, key: &str) -> Option<Self> {
        match (self, key) {
            (Self::Document, "Statement") => Some(Self::Statements),
            (Self::Statements | Self::Statement, _) => match key {
                "Action" | "NotAction" => Some(Self::Values(Element::Action)),
                "Resource" | "NotResource" => Some(Self::Values(Element::Resource)),
                "Principal" | "NotPrincipal" => Some(Self::Principals),
                "Condition" => Some(Self::Conditions),
                _ => None,
            },
            _ => self.under_any_key(),
        }
    }

    /// The position under a key whose name is not known.
    pub fn under_any_key(self) -> Option<Self> {
        match self {
            Self::Principals => Some(Self::Values(Element::Principal)),
            Self::Conditions => Some(Self::Operator),
            Self::Operator => Some(Self::Values(Element::Condition)),
            _ => None,
        }
    }

    /// The position of this list's items.
    pub fn item(self) -> Option<Self> {
        match self {
            Self::Statements => Some(Self::Statement),
            Self::Values(element) => Some(Self::Value(element)),
            _ => None,
        }
    }
}
