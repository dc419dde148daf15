//! Lists the names of a module, for an editor to offer.

use std::collections::BTreeSet;

use super::Program;
use crate::ModuleId;
use crate::syntax::Path;

impl Program {
    /// The names that a module declares or imports, sorted. Those behind its globs are listed
    /// whether or not they are visible, so resolve a name before relying on it.
    pub fn names_in(&self, module: ModuleId) -> Vec<String> {
        let (mut names, mut seen) = (BTreeSet::new(), BTreeSet::from([module]));
        let mut pending = vec![module];
        while let Some(module) = pending.pop() {
            let scope = self.scope(module);
            names.extend(scope.bindings.keys().map(|name| name.as_str()));
            let imports = scope.globs.iter().map(|glob| &glob.import);
            for import in imports.filter(|import| !import.segments.is_empty()) {
                let path = Path {
                    global: import.global,
                    ..Path::of_names(import.segments.iter().map(|name| name.as_str()))
                };
                let target = self.resolve_module(module, &path);
                pending.extend(target.filter(|&target| seen.insert(target)));
            }
        }
        names.into_iter().map(str::to_owned).collect()
    }
}
