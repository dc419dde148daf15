use super::{Entry, TABLE, lookup, prelude_module};

/// Walks a path one segment at a time, as the resolver does.
fn resolve(path: &'static str) -> Option<Entry> {
    let mut segments = path.split("::");
    let root = Entry::Module {
        path: segments.next()?,
    };
    segments.try_fold(root, |entry, name| match entry {
        Entry::Module { path } => lookup(path, name),
        _ => None,
    })
}

fn a_type(path: &'static str, spelling: &'static str, generics: &'static str) -> Option<Entry> {
    Some(Entry::Type {
        path,
        spelling,
        generics,
    })
}

fn an_alias(generics: &'static str, target: &'static str) -> Option<Entry> {
    Some(Entry::Alias { generics, target })
}

#[test]
fn every_row_is_reachable_and_every_spelling_leads_back() {
    for row in TABLE.lines().filter(|row| !row.starts_with('#')) {
        let (path, _) = row.split_once('\t').unwrap();
        let entry = resolve(path).unwrap_or_else(|| panic!("`{path}` is not reachable"));
        if let Entry::Type { path, spelling, .. } | Entry::Trait { path, spelling, .. } = entry {
            assert_eq!([resolve(path), resolve(spelling)], [Some(entry); 2]);
        }
    }
}

#[test]
fn re_exports_share_one_definition() {
    let map = "std::collections::HashMap";
    let hash_map = a_type(map, map, "K, V, S = std::hash::RandomState");
    let duration = a_type("core::time::Duration", "std::time::Duration", "");
    let tree = a_type(
        "alloc::collections::BTreeMap",
        "std::collections::BTreeMap",
        "K, V",
    );
    for (path, expected) in [
        ("std::collections::HashMap", hash_map),
        ("std::collections::hash_map::HashMap", hash_map),
        ("std::time::Duration", duration),
        ("core::time::Duration", duration),
        ("std::collections::btree_map::BTreeMap", tree),
        ("alloc::collections::btree_map::BTreeMap", tree),
        (
            "std::collections::Bound",
            a_type("core::ops::Bound", "std::ops::Bound", "T"),
        ),
        (
            "std::os::unix::prelude::OwnedFd",
            a_type("std::os::fd::OwnedFd", "std::os::fd::OwnedFd", ""),
        ),
    ] {
        assert_eq!(resolve(path), expected, "{path}");
    }
    assert_eq!(
        resolve("std::io::prelude::Read"),
        Some(Entry::Trait {
            path: "std::io::Read",
            spelling: "std::io::Read",
            generics: ""
        })
    );
}

#[test]
fn namesakes_and_types_from_one_macro_stay_apart() {
    for [first, second] in [
        ["std::sync::Weak", "std::rc::Weak"],
        ["std::fmt::Write", "std::io::Write"],
        ["std::sync::atomic::AtomicU8", "std::sync::atomic::AtomicI8"],
        ["std::str::Split", "std::str::RSplit"],
        ["std::arch::x86_64::__m128", "std::arch::x86_64::__m128i"],
        [
            "std::os::unix::ffi::OsStrExt",
            "std::os::wasi::ffi::OsStrExt",
        ],
        ["std::panic::PanicHookInfo", "core::panic::PanicInfo"],
    ] {
        assert_ne!(resolve(first).unwrap(), resolve(second).unwrap());
    }
}

#[test]
fn generics_lose_bounds_and_allocators() {
    for (path, expected) in [
        ("std::sync::Arc", "T"),
        ("std::borrow::Cow", "'a, B"),
        ("std::fmt::Formatter", "'a"),
        ("std::sync::LazyLock", "T, F = fn() -> T"),
        ("std::ops::ControlFlow", "B, C = ()"),
        ("std::array::IntoIter", "T, const N: usize"),
        ("std::ops::Add", "Rhs = Self"),
    ] {
        let Some(Entry::Type { generics, .. } | Entry::Trait { generics, .. }) = resolve(path)
        else {
            panic!("`{path}` is neither a type nor a trait");
        };
        assert_eq!(generics, expected, "{path}");
    }
}

#[test]
fn aliases_have_absolute_targets() {
    for (path, generics, target) in [
        (
            "std::io::Result",
            "T",
            "std::result::Result<T, std::io::Error>",
        ),
        (
            "core::fmt::Result",
            "",
            "std::result::Result<(), std::fmt::Error>",
        ),
        (
            "std::thread::Result",
            "T",
            "std::result::Result<T, std::boxed::Box<dyn std::any::Any + std::marker::Send + 'static>>",
        ),
        ("std::num::NonZeroU32", "", "std::num::NonZero<u32>"),
        (
            "std::panic::PanicInfo",
            "'a",
            "std::panic::PanicHookInfo<'a>",
        ),
        ("std::os::raw::c_int", "", "std::ffi::c_int"),
        ("std::ffi::c_int", "", "i32"),
        ("std::primitive::u8", "", "u8"),
    ] {
        assert_eq!(resolve(path), an_alias(generics, target), "{path}");
    }
}

#[test]
fn an_alias_that_depends_on_the_platform_is_a_type_of_its_own() {
    assert_eq!(
        resolve("std::ffi::c_long"),
        a_type("core::ffi::c_long", "std::ffi::c_long", "")
    );
    assert_eq!(
        resolve("std::os::raw::c_long"),
        an_alias("", "std::ffi::c_long")
    );
}

#[test]
fn the_prelude_follows_the_edition() {
    let editions = [2015, 2018, 2021, 2024];
    let vector = a_type("alloc::vec::Vec", "std::vec::Vec", "T");
    assert_eq!(
        editions.map(|edition| lookup(prelude_module(edition), "Vec")),
        [vector; 4]
    );
    let known = |name| editions.map(|edition| lookup(prelude_module(edition), name).is_some());
    assert_eq!(known("TryFrom"), [false, false, true, true]);
    assert_eq!(known("Future"), [false, false, false, true]);
    assert_eq!(known("Arc"), [false; 4]);
}

#[test]
fn unstable_private_and_unknown_names_are_absent() {
    for (module, name) in [
        ("std", "simd"),
        ("std::alloc", "Global"),
        ("std::collections", "hash"),
        ("std::mem", "swap"),
        ("std::sync", "Ar"),
        ("std::sync", "Ärc"),
        ("", ""),
        ("zebra", "Vec"),
    ] {
        assert_eq!(lookup(module, name), None, "{module}::{name}");
    }
}
