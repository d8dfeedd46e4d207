//! Imports run one way, as docs/architecture.md says.

mod support;

use support::{files_below, project_path};

/// Each module may use those before it.
const LAYERS: [&str; 11] =
    ["syntax", "edit", "catalog", "policy", "lang", "compare", "module", "format", "plan", "align", "cli"];

#[test]
fn no_module_imports_one_above_it() {
    for (rank, layer) in LAYERS.iter().enumerate() {
        let files = files_below(&project_path("src").join(layer));
        assert!(!files.is_empty(), "there is no module `{layer}`");
        for (name, text) in files {
            let text = String::from_utf8(text).unwrap();
            for above in &LAYERS[rank + 1..] {
                assert!(!text.contains(&format!("crate::{above}")), "{layer}/{name} imports {above}");
            }
        }
    }
}
