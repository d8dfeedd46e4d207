//! What a Terragrunt unit runs, which files it reads, and what it adds to the module.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::calls::{Source, local_folders};
use super::resolve::{Env, Possible, Resolver};
use crate::lang::{FileFunction, Function, Symbol};
use crate::syntax::{Kind, Node, Part};
use crate::text::Pattern;
use crate::workspace::{
    Import, Links, OutgoingCall, STACK_FILE, Site, SourceFile, UNIT_FILE, UNKNOWN_TEXT, UnitFile, Workspace,
    normalize_path,
};

const JSON_UNIT_FILE: &str = "terragrunt.hcl.json";
/// Stacks nest at most this deep, which also ends one that holds itself.
const MAX_STACK_DEPTH: usize = 8;

/// The links of the unit or the stack in `folder`, if it is one.
pub(super) fn links<'w>(workspace: &'w Workspace<'w>, folder: &Path) -> Links {
    let listing = workspace.files().list(folder);
    let has = |name: &str| listing.kind_of(name.as_ref()).is_some_and(|kind| kind.is_readable_file());
    let mut reader = UnitReader { resolver: Resolver::new(workspace), links: Links::default() };
    let first = UnitFile::first_of(&listing.folder);
    if has(UNIT_FILE) {
        reader.links.unit_files = reader.read_unit(&first, Certainty::Certain);
    }
    if has(STACK_FILE) {
        reader.read_stack(&first.including(&folder.join(STACK_FILE)), MAX_STACK_DEPTH);
    }
    if has(JSON_UNIT_FILE) {
        reader.links.unfollowed_reader = Some(folder.join(JSON_UNIT_FILE));
    }
    reader.links
}

/// What a file imports if it is run as a unit of its own.
pub(super) fn links_of_loose_file<'w>(workspace: &'w Workspace<'w>, path: &Path) -> Links {
    let mut reader = UnitReader { resolver: Resolver::new(workspace), links: Links::default() };
    if !path.ends_with(STACK_FILE) {
        reader.read_files(&UnitFile::alone(path), Certainty::Uncertain);
    }
    Links { imports: reader.links.imports, ..Links::default() }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Certainty {
    Certain,
    /// It can only object to a rewrite. So it is with a unit that a stack generates, whose `values` are not followed.
    Uncertain,
}

struct UnitReader<'w> {
    resolver: Resolver<'w>,
    links: Links,
}

impl UnitReader<'_> {
    /// Returns the files that make up the unit.
    fn read_unit(&mut self, first: &UnitFile, certainty: Certainty) -> Vec<UnitFile> {
        if let Some(Source { address, .. }) = source(&self.resolver, first) {
            let is_certain = certainty == Certainty::Certain && address.as_known().is_some();
            let call = |folder| OutgoingCall { block: None, folder, is_certain };
            self.links.calls.extend(local_folders(&first.folder, &address).into_iter().map(call));
        }
        self.read_files(first, certainty)
    }

    fn read_files(&mut self, first: &UnitFile, certainty: Certainty) -> Vec<UnitFile> {
        let mut files = vec![first.clone()];
        let mut done = 0;
        while let Some(file) = files.get(done).cloned() {
            done += 1;
            for imported in self.read_file(&file, certainty) {
                if !files.contains(&imported) {
                    files.push(imported);
                }
            }
        }
        files
    }

    /// Returns the files that this one is known to import.
    fn read_file(&mut self, file: &UnitFile, certainty: Certainty) -> Vec<UnitFile> {
        let source = self.resolver.workspace.file(&file.path);
        let Ok(tree) = source.tree() else {
            self.read_broken_file(&source);
            return Vec::new();
        };
        let env = self.resolver.unit_env(file);
        let mut imported = Vec::new();
        for node in tree.nodes() {
            for path in self.imported_by(file, &env, node) {
                imported.extend(path.as_known().map(Path::new).map(|path| match node.kind() {
                    Kind::Call => file.reading(path),
                    _ => file.including(path),
                }));
                let site = Site::new(&source, node.id());
                self.links.imports.push((path, Import { site, is_certain: certainty == Certainty::Certain }));
            }
            if is_unfollowed_read(node) {
                self.links.unfollowed_reader = Some(file.path.clone());
            }
            if let Some(contents) = node.value().filter(|_| node.key().is_some_and(|key| key == "contents")) {
                let texts = self.generated_texts(&env, contents, true);
                self.links
                    .generated
                    .extend(texts.into_iter().map(|text| SourceFile::generated(&file.path, text)));
            }
        }
        imported
    }

    /// Its text may still tell which values it reads. It may be in JSON syntax.
    fn read_broken_file(&mut self, file: &SourceFile) {
        let Ok(text) = file.text() else { return };
        self.links.generated.push(SourceFile::generated(file.path(), text.to_vec()));
        if memchr::memmem::find(text, b"read_terragrunt_config").is_some() {
            self.links.unfollowed_reader = Some(file.path().into());
        }
    }

    /// The files that `node` may name, if it is an `include` block or a call of `read_terragrunt_config`.
    fn imported_by(&self, file: &UnitFile, env: &Rc<Env>, node: Node<'_>) -> Vec<Pattern> {
        match (node.kind(), node.name(), node.argument(0)) {
            (Kind::Block, "include", _) => self.resolver.included_by(file, node),
            (Kind::Call, "read_terragrunt_config", Some(path)) => {
                file.imported(&self.resolver.resolve(env, path))
            }
            _ => Vec::new(),
        }
    }

    /// A stack copies each template to a folder below itself, from where the template then finds its includes.
    fn read_stack(&mut self, stack: &UnitFile, depth: usize) {
        if depth == MAX_STACK_DEPTH {
            self.read_files(stack, Certainty::Certain);
        } else {
            let files = self.read_files(stack, Certainty::Uncertain);
            self.links.generated_units.push(files);
        }
        let source = self.resolver.workspace.file(&stack.path);
        let blocks = source.tree().into_iter().flat_map(|tree| tree.root().members());
        for block in blocks.filter(|block| matches!(block.name(), "unit" | "stack")) {
            match self.generated_by(stack, block).filter(|_| depth > 0 && self.resolver.budget.spend(1000)) {
                Some(unit) if block.name() == "unit" => {
                    let files = self.read_unit(&unit, Certainty::Uncertain);
                    self.links.generated_units.push(files);
                }
                Some(inner) => self.read_stack(&inner, depth - 1),
                None => self.links.stack_with_unseen_unit = Some(stack.folder.join(STACK_FILE)),
            }
        }
    }

    /// The template of a `unit` or `stack` block as it runs in its copy, if it is in the repository.
    fn generated_by(&self, stack: &UnitFile, block: Node<'_>) -> Option<UnitFile> {
        let value =
            |name| Some(self.resolver.resolve(&self.resolver.unit_env(stack), block.attribute(name)?));
        let template = normalize_path(&stack.folder.join(value("source")?.as_known()?));
        let name = if block.name() == "unit" { UNIT_FILE } else { STACK_FILE };
        let path = self.resolver.workspace.files().real_path(&template.join(name))?;
        let is_hidden = block.attribute("no_dot_terragrunt_stack").is_none_or(|it| it.source() == b"false");
        let below =
            if is_hidden { stack.folder.join(".terragrunt-stack") } else { stack.folder.to_path_buf() };
        let folder: Arc<Path> = normalize_path(&below.join(value("path")?.as_known()?)).into();
        Some(UnitFile { path, unit: folder.clone(), folder })
    }

    /// The templates and files that go into the `contents` of a `generate` block.
    fn generated_texts(&self, env: &Rc<Env>, contents: Node<'_>, follows_locals: bool) -> Vec<Vec<u8>> {
        let contents = contents.unwrapped();
        let scope = self.resolver.scope(env.scope);
        match (contents.kind(), Function::of(contents)) {
            (Kind::String | Kind::Heredoc, _) => self.rendered(env, contents, follows_locals),
            // A pin in JSON syntax: `jsonencode({ terraform = { required_providers = { ... } } })`.
            (Kind::Entry, _) if contents.key().is_some_and(|key| key == "required_providers") => {
                let pins = contents.value().map(Node::lossy_source).unwrap_or_default();
                vec![format!("terraform {{\n  required_providers = {pins}\n}}\n").into_bytes()]
            }
            (_, Some(Function::File(FileFunction::Read | FileFunction::Render))) => {
                let path =
                    contents.argument(0).map_or_else(Possible::unknown, |it| self.resolver.resolve(env, it));
                let read =
                    |path: Pattern| self.resolver.workspace.files().read(path.as_known()?.as_ref()).ok();
                path.paths()
                    .flat_map(|path| scope.absolute(&path))
                    .filter_map(read)
                    .map(|it| it.to_vec())
                    .collect()
            }
            _ => match scope.module.local_value(contents) {
                Some(local) if follows_locals => self.generated_texts(env, local.node(), false),
                _ => contents
                    .children()
                    .flat_map(|part| self.generated_texts(env, part, follows_locals))
                    .collect(),
            },
        }
    }

    /// The text of a template, after those that go into its unknown parts.
    fn rendered(&self, env: &Rc<Env>, template: Node<'_>, follows_locals: bool) -> Vec<Vec<u8>> {
        let mut texts = Vec::new();
        let mut text = String::new();
        for part in template.parts() {
            match part {
                Part::Literal(span) => text.push_str(&template.literal_text(span)),
                Part::Sequence(sequence) if sequence.kind() == Kind::Directive => {}
                Part::Sequence(sequence) => match self.resolver.resolve(env, sequence).as_known() {
                    Some(known) => text.push_str(known),
                    None => {
                        text.push_str(UNKNOWN_TEXT);
                        texts.extend(self.generated_texts(env, sequence, follows_locals));
                    }
                },
            }
        }
        texts.push(text.into_bytes());
        texts
    }
}

/// The `source` and the `version` in the `terraform` block of a unit.
pub(super) fn source(resolver: &Resolver<'_>, first: &UnitFile) -> Option<Source> {
    let address = setting(resolver, first, "source")?;
    // Unlike Terraform, Terragrunt takes `"modules/a"` for a folder.
    let is_folder = |text: &&str| {
        let top = text.split('/').next().unwrap_or_default();
        text.starts_with(char::is_alphanumeric)
            && resolver.workspace.files().real_path(&first.folder.join(top)).is_some()
    };
    let address = address
        .as_known()
        .filter(is_folder)
        .map(|text| Possible::text(format!("./{text}")))
        .unwrap_or(address);
    Some(Source { address, version: setting(resolver, first, "version") })
}

/// An attribute of the `terraform` block: the unit's own, or else that of the last include that is merged.
fn setting(resolver: &Resolver<'_>, first: &UnitFile, name: &str) -> Option<Possible> {
    let setting_in = |file: &UnitFile| {
        let source = resolver.workspace.file(&file.path);
        let Ok(tree) = source.tree() else { return Some(Possible::unknown()) };
        let value = tree.root().blocks("terraform").filter_map(|block| block.attribute(name)).last()?;
        Some(resolver.resolve(&resolver.unit_env(file), value))
    };
    let included = |block: Node<'_>| match &resolver.included_by(first, block)[..] {
        [] => None,
        [path] if path.as_known().is_some() => setting_in(&first.including(path.head().as_ref())),
        _ => Some(Possible::unknown()),
    };
    setting_in(first).or_else(|| {
        let own = resolver.workspace.file(&first.path);
        let is_merged = |block: &Node<'_>| {
            block.attribute("merge_strategy").is_none_or(|it| it.source() != b"\"no_merge\"")
        };
        let includes: Vec<_> = own.tree().ok()?.root().blocks("include").filter(is_merged).collect();
        includes.into_iter().rev().find_map(included)
    })
}

/// `dependency.vpc.inputs`, or `include` with a computed label.
fn is_unfollowed_read(node: Node<'_>) -> bool {
    match Symbol::referred_to_by(node) {
        Some((symbol, step)) => {
            symbol.scope == "dependency" && step.and_then(Node::field_name).is_some_and(|it| it == "inputs")
        }
        None => {
            node.kind() == Kind::Variable
                && node.word() == "include"
                && node.next_sibling().is_none_or(|step| step.kind() != Kind::Field)
        }
    }
}
