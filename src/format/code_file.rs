//! A `.tf`, `.tfvars` or Terragrunt file: the modules that it is part of, and whether its bytes may change at all.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::obstacle::Obstacle;
use super::{Formatter, Target};
use crate::catalog::Traits;
use crate::paths::Sought;
use crate::readers::{Change, Effect, Exit, FileName, Readers, Reason, Route};
use crate::syntax::Tree;
use crate::text::Words;
use crate::workspace::{FileKind, Module, folder_of};

pub struct CodeFile<'a> {
    path: PathBuf,
    real_path: PathBuf,
    pub home: Rc<Module<'a>>,
    /// The other modules that link to it.
    others: OnceCell<Vec<Rc<Module<'a>>>>,
    is_generated: bool,
    bytes_needed: OnceCell<Option<Obstacle>>,
}

impl<'a> CodeFile<'a> {
    pub fn new(target: &Target<'_>, home: Rc<Module<'a>>, tree: &Tree) -> Self {
        Self {
            path: target.path.into(),
            real_path: target.real_path.into(),
            home,
            others: OnceCell::new(),
            is_generated: says_it_is_generated(tree),
            bytes_needed: OnceCell::new(),
        }
    }

    /// This takes a list of the repository's files.
    pub fn linking_modules(&self, formatter: &Formatter<'a>) -> &[Rc<Module<'a>>] {
        self.others.get_or_init(|| {
            let names = formatter.workspace.names_of(&self.real_path, &self.path);
            let is_other =
                |name: &&PathBuf| **name != self.path && FileKind::of(name) == FileKind::of(&self.path);
            names.iter().filter(is_other).map(|name| formatter.workspace.module_of(name)).collect()
        })
    }

    /// The readers of a value that leaves its expression by `exit`, and whether other files could add to them.
    pub fn readers(&self, formatter: &Formatter<'a>, exit: &Exit<'_>, route: &Route) -> (Readers, bool) {
        let trace = |module| formatter.tracer.readers(module, &self.path, exit, route.clone());
        let (mut readers, uses_module) = trace(&self.home);
        let is_pending = readers.effect != Effect::Forbidden
            && (route.change != Change::Spelling || readers.traits_of_all != Traits::empty());
        // Finding the other modules takes a list of the repository's files. That waits for a rewrite, unless the
        // value may be meant for them alone.
        let may_be_theirs = !readers.is_used || formatter.settings.allows_unsafe;
        let asks_others =
            (uses_module && (route.searches_repository || may_be_theirs)) || self.path != self.real_path;
        if is_pending && asks_others {
            self.linking_modules(formatter).iter().for_each(|module| readers.merge(&trace(module).0));
        }
        (readers, uses_module)
    }

    /// Why the file must keep every byte, as it must if `filesha1("api.tf")` triggers a deployment.
    pub fn obstacle(&self, formatter: &Formatter<'a>) -> Option<Obstacle> {
        if self.is_generated {
            return Some(Obstacle::Generated);
        }
        let find = || {
            let paths = formatter.index.paths_to(&self.real_path, &self.path);
            let claims = formatter.index.claims(&self.path, Sought::Code).on(&paths);
            let place = claims.first()?.0.places.first()?;
            let root = formatter.workspace.files().repository_root(folder_of(&self.path));
            Some(Reason::BytesUsed(FileName::below(&root, place.file.path())).into())
        };
        self.bytes_needed.get_or_init(find).clone()
    }
}

/// Whether a comment before the first line of code has one of the two usual marks.
fn says_it_is_generated(tree: &Tree) -> bool {
    static MARKS: Words = Words::new(&["DO NOT EDIT", "@generated"]);
    let code_start = tree.root().members().next().map_or(0, |first| first.span().start());
    MARKS.any_in(&tree.text()[..code_start])
}
