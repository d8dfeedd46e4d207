//! A value in a Terragrunt file: its `inputs` reach a module, and other files include it or read it.

use std::path::Path;
use std::rc::Rc;

use super::modules::past_unseen_reader;
use super::tracer::{Caller, Frontier};
use super::{Border, FileName, Passage, Reason, Route, Step, Tracer};
use crate::lang::Symbol;
use crate::paths::{self, Callee};
use crate::syntax::Kind;
use crate::workspace::{Import, Module, UNIT_FILE, folder_of};

impl<'a> Tracer<'a> {
    /// The value lies in the `inputs` of `file`.
    pub(super) fn set_inputs(&self, frontier: &mut Frontier<'a>, file: &Path, route: Route) {
        let own = self.workspace.module(folder_of(file));
        let route = route.far();
        frontier.uses_module = true;
        let is_unit = file.ends_with(UNIT_FILE);
        let callee = if is_unit { paths::unit_callee(self.workspace, own.folder()) } else { Callee::Unknown };
        let is_unknown = matches!(callee, Callee::Unknown);
        let mut is_included = false;
        if route.searches_repository || is_unknown {
            is_included = self.export(frontier, file, "inputs", &route);
        }
        // A `terragrunt.hcl` that others include is rarely run itself.
        if !is_unknown || !is_included {
            self.set_unit_input(frontier, &own, &callee, route);
        }
    }

    fn set_unit_input(
        &self,
        frontier: &mut Frontier<'a>,
        unit: &Rc<Module<'a>>,
        callee: &Callee<'a>,
        whole: Route,
    ) {
        let mut route = whole.clone();
        let Some(Step::Key(name)) = route.flow.steps.pop() else {
            return drop(past_unseen_reader(&mut frontier.readers, Border::TerragruntInput, whole));
        };
        let variable = Symbol::new("var", &*name);
        let caller = Caller {
            module: unit.clone(),
            call: Symbol::new("terraform", "source"),
            instance: None,
            is_in_call: false,
        };
        let mut modules = vec![unit];
        match callee {
            Callee::Local(module) if module.id != unit.id => modules.push(module),
            Callee::Local(_) => {}
            Callee::Remote(source) if self.enter_catalogued(frontier, source, &name, &caller, &route) => {}
            _ => match past_unseen_reader(&mut frontier.readers, Border::TerragruntInput, route) {
                Some(behind) => route = behind,
                None => return,
            },
        }
        for module in modules {
            frontier.follow(module, variable.clone(), through_environment(module, &variable, route.clone()));
        }
    }

    /// Follows the `locals` or the `inputs` of `file` into the files that import it. False if none includes it.
    pub(super) fn export(
        &self,
        frontier: &mut Frontier<'a>,
        file: &Path,
        part: &'static str,
        route: &Route,
    ) -> bool {
        if let Some(reader) = self.workspace.unfollowed_reader(file) {
            frontier.readers.forbid(|| Reason::UnfollowedRead(FileName::of(&reader)));
        }
        let imports = self.workspace.imports_of(file);
        for Import { site, is_certain } in &imports {
            let (path, node) = (site.file().path(), site.node());
            let module = self.workspace.module_of(path);
            let mut route = Route { only_vetoes: route.only_vetoes || !is_certain, ..route.clone().far() };
            route.flow.was_referenced = true;
            if path == file {
                continue;
            }
            if node.kind() == Kind::Block && part == "inputs" {
                let mut route = route.clone();
                if node.attribute("merge_strategy").is_some() {
                    // A deep merge joins our lists and maps with the including file's.
                    route.flow.note(Passage::CONVERTED | Passage::EXTENDED);
                }
                frontier.follow(&module, Symbol::new(INPUTS, FileName::of(path).to_string()), route);
            }
            match (node.kind(), node.label(0)) {
                (Kind::Block, None) => frontier.follow(&module, Symbol::new("include", part), route),
                (_, label) => {
                    route.flow.steps.push(Step::Key(part.into()));
                    if let Some(label) = label {
                        frontier.follow(&module, Symbol::new("include", label), route);
                    } else {
                        let exit = route.flow.climb(node, None);
                        self.arrive(frontier, &module, path, &exit, route);
                    }
                }
            }
        }
        imports.iter().any(|import| import.is_certain && import.site.node().kind() == Kind::Block)
    }
}

/// The scope of a symbol that stands for the `inputs` of the file of that name. No reference can spell it.
pub(super) const INPUTS: &str = "inputs of";

/// Terragrunt hands inputs over as JSON text, which Terraform decodes only for a variable of a complex type.
fn through_environment(module: &Module<'_>, variable: &Symbol<'_>, mut route: Route) -> Route {
    let is_complex = module
        .definitions(variable)
        .iter()
        .any(|declaration| declaration.node().attribute("type").is_some_and(|it| it.source() != b"string"));
    match route.flow.outermost() {
        Some(Step::Encoded) if is_complex => drop(route.flow.steps.pop()),
        Some(Step::Encoded) => {}
        _ if !is_complex => route.flow.steps.push(Step::Encoded),
        _ => {}
    }
    route
}
