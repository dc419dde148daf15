//! Refuses an annotation that the `spice` command cannot see.
//!
//! The span of an attribute says where its `#` was written. If that is not among the attributes
//! of an item of that file, the annotation is in a function body or came out of a macro, and
//! would be ignored. Wherever the evidence is incomplete, the annotation is accepted.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use proc_macro::{Span, TokenStream};
use spicekit_lexical::Placements;

use crate::host;
use crate::item::{Item, ItemKind};
use crate::output::{code, compile_error};

const NESTED: &str = "`spice` cannot see this annotation, because it is inside a function body or \
    comes from a macro; write it, and its item, directly in a module or an impl block";
const BUILT: &str = "`spice` cannot see this annotation, because a build script wrote it; move it, \
    and its item, into a source file of the package";

/// One rustc process compiles one crate, so a file cannot go stale in here.
static FILES: Mutex<BTreeMap<PathBuf, Option<Placements>>> = Mutex::new(BTreeMap::new());

/// A compile error, if the annotation being expanded is hidden.
pub(crate) fn refuse_if_hidden(item: &Item) -> Option<TokenStream> {
    refuse_unless(|placements, offset| {
        let name = item
            .trees
            .get(item.keyword + 1)
            .filter(|_| item.kind != ItemKind::Impl)
            .map(ToString::to_string);
        placements.is_on_item(
            offset,
            name.as_deref().map(|name| name.trim_start_matches("r#")),
        )
    })
}

/// A compile error, if the marker being expanded is hidden.
pub(crate) fn refuse_hidden_marker() -> Option<TokenStream> {
    refuse_unless(Placements::starts_item)
}

fn refuse_unless(is_seen: impl Fn(&Placements, usize) -> bool) -> Option<TokenStream> {
    if host::is_editor() {
        return None;
    }
    let message = fault(Span::call_site(), is_seen).filter(|_| !host::is_doc_test())?;
    // Tests may declare what they like. Code that is not theirs is also built without them.
    let mut output = code("#[cfg(not(test))]");
    output.extend(compile_error(message));
    Some(output)
}

fn fault(span: Span, is_seen: impl Fn(&Placements, usize) -> bool) -> Option<&'static str> {
    let file = span.local_file()?;
    if env::var_os("OUT_DIR").is_some_and(|folder| !folder.is_empty() && file.starts_with(folder)) {
        return Some(BUILT);
    }
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let placements = files
        .entry(file)
        .or_insert_with_key(|file| fs::read_to_string(file).ok().map(Placements::new))
        .as_ref()?;
    let offset = placements.offset(span.line(), span.column())?;
    if is_seen(placements, offset) {
        return None;
    }
    // The file proves nothing unless it is the text that rustc read.
    let compiled = span.source_text()?;
    placements.text()[offset..]
        .starts_with(compiled.lines().next()?)
        .then_some(NESTED)
}
