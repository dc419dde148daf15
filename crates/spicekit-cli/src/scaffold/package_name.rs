//! Which names a new package may have.
//!
//! These are cargo's rules. What cargo only warns about is refused too where it would break the
//! package, whose binary and tests name its library.

use super::Template;
use crate::writing::is_windows_device;

const KEYWORDS: &str = "_ Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// Says why a name cannot be used.
pub(crate) fn fault(name: &str, template: Template) -> Option<&'static str> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let crate_name = name.replace('-', "_");
    let is_among = |words: &str| words.split(' ').any(|word| word == crate_name);
    Some(if !name.chars().all(is_allowed) {
        "it may have only ASCII letters, digits, `-` and `_`"
    } else if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        "it must start with a letter or `_`"
    } else if is_among(KEYWORDS) {
        "it is a Rust keyword"
    } else if is_among("alloc core proc_macro std test") {
        "it is the name of a library that comes with Rust"
    } else if is_among("build deps examples incremental") {
        "cargo has a build folder of that name"
    } else if template.depends_on(&crate_name) {
        "the package depends on a crate of that name"
    } else if is_windows_device(name) {
        "it names a device on Windows"
    } else {
        return None;
    })
}
