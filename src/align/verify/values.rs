//! What new values do to one resource or output. Each value that changes must become the one that the API holds.

use super::trial::{Outcome, Trial};
use crate::align::Reason;
use crate::align::evaluation::Instance;
use crate::align::placement::placed;
use crate::align::reason::Need;
use crate::compare::Pairing;
use crate::diff::{Mismatch, says_nothing};
use crate::eval::{List, Shape, says};
use crate::lang::{Descent, ValuePath};
use crate::value::Value;

pub fn check<'a>(trial: &Trial<'_, 'a>, instance: Instance<'a>, edited: &Shape) -> Outcome {
    let instance = instance.concealed();
    let mut walk = Walk { trial, steps: Vec::new(), changed: Vec::new() };
    let sides = [&instance.change.before, &instance.change.after];
    let objection = if walk.meets(Some(&instance.object.shape), Some(edited), sides) {
        refusal_for_reader(&instance, &walk.changed)
    } else {
        Some(Reason::Disagrees(instance.as_reader(&walk.steps[..].into()), Need::Value))
    };
    Outcome { cured: walk.changed, objections: Vec::from_iter(objection.map(Into::into)) }
}

/// A reader that agrees must still not take what it could not have asked for.
fn refusal_for_reader(instance: &Instance<'_>, changed: &[ValuePath]) -> Option<Reason> {
    // An output only passes on what a resource takes.
    instance.object.resource?;
    let proof = instance.proof();
    let is_taken = |mismatch: &&Mismatch| changed.iter().any(|path| overlap(path.steps(), &mismatch.steps));
    let reason = instance.mismatches().iter().filter(is_taken).find_map(|it| proof.objection(it))?;
    Some(Reason::RefusedForReader(instance.as_reader(&ValuePath::default()), Box::new(reason)))
}

fn overlap(a: &[Descent], b: &[Descent]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// Walks a value before and after an edit, beside both sides of its plan.
struct Walk<'w, 'a> {
    trial: &'w Trial<'w, 'a>,
    /// Where it stands, and in the end where it failed.
    steps: Vec<Descent>,
    /// The places that changed to the API's value.
    changed: Vec<ValuePath>,
}

impl Walk<'_, '_> {
    /// Whether all that differs between `old` and `new` became what is stored. `None` is a member that is not there.
    fn meets(
        &mut self,
        old: Option<&Shape>,
        new: Option<&Shape>,
        sides @ [stored, planned]: [&Value; 2],
    ) -> bool {
        let is_in_document = self.steps.contains(&Descent::Document);
        let is_met = match (old, new) {
            (Some(old), Some(new)) if self.trial.is_same(old, new) => return true,
            (Some(Shape::Map(old)), Some(Shape::Map(new))) if stored.is_map() => {
                let mut keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
                return keys.all(|key| {
                    let [old, new] = [old, new].map(|members| members.get(key).map(|member| &member.shape));
                    self.inside(Descent::Key(key.clone()), old, new, sides.map(|side| side.at(key)))
                });
            }
            (Some(Shape::Encoded(old)), Some(Shape::Encoded(new))) => {
                let [stored, planned] = sides.map(|side| side.json_or_yaml().unwrap_or(Value::Unknown));
                return self.inside(Descent::Document, Some(old), Some(new), [&stored, &planned]);
            }
            (Some(Shape::List(a)), Some(whole @ Shape::List(b))) if a.items.len() == b.items.len() => {
                let (depth, known) = (self.steps.len(), self.changed.len());
                if self.items(a, b, sides) {
                    return true;
                }
                // One item may have gone and another come.
                if !says(whole, stored, is_in_document) || stored == planned {
                    return false;
                }
                self.steps.truncate(depth);
                self.changed.truncate(known);
                true
            }
            (_, Some(Shape::Unknown(_))) => false,
            // A literal that another resource reads back has gone, and the plan's value stands in for it.
            (Some(old), Some(new))
                if old.literal().is_some() && new.literal().is_none() && says(new, planned, false) =>
            {
                says_nothing(stored) && stored != planned
            }
            (_, Some(new)) if !new.is_null() || is_in_document => says(new, stored, is_in_document),
            _ if is_in_document => *stored == Value::Null && new.is_none(),
            _ => (stored.is_blank() || stored.is_empty_collection()) && stored != planned,
        };
        if is_met {
            self.changed.push(self.steps[..].into());
        }
        is_met
    }

    fn inside(
        &mut self,
        step: Descent,
        old: Option<&Shape>,
        new: Option<&Shape>,
        sides: [&Value; 2],
    ) -> bool {
        self.steps.push(step);
        let is_met = self.meets(old, new, sides);
        if is_met {
            self.steps.pop();
        }
        is_met
    }

    fn items(&mut self, old: &List, new: &List, sides @ [stored, planned]: [&Value; 2]) -> bool {
        if let ([old], [new], true) = (&old.items[..], &new.items[..], planned.is_map()) {
            return self.meets(Some(&old.shape), Some(&new.shape), sides);
        }
        let pairing = Pairing::of_items(stored.items(), planned.items());
        let Ok((chosen, indices)) = placed(old, planned.items(), &pairing) else { return false };
        let new = new.choice_like(chosen, old);
        let mut pairs = chosen.items.iter().zip(&new.items).zip(indices);
        chosen.items.len() == new.items.len()
            && pairs.all(|((old, new), index)| {
                match index.and_then(|index| Some((index, pairing.old_of_new[index]?))) {
                    Some((index, partner)) => {
                        let sides = [&stored.items()[partner], &planned.items()[index]];
                        self.inside(Descent::Item(index), Some(&old.shape), Some(&new.shape), sides)
                    }
                    None => self.trial.is_same(&old.shape, &new.shape),
                }
            })
    }
}
