//! Whether a path that is written out somewhere may reach an expression.
//!
//! This follows references and computes nothing. So it spares the resolver the many arguments that are made of other
//! text, whose loops can multiply to millions of strings.

use std::path::{Path, PathBuf};

use super::scope::Caller;
use super::{Resolver, Scope, ScopeId, Visited};
use crate::lang::{FileFunction, Function, Symbol};
use crate::syntax::{Kind, Node};
use crate::text::Words;
use crate::workspace::{FileKind, Site};

impl Resolver<'_> {
    pub fn may_give_path(&self, id: ScopeId, expression: Node<'_>) -> bool {
        let scope = self.scope(id);
        let mut pending = vec![expression];
        while let Some(node) = pending.pop() {
            let gives_path = match node.kind() {
                Kind::String => self.starts_path(&scope, node.lossy_source().trim_matches('"')),
                Kind::Call => Function::of(node) == Some(Function::File(FileFunction::List)),
                _ => Symbol::referred_to_by(node).is_some_and(|(symbol, _)| self.may_be_path(id, &symbol)),
            };
            if gives_path || !self.budget.spend(1) {
                return true;
            }
            pending.extend(node.children().skip(idle_children(node)));
            pending.extend(collection_of_iterator(node));
        }
        // Terragrunt has functions that give a path.
        scope.unit_file().is_some()
    }

    /// Whether a text ends like the name of a file, or leads from the root module to something that is there.
    fn starts_path(&self, scope: &Scope<'_>, text: &str) -> bool {
        let first = text.split(['/', '\\']).next().unwrap_or_default();
        let files = self.workspace.files();
        let leads_in = |folder: &PathBuf| match first {
            "" => Path::new(text).starts_with(files.repository_root(folder)),
            _ => files.list(folder).kind_of(first.as_ref()).is_some(),
        };
        first == ".."
            || (first == "." && text != ".")
            || FileKind::of(Path::new(text)) != FileKind::Other
            || scope.start.iter().flat_map(|start| &start.folders).any(leads_in)
    }

    fn may_be_path(&self, id: ScopeId, symbol: &Symbol<'_>) -> bool {
        if !matches!(&*symbol.scope, "local" | "var" | "module") {
            // Of a resource only the arguments are known, and each of those is looked at by itself.
            return symbol.scope == "path";
        }
        let scope = self.scope(id);
        if let Some(known) = scope.spelled.borrow().get(symbol) {
            return *known;
        }
        let symbol = symbol.clone().into_owned();
        // A value that needs itself finds this.
        scope.spelled.borrow_mut().insert(symbol.clone(), false);
        let is_defined_by_path = |site: &Site| match &*symbol.scope {
            "module" => self.may_return_path(id, site),
            "var" => self.may_give_path(id, site.node()) || self.may_be_given_path(id, &symbol.name),
            _ => self.may_give_path(id, site.node()),
        };
        let is_path = self.budget.deeper(|| scope.module.definitions(&symbol).iter().any(is_defined_by_path));
        scope.spelled.borrow_mut().insert(symbol, is_path != Some(false));
        is_path != Some(false)
    }

    fn may_be_given_path(&self, id: ScopeId, variable: &str) -> bool {
        let scope = self.scope(id);
        match &scope.caller {
            Caller::Module(outer, call) => {
                call.node().attribute(variable).is_some_and(|value| self.may_give_path(*outer, value))
            }
            Caller::Root(root) => {
                let given =
                    self.strings_in(&self.root_value(id, root, variable), |_| false, &mut Visited::default());
                given.iter().any(|held| held.text.pieces().any(|piece| self.starts_path(&scope, piece)))
            }
            Caller::Unseen | Caller::Terragrunt(_) => false,
        }
    }

    fn may_return_path(&self, id: ScopeId, call: &Site) -> bool {
        static OUTPUT: Words = Words::new(&["output"]);
        let Some(called) = self.called_scope(id, call) else { return false };
        let module = self.scope(called).module.clone();
        let files = module.members().iter().filter(|file| file.text().is_ok_and(|text| OUTPUT.any_in(text)));
        let mut outputs = files.flat_map(|file| file.tree()).flat_map(|tree| tree.root().blocks("output"));
        outputs.any(|output| self.may_give_path(called, output))
    }
}

/// The `for_each` that `each`, or the iterator of a `dynamic` block, goes through.
fn collection_of_iterator(variable: Node<'_>) -> Option<Node<'_>> {
    let name = (variable.kind() == Kind::Variable).then(|| variable.word())?;
    let binds =
        |block: &Node<'_>| block.as_dynamic_block().as_ref().map_or("each", |it| &it.iterator) == name;
    let mut collections = variable.ancestors().filter(binds).filter_map(Node::for_each);
    collections.find(|collection| !collection.span().contains(variable.span()))
}

/// How many of a node's first children give it none of their text.
fn idle_children(node: Node<'_>) -> usize {
    match node.kind() {
        Kind::Operation | Kind::Index => usize::MAX,
        Kind::Conditional => 1,
        // Its name, and the path of which it gives the content.
        _ if matches!(Function::of(node), Some(Function::File(_))) => 2,
        _ => 0,
    }
}
