//! What Git ignores: `.gitignore` files and `.git/info/exclude`.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The ignore rules in force in a folder, nearest last.
#[derive(Clone, Default)]
pub struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// The rules of the folders above `folder`, up to the top of its work tree if it is in one.
    pub fn above(folder: &Path, git_root: Option<&Path>) -> Self {
        let is_in_reach = |above: &&Path| git_root.is_none_or(|root| above.starts_with(root));
        let above: Vec<_> = folder.ancestors().skip(1).take_while(is_in_reach).collect();
        above.into_iter().rfold(Self::default(), Self::entering)
    }

    /// Adds the rules of a folder that has not been listed.
    fn entering(self, folder: &Path) -> Self {
        self.within(folder, |name| folder.join(name).exists())
    }

    /// Adds the rules of a folder, given whether it has an entry of some name.
    pub fn within(mut self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        if has(".git") {
            // The rules above belong to another repository.
            self.0.clear();
            self.add(folder, ".git/info/exclude");
        }
        if has(".gitignore") {
            self.add(folder, ".gitignore");
        }
        self
    }

    fn add(&mut self, folder: &Path, file: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        // Like Git, skip a file or a pattern that cannot be read.
        builder.add(folder.join(file));
        self.0.extend(builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut matches = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }
}
