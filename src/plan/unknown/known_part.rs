//! Compares the known part of a deferred policy document with the current policy.

use foldhash::HashMap;

use crate::plan::pairing::each_has_its_own;
use crate::plan::report::{Attribute, Verdict};
use crate::plan::statements;
use crate::policy::{Rendered, Spellings};
use crate::syntax::Value;

/// Makes `attribute` real if no filling of the holes gives the policy `current`.
pub fn compare(current: &Value, rendered: Rendered, is_create: bool, attribute: &mut Attribute) {
    let Rendered { document: mut new, may_gain_statements, may_lose_named_statements } = rendered;

    let Some(mut old) = current.document().or_else(|| current.is_blank().then(|| Value::Map(Vec::new())))
    else {
        return;
    };
    let spellings = Spellings::of([&new, &old]);
    spellings.canonicalize(&mut old);
    spellings.canonicalize(&mut new);
    let (old_statements, new_statements) = (old.at("Statement").items(), new.at("Statement").items());

    let index = Index::of(old_statements);
    let fitting = |statement: &Value| -> Vec<usize> {
        index
            .candidates(statement)
            .iter()
            .copied()
            .filter(|&at| fits(&old_statements[at], statement))
            .collect()
    };
    let fitting: Vec<_> = new_statements.iter().map(fitting).collect();
    let may_vanish = |statement: &Value| may_lose_named_statements && statement.get("Sid").is_some();
    let adds_nothing =
        new_statements.iter().zip(&fitting).all(|(new, old)| !old.is_empty() || may_vanish(new));
    let removes_nothing = may_gain_statements
        || each_has_its_own(old_statements.len(), new_statements.len(), |old, new| {
            fitting[new].binary_search(&old).is_ok()
        });
    if may_gain_statements {
        // An unseen document may also raise the Version or set the Id.
        for side in [&mut old, &mut new] {
            side.retain(|key, _| key == "Statement");
        }
    }
    let keeps_the_rest = old.zip_members(&new).into_iter().all(|member| match member {
        ("Statement", ..) | (_, _, Some(Value::Unknown)) => true,
        (_, old, new) => old == new,
    });

    attribute.hunks = statements::hunks(&old, &new);
    if may_gain_statements {
        attribute
            .hunks
            .retain(|hunk| hunk.context.first().and_then(Value::as_str) != Some(statements::REMOVED));
    }
    let (verdict, reason) = match (is_create, adds_nothing && removes_nothing && keeps_the_rest) {
        (true, _) => (Verdict::Unknown, "known after apply; this much is known already"),
        (false, false) => (Verdict::Real, "known after apply, but the part that is known already differs"),
        (false, true) if may_gain_statements => {
            (Verdict::Unknown, "known after apply; the known statements stay, but others cannot be seen yet")
        }
        (false, true) => {
            attribute.expected_equal = true;
            (
                Verdict::Unknown,
                "known after apply, and expected to be equal: the part that is known is unchanged",
            )
        }
    };
    (attribute.verdict, attribute.reasons) = (verdict, vec![reason.into()]);
}

/// Whether filling the holes of a canonical statement, or of a part of one, can give `old`.
fn fits(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (_, Value::Unknown) => true,
        (Value::List(old), Value::List(new)) => {
            let known = || new.iter().filter(|value| **value != Value::Unknown);
            // A hole is one value, which may repeat another.
            !old.is_empty() && old.len() <= new.len() && known().all(|value| old.binary_search(value).is_ok())
        }
        (Value::Map(_), Value::Map(_)) => old.zip_members(new).into_iter().all(|member| match member {
            (_, Some(old), Some(new)) => fits(old, new),
            (_, None, Some(Value::Unknown)) => true,
            _ => false,
        }),
        _ => old == new,
    }
}

/// The statements that hold each value, so that a new statement is tried only against plausible ones.
struct Index<'v> {
    holders: HashMap<&'v Value, Vec<usize>>,
    all: Vec<usize>,
}

impl<'v> Index<'v> {
    fn of(statements: &'v [Value]) -> Self {
        let mut holders: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, statement) in statements.iter().enumerate() {
            for_each_string(statement, &mut |value| {
                let holders = holders.entry(value).or_default();
                holders.extend((holders.last() != Some(&at)).then_some(at));
            });
        }
        Self { holders, all: (0..statements.len()).collect() }
    }

    /// The holders of the rarest known value of `statement`, in order.
    fn candidates(&self, statement: &Value) -> &[usize] {
        let mut fewest = self.all.as_slice();
        for_each_string(statement, &mut |value| {
            let holders = self.holders.get(value).map_or(&[][..], Vec::as_slice);
            if holders.len() < fewest.len() {
                fewest = holders;
            }
        });
        fewest
    }
}

fn for_each_string<'v>(value: &'v Value, visit: &mut impl FnMut(&'v Value)) {
    if value.as_str().is_some() {
        visit(value);
    }
    value.children().for_each(|child| for_each_string(child, visit));
}
