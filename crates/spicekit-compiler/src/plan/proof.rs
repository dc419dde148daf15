//! Renders the proof that the types which analysis told apart are different to rustc too.
//!
//! Each type gets its own `Key`. If two were one type, it would have two keys, and rustc could not
//! infer the `_`. Without this, a missed alias could leave a `Vec` or an `Option` silently empty.

use std::collections::{BTreeMap, BTreeSet};

use super::{spelling::plain, writer::Writer};
use crate::{identifiers::stable_hash, model::Model};

pub(super) fn render(model: &Model) -> Writer {
    let provided = model
        .beans
        .iter()
        .flat_map(|bean| &bean.exposures)
        .map(|exposure| &exposure.ty);
    let requested = model.dependencies().map(|(_, dependency)| &dependency.ty);
    let types: BTreeMap<_, _> = provided
        .chain(requested)
        .map(|ty| (&ty.key, &ty.spelling))
        .collect();
    let mut spellings: Vec<String> = types
        .into_values()
        .map(|spelling| plain(spelling))
        .collect();
    spellings.sort_unstable();

    let mut out = Writer::new(
        "proof.rs",
        "proof",
        "Has rustc confirm that these are all different types.",
    );
    out.line("trait Key<const I: u32> {}");
    out.line("fn one<T: ?Sized + Key<I>, const I: u32>() {}");
    let mut keys = BTreeSet::new();
    for spelling in spellings {
        // A key comes from the type's name, so that adding a type renumbers no other.
        let mut key = stable_hash(&spelling);
        while !keys.insert(key) {
            key = key.wrapping_add(1);
        }
        if keys.len() == 1 {
            out.gap();
        }
        out.line(format!("impl Key<{key:#010x}> for {spelling} {{}}"));
        out.assign("const _: fn()", &format!("one::<{spelling}, _>").into());
    }
    out
}
