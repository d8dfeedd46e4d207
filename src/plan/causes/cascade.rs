//! Following a cause on through replacements that are themselves only caused by an unknown value.
//!
//! A tag edit on a VPC defers a data source, whose unknown range replaces a subnet, whose new id replaces an instance.
//! The search for the instance ends at `aws_subnet.app.id`, and the root of it all is the VPC.

use foldhash::HashMap;

use super::search::{MAX_CAUSES, MAX_CHAIN};
use crate::plan::report::{Cause, CauseKind, Entry, Section, Verdict};
use crate::tfjson::Action;

/// Adds to each list of causes those that lie behind its replaced resources.
pub fn follow_replacements(entries: &mut [Entry]) {
    let forced = entries.iter().filter_map(|entry| Some((entry.address.clone(), forcing_causes(entry)?)));
    let mut cascade = Cascade { direct: forced.collect(), roots: HashMap::default() };
    if cascade.direct.is_empty() {
        return;
    }
    for entry in entries {
        for causes in entry.attributes.iter_mut().map(|it| &mut it.causes).chain([&mut entry.causes]) {
            cascade.extend(causes, 0);
        }
    }
}

/// The causes of the unknown values that force a replacement, if nothing else forces it.
fn forcing_causes(entry: &Entry) -> Option<Vec<Cause>> {
    let is_forced = matches!(entry.action_reason.as_deref(), None | Some("replace_because_cannot_update"));
    if entry.section != Section::Change || entry.action != Action::Replace || !is_forced {
        return None;
    }
    let mut causes = Vec::new();
    for attribute in entry.attributes.iter().filter(|attribute| attribute.forces_replacement) {
        if attribute.verdict != Verdict::Unknown || attribute.causes.is_empty() {
            return None;
        }
        for mut cause in attribute.causes.iter().cloned() {
            cause.chain.insert(0, format!("{}.{}", entry.address, attribute.path));
            causes.push(cause);
        }
    }
    if causes.is_empty() { None } else { Some(causes) }
}

struct Cascade {
    /// By the address of a replaced resource, what the search found. A resource leaves once it is followed.
    direct: HashMap<String, Vec<Cause>>,
    /// The same, followed to the end.
    roots: HashMap<String, Vec<Cause>>,
}

impl Cascade {
    fn extend(&mut self, causes: &mut Vec<Cause>, depth: usize) {
        for at in 0..causes.len() {
            let near = causes[at].clone();
            for root in self.behind(&near, depth) {
                causes[at].is_intermediate = true;
                if causes.len() < 2 * MAX_CAUSES && !causes.iter().any(|known| known.root == root.root) {
                    let links = near.chain.iter().chain([&near.root]).chain(&root.chain);
                    causes.push(Cause { chain: links.take(MAX_CHAIN).cloned().collect(), ..root.clone() });
                }
            }
        }
    }

    fn behind(&mut self, cause: &Cause, depth: usize) -> &[Cause] {
        if cause.kind != CauseKind::UnknownAttribute || depth == MAX_CHAIN {
            return &[];
        }
        // The root is a whole resource, or one attribute of it.
        let resource = cause.root.rsplit_once('.').map(|(resource, _)| resource);
        let is_forced =
            |address: &&str| self.direct.contains_key(*address) || self.roots.contains_key(*address);
        let Some(address) = resource.into_iter().chain([&*cause.root]).find(is_forced) else { return &[] };
        if let Some(mut causes) = self.direct.remove(address) {
            self.extend(&mut causes, depth + 1);
            causes.retain(|cause| !cause.is_intermediate);
            self.roots.insert(address.to_owned(), causes);
        }
        self.roots.get(address).map_or(&[], Vec::as_slice)
    }
}
