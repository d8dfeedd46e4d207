//! Who else uses a file. The plans show one root module, so any other user objects.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::align::Reason;
use crate::align::evaluation::Source;
use crate::align::reason::Use;
use crate::eval::Spot;
use crate::paths::{Place, Sought};
use crate::syntax::{Node, Tree};
use crate::workspace::{
    FileKind, STACK_FILE, Workspace, folder_of, is_download_folder, sets_variables, slashed,
};

/// Where Terragrunt puts the units that it generates from a stack file.
const STACK_FOLDER: &str = ".terragrunt-stack";

pub struct Users<'s> {
    source: &'s Source<'s>,
    workspace: &'s Workspace<'s>,
    by_file: RefCell<HashMap<PathBuf, Option<Reason>>>,
}

impl<'s> Users<'s> {
    pub fn new(source: &'s Source<'s>) -> Self {
        Self { source, workspace: &source.editor.workspace, by_file: RefCell::default() }
    }

    /// Why the text at `spot` must stay as it is, whatever the plans say.
    pub fn objection(&self, spot: &Spot) -> Option<Reason> {
        let mut by_file = self.by_file.borrow_mut();
        let of_file = by_file.entry(spot.path.to_path_buf()).or_insert_with(|| self.of_file(&spot.path));
        if of_file.is_some() || self.is_document(&spot.path) {
            return of_file.clone();
        }
        if self.workspace.file(&spot.path).directives().fences(spot.span) {
            return Some(Reason::Fenced);
        }
        self.of_default(spot)
    }

    fn is_document(&self, path: &Path) -> bool {
        self.source.editor.documents.get(path).is_some()
    }

    fn of_file(&self, path: &Path) -> Option<Reason> {
        let Ok(below_root) = path.strip_prefix(self.source.editor.options.root) else {
            return Some(Reason::OutsideSource);
        };
        if below_root.iter().any(is_download_folder) {
            return Some(Reason::Downloaded);
        }
        if let Some(generated) = path.ancestors().find(|folder| folder.ends_with(STACK_FOLDER)) {
            return Some(self.of_generated_copy(path, generated));
        }
        if FileKind::of(path) == FileKind::JsonConfiguration {
            return Some(Reason::JsonSyntax);
        }
        if self.is_document(path) { self.of_document(path) } else { self.of_code(path) }
    }

    fn of_generated_copy(&self, path: &Path, generated: &Path) -> Reason {
        let stack = folder_of(generated).join(STACK_FILE);
        let template_of = |unit: Node<'_>| {
            let folder = generated.join(&*unit.attribute("path")?.constant_string()?);
            path.starts_with(folder).then_some(unit.attribute("source")?.lossy_source().into_owned())
        };
        let file = self.workspace.file(&stack);
        let template = file.tree().ok().and_then(|tree| tree.root().blocks("unit").find_map(template_of));
        Reason::GeneratedCopy { stack: self.name(&stack), template }
    }

    fn of_code(&self, path: &Path) -> Option<Reason> {
        let index = self.source.editor.index;
        let claims = index.claims(path, Sought::Code).on(&index.paths_to(path, path));
        match claims.iter().flat_map(|(claim, _)| &claim.places).next() {
            Some(place) => Some(self.other_user(place.file.path(), Use::Bytes)),
            None => self.other_runner(path),
        }
    }

    /// A document may be opened only by the calls that were followed, and only for this root module.
    fn of_document(&self, path: &Path) -> Option<Reason> {
        let index = self.source.editor.index;
        let paths = index.paths_to(path, path);
        let claims = [Sought::Opened, Sought::Handed].map(|sought| index.claims(path, sought).on(&paths));
        let places = claims.iter().flatten().flat_map(|(claim, _)| &claim.places);
        // A file may hold its own name.
        let mut places = places.filter(|place| !paths.iter().any(|own| own == place.file.path()));
        let by_place = places.find_map(|place| match self.followed_file(place) {
            Some(file) => self.other_runner(&file),
            None => Some(self.other_user(place.file.path(), Use::Bytes)),
        });
        let is_loaded_by_name = sets_variables(path.as_os_str());
        by_place.or_else(|| if is_loaded_by_name { self.other_runner(path) } else { None })
    }

    /// The real path of the file that holds a call, if every plan's evaluation followed that call.
    fn followed_file(&self, place: &Place) -> Option<PathBuf> {
        let file = self.workspace.files().real_path(place.file.path())?;
        let call = (file.as_path().into(), place.span);
        let mut plans = self.source.evaluation.plans.iter();
        plans.all(|plan| plan.recording.followed_calls.contains(&call)).then_some(file)
    }

    /// Who else runs the code of a file: by a link to it, by a call of its module, or by including it.
    fn other_runner(&self, path: &Path) -> Option<Reason> {
        if let Some(call) = self.source.evaluation.shared_files.get(path) {
            return Some(Reason::OtherUser(call.clone(), Use::UnfollowedCall));
        }
        let names = self.workspace.names_of(path, path);
        if let Some(name) = names.iter().find(|name| !self.is_planned(folder_of(name))) {
            return Some(self.other_user(name, Use::Links));
        }
        match FileKind::of(path) {
            FileKind::Terragrunt => {
                let imports = self.workspace.imports_of(path);
                let files = imports.iter().map(|import| import.site.file().path().to_owned());
                let reader = files.chain(self.workspace.unfollowed_reader(path)).find(|file| file != path)?;
                Some(self.other_user(&reader, Use::Includes))
            }
            FileKind::Configuration => {
                let module = self.workspace.module_of(path);
                let callers =
                    self.workspace.graph(&module).with_callers(names.iter().map(|it| folder_of(it)));
                let other = callers.into_iter().filter(|folder| !self.is_planned(folder)).min()?;
                Some(self.other_user(other, Use::Calls))
            }
            _ => None,
        }
    }

    /// Whether the plans show all that this folder does.
    fn is_planned(&self, folder: &Path) -> bool {
        let real_folder = self.workspace.files().real_path(folder).unwrap_or_else(|| folder.into());
        real_folder == self.source.editor.options.root
            || self.source.evaluation.folders.contains(&real_folder)
    }

    /// A plan does not say where a variable's value came from. If a file sets it, the default serves other workspaces.
    fn of_default(&self, spot: &Spot) -> Option<Reason> {
        let options = self.source.editor.options;
        let root = self.workspace.module(options.module);
        let is_edited_file = |path: &Path| options.files.real_path(path).is_some_and(|it| it == *spot.path);
        let file = root.members().iter().find(|file| is_edited_file(file.path()))?;
        let holds_spot = |block: &Node<'_>| {
            block.name() == "variable"
                && block.attribute("default").is_some_and(|it| it.span().contains(spot.span))
        };
        let leaf = file.tree().ok()?.leaf_at(spot.span.start())?;
        let variable = leaf.ancestors().find(holds_spot)?.label(0)?.into_owned();

        let listing = options.files.list(options.module);
        let own =
            listing.file_names().filter(|name| sets_variables(name)).map(|name| options.module.join(name));
        let below = self.workspace.graph(&root).folder(options.module).map(|it| it.variable_files.clone());
        let setter = own.chain(below.unwrap_or_default()).find(|file| self.may_set(file, &variable))?;
        Some(Reason::SetInFile { variable, file: self.name(&setter) })
    }

    /// A file that cannot be read may set anything.
    fn may_set(&self, file: &Path, variable: &str) -> bool {
        let parse =
            if FileKind::of(file) == FileKind::Variables { Tree::parse_hcl } else { Tree::parse_json };
        let tree = self.workspace.files().read(file).ok().and_then(|text| parse(text).ok());
        tree.is_none_or(|tree| tree.root().children().any(|it| it.key().is_some_and(|key| key == variable)))
    }

    fn other_user(&self, path: &Path, how: Use) -> Reason {
        Reason::OtherUser(self.name(path), how)
    }

    fn name(&self, path: &Path) -> String {
        let name = slashed(&self.source.editor.shown(path));
        if name.is_empty() { ".".into() } else { name }
    }
}
