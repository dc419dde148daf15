//! Flattens `use` trees.

use super::{Import, Lowerer};
use smol_str::SmolStr;
use std::sync::Arc;

impl Lowerer<'_> {
    pub(super) fn imports(
        self,
        tree: &syn::UseTree,
        global: bool,
        prefix: &mut Vec<SmolStr>,
        imports: &mut Vec<Arc<Import>>,
    ) {
        let (name, rename) = match tree {
            syn::UseTree::Path(path) => {
                prefix.push(self.name(&path.ident).text);
                self.imports(&path.tree, global, prefix, imports);
                prefix.pop();
                return;
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.imports(tree, global, prefix, imports));
            }
            syn::UseTree::Glob(_) => {
                return imports.push(Arc::new(Import {
                    global,
                    segments: prefix.clone(),
                    binding: None,
                    types_only: false,
                }));
            }
            syn::UseTree::Name(it) => (&it.ident, None),
            syn::UseTree::Rename(it) if it.rename == "_" => return,
            syn::UseTree::Rename(it) => (&it.ident, Some(self.name(&it.rename).text)),
        };
        let mut segments = prefix.clone();
        let types_only = name == "self" && !prefix.is_empty();
        if !types_only {
            segments.push(self.name(name).text);
        }
        let binding = rename.or_else(|| segments.last().cloned());
        imports.push(Arc::new(Import {
            global,
            segments,
            binding,
            types_only,
        }));
    }
}
