//! The check before writing: whatever an edit changes, in any reader and any plan, must become the API's value.

use foldhash::HashMap;

use super::Adopter;
use super::follow::placed;
use super::requests::ValueRequest;
use crate::align::PlanError;
use crate::align::evaluation::Evaluation;
use crate::compare::{Pairing, each_has_its_own};
use crate::diff::{Adoption, Mismatch, MismatchKind, says_nothing};
use crate::eval::{List, Shape};
use crate::lang::{Descent, path_of};
use crate::value::Value;

const TOO_LARGE: &str = "the configuration is too large or too deep to find every reader";
const NOT_CONFIRMED: &str = "the edited source would not give the API's value";

impl Adopter<'_> {
    /// Why the `edited` source, in which `requests` are granted, must not be written.
    pub(super) fn objection(
        &self,
        edited: &Evaluation<'_>,
        requests: &[&ValueRequest],
    ) -> Result<Option<String>, PlanError> {
        if self.evaluation.constraints.is_incomplete || edited.constraints.is_incomplete {
            return Ok(Some(TOO_LARGE.into()));
        }
        let mut changed = HashMap::default();
        for (number, (old, new)) in self.evaluation.plans.iter().zip(&edited.plans).enumerate() {
            let (ours, theirs) = (&old.recording.inputs, &new.recording.inputs);
            let differing =
                ours.iter().zip(theirs).find(|(a, b)| a.0 != b.0 || !is_same(&a.1, &b.1)).map(|(a, _)| a);
            if let Some((reader, _)) = differing.or(ours.get(theirs.len())).or(theirs.get(ours.len())) {
                return Ok(Some(format!("{reader} also reads it, and may depend on its value")));
            }
            for (index, (object, edited)) in old.objects.iter().zip(&new.objects).enumerate() {
                if is_same(&object.shape, &edited.shape) {
                    continue;
                }
                let change = object.concealed(&self.redactors[number]).map_err(|error| (number, error))?;
                let mut walk = ChangeWalk::default();
                let is_met =
                    walk.meets(Some(&object.shape), Some(&edited.shape), [&change.before, &change.after]);
                let plan =
                    if self.indexes.len() > 1 { format!(" in plan {}", number + 1) } else { String::new() };
                if !is_met {
                    let name = path_of(&object.address, &walk.steps);
                    return Ok(Some(format!(
                        "its readers or the plans disagree: {name}{plan} needs another value"
                    )));
                }
                // A reader that agrees must still not take what it could not have asked for.
                for mismatch in object.mismatches(&change, self.editor.options.catalog) {
                    if let Adoption::Never(reason) = mismatch.adoption
                        && walk.changed.iter().any(|it| overlaps(&mismatch, it))
                    {
                        return Ok(Some(format!(
                            "{}{plan} also reads it, and there {reason}",
                            object.address
                        )));
                    }
                }
                changed.insert((number, index), walk.changed);
            }
        }
        let is_granted = |request: &&ValueRequest| {
            let paths = changed.get(&request.object).map_or(&[][..], Vec::as_slice);
            let mut mismatches = request.adopted.iter().map(|(mismatch, _)| mismatch);
            mismatches.all(|it| {
                it.kind == Some(MismatchKind::Layout) || paths.iter().any(|path| overlaps(it, path))
            })
        };
        Ok(if requests.iter().all(is_granted) { None } else { Some(NOT_CONFIRMED.into()) })
    }
}

fn overlaps(mismatch: &Mismatch, path: &[Descent]) -> bool {
    mismatch.steps.iter().zip(path).all(|(a, b)| a == b)
}

/// Walks a value before and after an edit, beside both sides of its plan.
#[derive(Default)]
struct ChangeWalk {
    /// Where it stands, and in the end where it failed.
    steps: Vec<Descent>,
    /// The places that changed to the API's value.
    changed: Vec<Vec<Descent>>,
}

impl ChangeWalk {
    /// Whether all that differs between `old` and `new` became what is stored. `None` is a member that is not there.
    fn meets(
        &mut self,
        old: Option<&Shape>,
        new: Option<&Shape>,
        sides @ [stored, planned]: [&Value; 2],
    ) -> bool {
        let is_in_document = self.steps.contains(&Descent::Document);
        let is_met = match (old, new) {
            (Some(old), Some(new)) if is_same(old, new) => return true,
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
            self.changed.push(self.steps.clone());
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
        let choice = old.choices.iter().position(|choice| std::ptr::eq(&**choice, chosen));
        let new = choice.and_then(|choice| new.choices.get(choice)).map_or(new, |choice| choice);
        let mut pairs = chosen.items.iter().zip(&new.items).zip(indices);
        chosen.items.len() == new.items.len()
            && pairs.all(|((old, new), index)| {
                match index.and_then(|index| Some((index, pairing.old_of_new[index]?))) {
                    Some((index, partner)) => {
                        let sides = [&stored.items()[partner], &planned.items()[index]];
                        self.inside(Descent::Item(index), Some(&old.shape), Some(&new.shape), sides)
                    }
                    None => is_same(&old.shape, &new.shape),
                }
            })
    }
}

/// Whether two evaluations gave the same, as far as they know, and both from a literal or neither.
fn is_same(a: &Shape, b: &Shape) -> bool {
    let is_same_here = match (a, b) {
        (Shape::Scalar(a, _), Shape::Scalar(b, _)) => a == b,
        (Shape::List(a), Shape::List(b)) => {
            a.items.len() == b.items.len() && a.gaps == b.gaps && a.is_filtered == b.is_filtered
        }
        (Shape::Map(a), Shape::Map(b)) => a.keys().eq(b.keys()),
        (Shape::Encoded(_), Shape::Encoded(_)) | (Shape::Unknown(_), Shape::Unknown(_)) => true,
        _ => false,
    };
    is_same_here
        && a.literal().is_some() == b.literal().is_some()
        && a.children().into_iter().zip(b.children()).all(|(a, b)| is_same(a, b))
}

/// Whether a shape gives `value`, in whatever order. What is not computed here passes. Outside a document Terraform
/// converts scalars, and the provider fills in what is not set.
pub fn says(shape: &Shape, value: &Value, is_in_document: bool) -> bool {
    match (shape, value) {
        (_, Value::Secret(_) | Value::Unknown) => false,
        (Shape::Unknown(_), _) => true,
        // The numbers of YAML compare by their text.
        (Shape::Scalar(Value::Number(a), _), Value::Number(b)) if a.as_str() == b.as_str() => true,
        (Shape::Scalar(written, _), _) if written == value || is_in_document => written == value,
        (Shape::Scalar(written, _), _) => {
            written.scalar_text().is_some_and(|text| Some(text) == value.scalar_text())
        }
        (Shape::Encoded(inner), _) => {
            value.json_or_yaml().is_some_and(|document| says(inner, &document, true))
        }
        (Shape::Map(members), Value::Map(stored)) => {
            let is_unset = |shape: &Shape| shape.is_null() && !is_in_document;
            (!is_in_document || stored.len() == members.len())
                && members.iter().filter(|(_, it)| !is_unset(&it.shape)).all(|(key, member)| {
                    value.get(key).is_some_and(|stored| says(&member.shape, stored, is_in_document))
                })
        }
        (Shape::List(list), Value::Map(_)) if !is_in_document => {
            matches!(&list.items[..], [only] if says(&only.shape, value, false))
        }
        (Shape::List(list), Value::List(items)) => {
            let fits = |item: usize, at: usize| says(&list.items[item].shape, &items[at], is_in_document);
            list.gaps.is_empty()
                && list.items.len() == items.len()
                && each_has_its_own(&vec![0; items.len()], &[(0..items.len()).collect()], items.len(), fits)
        }
        _ => false,
    }
}
