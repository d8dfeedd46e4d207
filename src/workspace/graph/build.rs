//! Building the graph from what each folder says about others.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{Call, Folder, Graph, Group, Import, Vertex};
use crate::syntax::Node;
use crate::text::Pattern;
use crate::workspace::providers::may_pin_provider;
use crate::workspace::{
    FileKind, Files, Repositories, Repository, Site, SourceFile, Workspace, folder_of, in_parallel,
    local_folder, sets_variables, slashed,
};

/// What the files of one folder say about other folders and files. Paths are absolute, and may have unknown parts.
#[derive(Default)]
pub struct Links {
    pub calls: Vec<OutgoingCall>,
    pub imports: Vec<(Pattern, Import)>,
    pub unit_files: Vec<UnitFile>,
    /// The files of each unit and each inner stack that its stack generates.
    pub generated_units: Vec<Vec<UnitFile>>,
    /// What `generate` blocks write, each under the path of the file that holds the block.
    pub generated: Vec<Arc<SourceFile>>,
    /// A Terragrunt file that reads others in a way that is not followed.
    pub unfollowed_reader: Option<PathBuf>,
    /// Its stack file, if that downloads a unit.
    pub stack_with_unseen_unit: Option<PathBuf>,
}

pub struct OutgoingCall {
    /// The `module` block; `None` for the `source` of a Terragrunt unit.
    pub block: Option<Site>,
    pub folder: Pattern,
    /// False if it is one of several that the call may be of.
    pub is_certain: bool,
}

/// A Terragrunt file as one unit runs it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct UnitFile {
    pub path: PathBuf,
    /// What `get_terragrunt_dir()` gives: the unit's folder, or in a file that is read and not included, its own.
    pub folder: Arc<Path>,
    /// What `get_original_terragrunt_dir()` gives.
    pub unit: Arc<Path>,
}

impl Graph {
    pub(in crate::workspace) fn of(
        files: &dyn Files,
        repositories: &Arc<Repositories>,
        repository: &Repository,
    ) -> Self {
        let mut builder = Builder { files, repositories, graph: Self::default(), patterns: Vec::new() };
        let read = in_parallel(&repository.folders, |share| {
            let workspace = builder.workspace();
            share.map(|folder| builder.read(&workspace, &folder.listing.folder))
        });
        let mut pending: VecDeque<_> = read.into_iter().map(|read| builder.add(read)).collect();
        let mut groups = HashMap::default();
        let mut computed_imports = HashMap::default();
        while let Some((index, mut links)) = pending.pop_front() {
            for call in std::mem::take(&mut links.calls) {
                let callee = builder.vertex_for(&call.folder, &mut groups, &mut pending);
                builder.add_call(index, callee, call);
            }
            builder.add_imports(links, &mut computed_imports);
        }
        builder.add_loose_files(repository, &mut computed_imports);
        builder.fill_groups();
        builder.add_ignored_tests();
        builder.add_tests();
        builder.add_variable_files(repository);
        builder.graph
    }
}

struct Builder<'b> {
    files: &'b dyn Files,
    repositories: &'b Arc<Repositories>,
    graph: Graph,
    /// The computed source of each group.
    patterns: Vec<Pattern>,
}

impl Builder<'_> {
    fn workspace(&self) -> Workspace<'_> {
        Workspace::new(self.files, self.repositories.clone())
    }

    fn read<'w>(&self, workspace: &'w Workspace<'w>, path: &Path) -> (Folder, Links) {
        let mut links = (self.repositories.link_readers.of_folder)(workspace, path);
        let members = workspace.module(path).members().to_vec();
        let generated = std::mem::take(&mut links.generated);
        let configuration = || members.iter().filter(|file| file.kind().is_configuration());
        let folder = Folder {
            path: path.into(),
            has_configuration: configuration().next().is_some(),
            pins: configuration().chain(&generated).filter(|file| may_pin_provider(file)).cloned().collect(),
            unit_files: std::mem::take(&mut links.unit_files),
            generated_units: std::mem::take(&mut links.generated_units),
            readers: generated.clone(),
            generated,
            members,
            variable_files: Vec::new(),
            callers: Vec::new(),
            groups: Vec::new(),
            callees: Vec::new(),
        };
        (folder, links)
    }

    fn add(&mut self, (folder, links): (Folder, Links)) -> (usize, Links) {
        let index = self.graph.folders.len();
        self.graph.by_path.insert(folder.path.clone().into(), index);
        self.graph.folders.push(folder);
        (index, links)
    }

    /// A called folder that is ignored, or lies outside the repository, is read now and joins `pending`.
    fn vertex_for(
        &mut self,
        source: &Pattern,
        groups: &mut HashMap<Pattern, usize>,
        pending: &mut VecDeque<(usize, Links)>,
    ) -> Vertex {
        if let Some(known) = source.as_known().map(Path::new) {
            if let Some(vertex) = self.graph.vertex(known) {
                return vertex;
            }
            if let Some(real) = self.files.real_path(known) {
                return self.graph.vertex(&real).unwrap_or_else(|| {
                    pending.push_back(self.add(self.read(&self.workspace(), &real)));
                    Vertex::Folder(self.graph.folders.len() - 1)
                });
            }
        }
        // A known folder that is missing here counts too: on macOS and Windows, another letter case finds it.
        Vertex::Group(*groups.entry(source.clone()).or_insert_with(|| {
            self.patterns.push(source.clone());
            self.graph.groups.push(Group::default());
            self.patterns.len() - 1
        }))
    }

    fn add_call(&mut self, caller: usize, callee: Vertex, call: OutgoingCall) {
        if callee == Vertex::Folder(caller) {
            return;
        }
        let OutgoingCall { block, is_certain, .. } = call;
        let own = &mut self.graph.folders[caller];
        own.callees.push((callee, block.clone().filter(|_| is_certain)));
        // Terragrunt copies the unit's files over the module, so each side can read the other's values.
        let copied = match block {
            Some(_) => Vec::new(),
            None => own.members.iter().chain(&own.generated).cloned().collect(),
        };
        let call = Call { caller, block, is_certain };
        match callee {
            Vertex::Folder(index) => {
                self.share_with_unit(&call, index);
                self.graph.folders[index].readers.extend(copied);
                self.graph.folders[index].callers.push(call);
            }
            Vertex::Group(index) => {
                self.graph.groups[index].readers.extend(copied);
                self.graph.groups[index].callers.push(call);
            }
        }
    }

    /// Lets the files of a module read those of a unit that runs it.
    fn share_with_unit(&mut self, call: &Call, module: usize) {
        let folders = &mut self.graph.folders;
        if call.block.is_none() && call.caller != module && folders[call.caller].has_configuration {
            let members = folders[module].members.clone();
            folders[call.caller].readers.extend(members);
        }
    }

    fn add_imports(&mut self, links: Links, computed: &mut HashMap<Pattern, usize>) {
        let graph = &mut self.graph;
        graph.unfollowed_reader = graph.unfollowed_reader.take().or(links.unfollowed_reader);
        graph.stacks_with_unseen_units.extend(links.stack_with_unseen_unit);
        for (path, import) in links.imports {
            if let Some(known) = path.as_known().map(Path::new) {
                let file = self.files.real_path(known).unwrap_or_else(|| known.into());
                graph.imports.entry(file).or_default().push(import);
                continue;
            }
            let index = *computed.entry(path.clone()).or_insert(graph.computed_imports.len());
            if index == graph.computed_imports.len() {
                graph.computed_imports.push((path, Vec::new()));
            }
            graph.computed_imports[index].1.push(import.site);
        }
    }

    /// Terragrunt runs any file with `--config`, and loads some by their name. What these import, they may read.
    fn add_loose_files(&mut self, repository: &Repository, computed: &mut HashMap<Pattern, usize>) {
        let is_loose = |path: &PathBuf| {
            let is_own = self.graph.folder(folder_of(path)).is_some_and(|it| it.is_made_of(path));
            !is_own && !self.graph.is_imported(path)
        };
        let files = repository.folders.iter().flat_map(|folder| folder.paths_of_kind(FileKind::Terragrunt));
        self.graph.loose_files = files.filter(is_loose).collect();
        let read = in_parallel(&self.graph.loose_files, |share| {
            let workspace = self.workspace();
            share.map(|path| (self.repositories.link_readers.of_loose_file)(&workspace, path))
        });
        read.into_iter().for_each(|links| self.add_imports(links, computed));
    }

    /// `terraform test` loads `tests/` whatever Git ignores.
    fn add_ignored_tests(&mut self) {
        let has_tests = |folder: &&Folder| {
            folder.has_configuration && self.files.list(&folder.path).kind_of("tests".as_ref()).is_some()
        };
        let tests = self.graph.folders.iter().filter(has_tests).map(|folder| folder.path.join("tests"));
        for path in Vec::from_iter(tests.filter(|path| self.graph.vertex(path).is_none())) {
            self.add(self.read(&self.workspace(), &path));
        }
    }

    fn fill_groups(&mut self) {
        let modules = self.graph.folders.iter().enumerate().filter(|(_, folder)| folder.has_configuration);
        let mut modules: Vec<_> =
            modules.map(|(index, it)| (slashed(&it.path).to_lowercase(), index)).collect();
        modules.sort_unstable();
        for (group, pattern) in std::mem::take(&mut self.patterns).into_iter().enumerate() {
            let head = pattern.head().to_lowercase();
            let candidates = modules[modules.partition_point(|(path, _)| *path < head)..].iter();
            let candidates = candidates.take_while(|(path, _)| path.starts_with(&head));
            let members: Vec<_> =
                candidates.filter(|(path, _)| pattern.matches(path)).map(|it| it.1).collect();
            let callers = std::mem::take(&mut self.graph.groups[group].callers);
            for call in callers.iter().filter(|call| call.block.is_none()) {
                members.iter().for_each(|member| self.share_with_unit(call, *member));
            }
            members.iter().for_each(|member| self.graph.folders[*member].groups.push(group));
            self.graph.groups[group].callers = callers;
            self.graph.groups[group].members = members;
        }
    }

    fn add_tests(&mut self) {
        let mut tests = Vec::new();
        for folder in &self.graph.folders {
            // `tests/` is the default, and `-test-directory` may name any folder below the module.
            let is_test_folder = folder.path.ends_with("tests") || !folder.has_configuration;
            for test in folder.members.iter().filter(|file| file.kind() == FileKind::Test) {
                let owner = self.graph.module_above(&folder.path).filter(|_| is_test_folder);
                let named = tested_modules(&folder.path, test).into_iter();
                let modules = named.filter_map(|path| self.files.real_path(&path));
                tests.extend(modules.chain(owner.map(|it| it.path.clone())).map(|path| (path, test.clone())));
            }
        }
        for (module, test) in tests {
            if let Some(index) = self.graph.by_path.get(module.as_os_str()) {
                self.graph.folders[*index].readers.push(test);
            }
        }
    }

    /// Terraform is also given a `.tfvars` file that Git ignores.
    fn add_variable_files(&mut self, repository: &Repository) {
        for listing in repository.folders.iter().map(|folder| &folder.listing) {
            for name in listing.file_names().filter(|name| sets_variables(name)) {
                let file = listing.folder.join(name);
                if let Some(owner) = self.graph.module_above(&file) {
                    let index = self.graph.by_path[owner.path.as_os_str()];
                    self.graph.folders[index].variable_files.push(file);
                }
            }
        }
    }
}

/// The modules that the `run` blocks of a test in `folder` may name. A source starts at the root module,
/// which is that folder or one above it.
fn tested_modules(folder: &Path, test: &SourceFile) -> Vec<PathBuf> {
    let source = |run: Node<'_>| {
        let native = run.blocks("module").find_map(|module| module.attribute("source"));
        Some(native.or_else(|| run.attribute("module")?.get("source"))?.constant_string()?.into_owned())
    };
    let sources = test.tree().into_iter().flat_map(|tree| tree.root().blocks("run")).filter_map(source);
    let folders = |source: String| folder.ancestors().take(3).filter_map(move |it| local_folder(it, &source));
    sources.flat_map(folders).collect()
}
