//! Which differences force a replacement.

use foldhash::HashMap;

use super::classify::Difference;
use super::report::{Fold, Verdict};
use crate::compare::{Rows, is_zero};
use crate::tfjson::{ResourceChange, decode};
use crate::value::Value;

/// Marks what forces a replacement, and tells whether that is nothing but noise and order.
pub fn mark_forcing(
    resource: &ResourceChange<'_>,
    rows: &Rows<'_>,
    differences: &mut Vec<Difference<'_>>,
) -> bool {
    let paths = decode(resource.change.replace_paths);
    // The names on each path, and whether a difference lies at, above or below it.
    let names = |path| Value::items(path).iter().filter_map(Value::as_str).collect::<Vec<_>>();
    let listed: Vec<_> = paths.items().iter().map(names).collect();
    let mut ends: HashMap<&[&str], bool> = listed.iter().map(|names| (&names[..], false)).collect();
    let mut passed: HashMap<&[&str], bool> =
        listed.iter().flat_map(|names| (0..names.len()).map(|length| (&names[..length], false))).collect();
    let patterns: Vec<_> = differences.iter().map(|it| it.node.pattern().to_owned()).collect();
    let patterns: Vec<Vec<_>> = patterns.iter().map(|pattern| pattern.split('.').collect()).collect();
    let mut is_all_noise = !listed.is_empty();
    for (Difference { attribute, .. }, names) in differences.iter_mut().zip(&patterns) {
        let mut meet = |is_met: Option<&mut bool>| {
            if let Some(is_met) = is_met {
                (*is_met, attribute.forces_replacement) = (true, true);
            }
        };
        (0..=names.len()).for_each(|length| meet(ends.get_mut(&names[..length])));
        meet(passed.get_mut(&names[..]));
        is_all_noise &=
            !attribute.forces_replacement || attribute.only_order || attribute.verdict <= Verdict::Reordered;
    }
    is_all_noise &= listed
        .iter()
        .all(|names| ends[&names[..]] || (0..names.len()).any(|length| passed[&names[..length]]));

    // The new object is planned from scratch, so each unset argument goes from its stored zero value to null.
    differences.retain(|it| {
        it.attribute.forces_replacement || !(it.node.before().is_empty() && *it.node.after() == Value::Null)
    });
    for Difference { attribute, node, .. } in differences {
        let is_unset = is_zero(node.before()) && *node.after() == Value::Null && node.path.is_top_level();
        if rows.provider.stores_zero_values && is_unset && !attribute.forces_replacement && node.row.is_none()
        {
            attribute.fold = Some(Fold::SdkDifference);
        }
    }
    is_all_noise && matches!(resource.action_reason.as_deref(), None | Some("replace_because_cannot_update"))
}
