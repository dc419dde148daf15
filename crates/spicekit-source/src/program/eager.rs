//! Finds and loads the crates that make up the selected package's own source.

use super::Program;
use crate::syntax::ItemKind;
use crate::{CrateId, CrateKind, ItemId, ModuleId, Origin, Type};

impl Program {
    /// The `PACKAGE` constant that makes this module, or crate root, an installable package.
    pub fn manifest_in(&self, module: ModuleId) -> Option<ItemId> {
        let item = self.value_in(module, "PACKAGE")?;
        let ItemKind::Const { ty, .. } = &self.item(item).kind else {
            return None;
        };
        let Ok(Type::Named { definition, .. }) = self.resolve_type(item, ty) else {
            return None;
        };
        (definition.name() == "Package" && definition.package()?.framework).then_some(item)
    }

    /// An installable crate may never be installed, so only its root file is read.
    pub(super) fn load_eager_crates(&self) {
        let graph = self.graph();
        let mut pending: Vec<CrateId> = graph
            .binaries()
            .iter()
            .rev()
            .copied()
            .chain(graph.library())
            .collect();
        while let Some(krate) = pending.pop() {
            if self.crates[krate.index()].eager.replace(true) {
                continue;
            }
            self.all_modules(krate);
            let dependencies = graph
                .get(krate)
                .dependencies
                .iter()
                .map(|dependency| dependency.id);
            pending.extend(dependencies.filter(|&id| {
                let target = graph.get(id);
                target.package.origin == Origin::Path
                    && !target.package.framework
                    && target.kind != CrateKind::ProcMacro
                    && self.manifest_in(self.root(id)).is_none()
            }));
        }
    }
}
