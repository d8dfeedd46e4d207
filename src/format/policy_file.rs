//! Policies in files of their own: who reads the file, and how.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::context::{Context, Origin};
use super::{Analysis, Doubt, Formatter, Rule, Target};
use crate::catalog::Traits;
use crate::diagnostic::{Diagnostic, Level};
use crate::paths::{Claim, Claims, Naming, Place, Sought, Usage, claims_in_module};
use crate::readers::{
    Change, Effect, Exit, FileName, Flow, Readers, Reason, Role, Route, Step, position_in_policy,
};
use crate::syntax::{Kind, SyntaxError, Tree};
use crate::text::{Span, Text, mentions_statement};
use crate::workspace::{FileError, ModuleId, SourceFile, folder_of, up_to_repository_root};

/// What is done with one policy file.
#[derive(Default)]
pub struct PolicyFile {
    /// The top of its repository.
    root: PathBuf,
    /// The `file()` and `templatefile()` calls that read it.
    calls: Vec<Arc<Claim>>,
    /// The calls whose path only may be the file's. They can object to a rewrite, and allow none.
    possible_calls: Vec<Arc<Claim>>,
    /// Why it must keep its bytes, whatever the calls do with it.
    obstacle: Option<Reason>,
    /// The first place that held a rewrite back although it only may name the file.
    doubt: OnceCell<Doubt>,
    is_declared: bool,
}

/// What many policy files share, since one call may read any of them.
#[derive(Default)]
pub struct SharedReaders {
    /// By the address of the claim, which lives as long as the formatter.
    of_calls: RefCell<HashMap<(*const Claim, Route), Rc<CallReaders>>>,
    in_modules: RefCell<HashMap<ModuleId, Claims>>,
}

/// The readers of what the calls of one claim read.
#[derive(Default)]
struct CallReaders {
    readers: Readers,
    /// The first call behind which a change would show.
    objector: Option<Place>,
}

impl PolicyFile {
    fn new(root: PathBuf, claims: &[(Arc<Claim>, Naming)], paths: &[PathBuf], is_declared: bool) -> Self {
        let mut file = Self { root, is_declared, ..Self::default() };
        let mut doubts = Vec::new();
        for (claim, naming) in claims {
            // A file may hold its own name.
            let Some(place) =
                claim.places.iter().find(|place| !paths.iter().any(|it| it == place.file.path()))
            else {
                continue;
            };
            match (claim.usage().reads(), naming) {
                // `policy-files` answers for every path that only may name the file.
                (_, Naming::Possible) if is_declared => {}
                (true, Naming::Known) => file.calls.push(claim.clone()),
                (true, Naming::Possible) => file.possible_calls.push(claim.clone()),
                (false, Naming::Known) if file.obstacle.is_some() => {}
                (false, Naming::Known) => file.obstacle = Some(Reason::BytesUsed(file.name_of(place))),
                (false, Naming::Possible) => doubts.push((claim.usage(), place)),
            }
        }
        if let (None, Some(&(usage, place))) = (&file.obstacle, doubts.first()) {
            let reason = if usage == Usage::Mention { Reason::Mentioned } else { Reason::MayBeCovered };
            file.obstacle = Some(reason(file.name_of(place)));
            file.doubt = Doubt::at(place, usage).into();
        }
        file
    }

    fn name_of(&self, place: &Place) -> FileName {
        FileName::below(&self.root, place.file.path())
    }

    pub fn readers(&self, formatter: &Formatter<'_>, exit: &Exit<'_>, route: &Route) -> Readers {
        let mut readers = Readers::default();
        if let Exit::Opaque(consumer) = exit {
            readers.forbid(|| Reason::ConsumedInPolicyFile(consumer.clone()));
        }
        if !matches!(exit, Exit::FileContent) {
            return readers;
        }
        for claim in &self.calls {
            readers.merge(&formatter.call_readers(claim, route).readers);
        }
        for claim in &self.possible_calls {
            let other = formatter.call_readers(claim, &Route { only_vetoes: true, ..route.clone() });
            readers.passage |= other.readers.passage;
            if let Some(place) = &other.objector {
                self.hold_back(&mut readers, place, Reason::MayBeCovered);
            }
        }
        if let (true, Some(claim)) = (self.calls.is_empty(), self.possible_calls.first()) {
            self.hold_back(&mut readers, &claim.places[0], Reason::OnlyCovered);
        }
        if self.is_declared
            && readers.roles.is_empty()
            && let Some(position) = position_in_policy(&route.flow.steps)
        {
            readers.add_role(Role::Policy(position), Traits::empty());
            if route.change == Change::Content {
                readers.raise(Effect::Update, || Reason::DeclaredFile);
            }
        }
        if let Some(obstacle) = &self.obstacle {
            readers.forbid(|| obstacle.clone());
        }
        readers
    }

    fn hold_back(&self, readers: &mut Readers, place: &Place, reason: fn(FileName) -> Reason) {
        self.doubt.get_or_init(|| Doubt::at(place, Usage::Read));
        readers.forbid(|| reason(self.name_of(place)));
    }

    /// The file as its readers see it: `${` is text to `file()` and an interpolation to `templatefile()`.
    fn parse(&mut self, formatter: &Formatter<'_>, text: &Text) -> Result<Tree, SyntaxError> {
        if [b"${", b"%{"].iter().all(|opener| memchr::memmem::find(text, *opener).is_none()) {
            return Tree::parse_json(text.clone());
        }
        let is_read_by = |usage| self.calls.iter().any(|claim| claim.usage() == usage);
        let may_be_rendered = self.possible_calls.iter().any(|claim| claim.usage() == Usage::Render)
            || self.calls.iter().chain(&self.possible_calls).any(|claim| formatter.reaches_template(claim));
        match (is_read_by(Usage::Read), is_read_by(Usage::Render)) {
            (true, true) if !may_be_rendered => {
                self.obstacle.get_or_insert(Reason::ReadBothWays);
                Tree::parse_json(text.clone())
            }
            (true, false) if !may_be_rendered => Tree::parse_json(text.clone()),
            (false, false) => Tree::parse_template(text.clone()).or_else(|_| Tree::parse_json(text.clone())),
            // Whole items of a template are whole items to `file()` too, wherever that gives JSON.
            _ => Tree::parse_template(text.clone()),
        }
    }
}

impl<'a> Formatter<'a> {
    pub(super) fn analyse_policy_file(
        &self,
        target: &Target<'_>,
        file: Arc<SourceFile>,
    ) -> Result<Option<Analysis<'a>>, FileError> {
        match file.text() {
            Err(error) if target.is_declared_policy => return Err(error.clone()),
            Ok(text) if mentions_statement(text) => {}
            _ => return Ok(None),
        }
        let reads_above = self.reads_above(target.real_path);
        let first_look = self.analyse_with(target, &file, &reads_above, &[])?;
        let is_pending = |finding: &Diagnostic| finding.level == Level::Change || finding.is_unsafe;
        let needs_search = match &first_look.document {
            _ if !reads_above.is_empty() => first_look.findings.iter().any(is_pending),
            // Until its reader is found, there is no telling which rules a policy breaks.
            Some(tree) => tree.root().kind() == Kind::Template || tree.root().get("Statement").is_some(),
            None => false,
        };
        if !needs_search {
            return Ok((!reads_above.is_empty() || target.is_declared_policy).then_some(first_look));
        }
        let paths = self.index.paths_to(target.real_path, target.path);
        let mut claims = self.index.claims(target.path, Sought::Opened).on(&paths);
        let mut analysis = self.analyse_with(target, &file, &claims, &paths)?;
        if analysis.findings.iter().any(is_pending) {
            claims.extend(self.index.claims(target.path, Sought::Handed).on(&paths));
            analysis = self.analyse_with(target, &file, &claims, &paths)?;
        }
        if let Origin::Policy(policy) = &analysis.origin
            && let Some(doubt) = policy.doubt.get()
            && !(policy.calls.is_empty() && policy.possible_calls.is_empty())
        {
            let declared =
                self.analyse_with(&Target { is_declared_policy: true, ..*target }, &file, &claims, &paths);
            let changes =
                |analysis: &Analysis<'_>| analysis.findings.iter().filter(|it| it.fix.is_some()).count();
            analysis.waits_for =
                declared.is_ok_and(|it| changes(&it) > changes(&analysis)).then(|| doubt.clone());
        }
        Ok(Some(analysis))
    }

    fn analyse_with(
        &self,
        target: &Target<'_>,
        file: &Arc<SourceFile>,
        claims: &[(Arc<Claim>, Naming)],
        paths: &[PathBuf],
    ) -> Result<Analysis<'a>, FileError> {
        let text = file.text().map_err(Clone::clone)?;
        let root = self.workspace.files().repository_root(folder_of(target.path));
        let mut policy = PolicyFile::new(root, claims, paths, target.is_declared_policy);
        let parsed = policy.parse(self, text);
        let is_read = !policy.calls.is_empty();
        let origin = Origin::Policy(policy);
        let findings = match &parsed {
            Ok(tree) => Context::findings(self, target.path, &origin, tree),
            Err(error) if target.is_declared_policy || (is_read && error.is_conflict()) => {
                return Err(FileError::syntax(target.path, text, error));
            }
            Err(error) if is_read => vec![not_json(error)],
            Err(_) => Vec::new(),
        };
        Ok(Analysis { findings, waits_for: None, file: file.clone(), document: parsed.ok(), origin })
    }

    /// The calls in the modules at and above a file that read it. Finding these takes no search of the repository.
    fn reads_above(&self, real_path: &Path) -> Vec<(Arc<Claim>, Naming)> {
        let mut known = self.shared.in_modules.borrow_mut();
        let mut reads = Vec::new();
        for folder in up_to_repository_root(self.workspace.files(), folder_of(real_path)) {
            let module = self.workspace.module(folder);
            let claims = known.entry(module.id).or_insert_with(|| claims_in_module(self.workspace, &module));
            reads.extend(
                claims
                    .on(&[real_path.into()])
                    .into_iter()
                    .filter(|(claim, naming)| claim.usage().reads() && *naming == Naming::Known),
            );
        }
        reads
    }

    /// Whether `template_file` renders what a call reads.
    fn reaches_template(&self, claim: &Arc<Claim>) -> bool {
        let flow = Flow { steps: vec![Step::Encoded], ..Flow::default() };
        self.call_readers(claim, &Route::new(flow, Change::Order)).readers.is_in_template
    }

    fn call_readers(&self, claim: &Arc<Claim>, route: &Route) -> Rc<CallReaders> {
        let mut known = self.shared.of_calls.borrow_mut();
        let find = || {
            let mut found = CallReaders::default();
            for place in &claim.places {
                let readers = self.readers_of_call(place, route.clone());
                if readers.effect != Effect::Nothing {
                    found.objector.get_or_insert_with(|| place.clone());
                }
                found.readers.merge(&readers);
            }
            Rc::new(found)
        };
        known.entry((Arc::as_ptr(claim), route.clone())).or_insert_with(find).clone()
    }

    fn readers_of_call(&self, Place { file, span }: &Place, mut route: Route) -> Readers {
        let call = file.tree().ok().and_then(|tree| tree.find(Kind::Call, *span));
        let exit = call.map_or(Exit::FileContent, |call| route.flow.climb(call, None));
        let mut readers =
            self.tracer.readers(&self.workspace.module_of(file.path()), file.path(), &exit, route).0;
        if file.directives().protects(*span) {
            readers.forbid(|| Reason::ProtectedCall);
        }
        readers
    }
}

fn not_json(error: &SyntaxError) -> Diagnostic {
    let message = format!("the policy is not JSON ({error}), so it is left alone");
    Diagnostic::new(Rule::PolicyOrder.name(), Span::empty(error.offset), Level::LeftAlone, message)
}
