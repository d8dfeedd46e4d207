//! The uses of one file in edition 2, picked from what a search of the repository found.

use std::path::{Path, PathBuf};

use super::evaluated::{Evaluated, SoughtFile, site_of};
use super::mentions::{takers, takers_of_mentions};
use super::referred::is_file_argument;
use super::search::{Candidate, PathSearch};
use super::spelled::{is_file_call, is_path_argument};
use super::{Usage, Use, Uses};
use crate::readers::{Effect, Readers, Tracer};
use crate::text::Span;
use crate::workspace::Workspace;

pub(super) struct Query<'q, 'a> {
    pub workspace: &'a Workspace<'a>,
    pub tracer: &'q Tracer<'a>,
    pub search: &'q PathSearch,
    /// The files that were searched.
    pub paths: &'q [PathBuf],
    /// The file's real path, and the links to it.
    pub names: &'q [PathBuf],
}

impl<'q> Query<'q, '_> {
    pub fn uses(&self) -> Uses {
        let mut uses = Uses::default();
        let sought: Vec<_> = self.names.iter().map(|name| SoughtFile::new(name)).collect();
        for candidate in &self.search.all {
            let covers = |file: &SoughtFile<'_>| {
                candidate.used.may_end_in(file.name) && self.evaluated(candidate).may_cover(file)
            };
            if sought.iter().any(covers) && !self.is_only_passed_on(candidate, &mut uses) {
                let is_exact = self.names.iter().any(|name| self.evaluated(candidate).names(name));
                uses.paths.push(self.use_of(candidate, is_exact));
            }
        }
        for name in self.names {
            for file in self.search.mentions_of(name).iter().map(|file| &self.paths[*file]) {
                if !self.names.contains(file)
                    && !self
                        .add_calls(&takers_of_mentions(self.workspace, self.tracer, file, name), &mut uses)
                {
                    uses.mentioned_in = Some(file.clone());
                    return uses;
                }
            }
        }
        uses
    }

    fn evaluated(&self, candidate: &'q Candidate) -> &'q Evaluated {
        candidate
            .evaluated
            .get_or_init(|| Evaluated::of(self.workspace, &self.paths[candidate.file], &candidate.used))
    }

    fn use_of(&self, candidate: &Candidate, is_exact: bool) -> Use {
        Use { is_exact, may_be_anywhere: false, ..Use::spelled(&self.paths[candidate.file], &candidate.used) }
    }

    /// Whether this is a listing or a path that goes into calls such as `file()`, and nowhere else.
    fn is_only_passed_on(&self, candidate: &Candidate, uses: &mut Uses) -> bool {
        let file = &self.paths[candidate.file];
        let Some(site) = site_of(self.workspace, file, &candidate.used) else { return false };
        let opens_it = match candidate.used.usage {
            Usage::List => false,
            Usage::Referred => is_file_argument(site.node()),
            _ => is_file_call(site.node()) || is_path_argument(site.node()),
        };
        !opens_it && self.add_calls(&takers(self.workspace, self.tracer, file, site.node()), uses)
    }

    /// Adds the calls that take the file's name and whose path is not wholly known, since that may be the file's
    /// wherever it lies: `filemd5(trimspace("../iam/a.json"))`. False if something else may open it.
    fn add_calls(&self, takers: &Readers, uses: &mut Uses) -> bool {
        for (file, span) in &takers.path_calls {
            let Some(call) = self.candidate_at(file, *span) else { return false };
            let is_new = !uses.paths.iter().any(|used| used.span == *span && used.file == **file);
            if is_new && call.used.usage != Usage::List && !self.evaluated(call).is_wholly_known() {
                uses.paths.push(self.use_of(call, false));
            }
        }
        takers.effect == Effect::Nothing
            && !(takers.is_given_to_template && self.search.has_template_that_opens_files)
    }

    fn candidate_at(&self, file: &Path, span: Span) -> Option<&'q Candidate> {
        let range = self.search.by_file.get(file)?.clone();
        self.search.all[range].iter().find(|candidate| candidate.used.span == span)
    }
}
