//! One item of a list in a rule: a pattern, a range or a name.

use std::net::IpAddr;

use super::glob::Glob;
use crate::budget::Budget;

/// Whether some values lie in a set. Only `Yes` and `No` are proved; the rest choose between wider and unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// Two names are taken to mean two things, though they may overlap.
    Unlikely,
    Maybe,
    Likely,
    Yes,
}

impl Fit {
    pub fn opposite(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unlikely => Self::Likely,
            Self::Maybe => Self::Maybe,
            Self::Likely => Self::Unlikely,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    Number,
    Ipv4,
    Ipv6,
}

/// A range of numbers or addresses, with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub axis: Axis,
    pub low: u128,
    pub high: u128,
}

impl Span {
    pub fn numbers(low: u128, high: u128) -> Option<Self> {
        (low <= high).then_some(Self { axis: Axis::Number, low, high })
    }

    pub fn whole(axis: Axis) -> Self {
        Self { axis, low: 0, high: if axis == Axis::Ipv4 { u32::MAX.into() } else { u128::MAX } }
    }

    /// Reads `10.0.0.0/8`, `10.0.0.1`, `10.0.0.1-10.0.0.9`, and the same in IPv6.
    pub fn addresses(text: &str) -> Option<Self> {
        if let Some((first, last)) = text.split_once('-') {
            let [first, last] = [Self::address(first)?, Self::address(last)?];
            return (first.axis == last.axis && first.low <= last.low)
                .then_some(Self { high: last.high, ..first });
        }
        let Some((address, length)) = text.split_once('/') else { return Self::address(text) };
        let Self { axis, low, .. } = Self::address(address)?;
        let all = Self::whole(axis).high;
        let length = length.parse().ok().filter(|length| *length <= all.count_ones())?;
        let hosts = all.checked_shr(length).unwrap_or(0);
        Some(Self { axis, low: low & !hosts, high: low | hosts })
    }

    fn address(text: &str) -> Option<Self> {
        let (axis, point) = match text.parse().ok()? {
            IpAddr::V4(address) => (Axis::Ipv4, address.to_bits().into()),
            IpAddr::V6(address) => (Axis::Ipv6, address.to_bits()),
        };
        Some(Self { axis, low: point, high: point })
    }

    pub(super) fn contains(&self, inner: &Self) -> bool {
        self.axis == inner.axis && self.low <= inner.low && inner.high <= self.high
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Member {
    Everything,
    Glob(Glob),
    Span(Span),
    /// A principal, a role or a security group. What it stands for is not known, so two may overlap.
    Name(String),
    /// Text that decides in a way that is not modelled, such as the expression of a Google condition.
    Formula(String),
    /// Known after apply. It equals no other hole.
    Hole,
}

impl From<Glob> for Member {
    fn from(glob: Glob) -> Self {
        if glob.is_everything() { Self::Everything } else { Self::Glob(glob) }
    }
}

impl Member {
    /// The text that all its values start with.
    pub fn head(&self) -> &str {
        match self {
            Self::Glob(glob) => glob.head(),
            Self::Name(name) => name,
            _ => "",
        }
    }

    /// Whether it is all addresses of one family, or half of them, as in `0.0.0.0/1`.
    pub fn is_whole_internet(&self) -> bool {
        match self {
            Self::Span(span) => span.high - span.low >= Span::whole(span.axis).high / 2,
            _ => *self == Self::Everything,
        }
    }

    pub(super) fn is_named(&self) -> bool {
        matches!(self, Self::Name(_) | Self::Formula(_))
    }

    pub(super) fn contains(&self, inner: &Self) -> bool {
        match (self, inner) {
            (Self::Everything, _) => true,
            (Self::Hole, _) => false,
            (Self::Glob(outer), Self::Glob(inner)) => outer.contains(inner),
            (Self::Glob(outer), Self::Name(name)) => outer.matches(name),
            (Self::Span(outer), Self::Span(inner)) => outer.contains(inner),
            _ => self == inner,
        }
    }

    /// Whether the values of `inner`, taken as one, lie in this. A span must be a single point.
    pub(super) fn fit(&self, inner: &Self, budget: &Budget) -> Fit {
        let if_overlapping = |outer: &Glob, inner: &Glob, otherwise| {
            if outer.may_overlap(inner, budget) { Fit::Maybe } else { otherwise }
        };
        match (self, inner) {
            _ if self.contains(inner) => Fit::Yes,
            (Self::Hole, _) | (_, Self::Hole) => Fit::Maybe,
            (Self::Span(_), Self::Span(_)) => Fit::No,
            // `home/${aws:username}/docs` does not hold `home/${aws:username}/*`.
            (Self::Glob(outer), Self::Glob(inner))
                if outer.has_variable() && outer.variables().eq(inner.variables()) =>
            {
                Fit::Unlikely
            }
            (Self::Glob(outer), Self::Glob(inner)) => if_overlapping(outer, inner, Fit::No),
            (Self::Glob(outer), Self::Name(name)) => {
                if_overlapping(outer, &Glob::literal(name), Fit::Unlikely)
            }
            (Self::Name(_), _) | (Self::Formula(_), Self::Glob(_) | Self::Span(_)) => Fit::Unlikely,
            _ => Fit::Maybe,
        }
    }
}

#[test]
fn addresses_are_read_in_three_forms() {
    let ends = |text| Span::addresses(text).map(|span| (span.axis, span.low, span.high));
    assert_eq!(ends("0.0.1.7/24"), Some((Axis::Ipv4, 256, 511)));
    assert_eq!(ends("0.0.0.7-0.0.0.9"), Some((Axis::Ipv4, 7, 9)));
    assert_eq!(ends("::1/128"), Some((Axis::Ipv6, 1, 1)));
    assert_eq!(ends("::/0"), Some((Axis::Ipv6, 0, u128::MAX)));
    for text in ["10.0.0.0/33", "10.0.0/8", "0.0.0.9-0.0.0.7", "0.0.0.1-::2", "sg-1", ""] {
        assert_eq!(ends(text), None, "{text}");
    }
}
