use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::editor::{Editor, position};
use super::*;

fn source_tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_file() {
            files.insert(path.clone(), fs::read(path).unwrap());
        } else if !path.ends_with("target") {
            files.extend(source_tree(&path));
        }
    }
    files
}

#[test]
fn an_unsaved_buffer_gives_what_verify_gives_once_it_is_saved() {
    let project = shop();
    let before = source_tree(&project.directory);
    let mut editor = Editor::start(&project, json!({}));
    editor.open(PROVIDER, NO_CLOCK);
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
    let shown = editor.diagnostics[&editor.uri(CONSUMER)][0].clone();

    editor.change(PROVIDER, json!({ "text": ONE_CLOCK }));
    assert!(editor.settled(CONSUMER).is_empty());
    editor.change(PROVIDER, json!({ "text": NO_CLOCK }));
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
    let closed = json!({ "textDocument": { "uri": editor.uri(PROVIDER) } });
    editor.notify("textDocument/didClose", closed);
    assert!(editor.settled(CONSUMER).is_empty());
    editor.shut_down();
    assert!(source_tree(&project.directory) == before);

    project.write(PROVIDER, NO_CLOCK);
    let output = project.spice("verify --format=json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let [verified] = &report["diagnostics"].as_array().unwrap()[..] else {
        panic!("{report:#}");
    };
    assert_eq!(verified["location"]["uri"], editor.uri(CONSUMER));
    assert_eq!(verified["code"], shown["code"]);
    let first_line = shown["message"].as_str().unwrap().lines().next();
    assert_eq!(verified["message"].as_str(), first_line);
}

#[test]
fn a_file_that_does_not_parse_changes_nothing_on_show() {
    let project = shop();
    let mut editor = Editor::start(&project, json!({}));
    editor.open(PROVIDER, NO_CLOCK);
    editor.settled(CONSUMER);
    let before = editor.diagnostics.clone();
    editor.change(
        PROVIDER,
        json!({ "text": format!("{NO_CLOCK}#[bean]\npub fn wall(") }),
    );
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
    assert_eq!(editor.diagnostics, before);
    editor.change(PROVIDER, json!({ "text": ONE_CLOCK }));
    assert!(editor.settled(CONSUMER).is_empty());
}

#[test]
fn a_mended_library_is_cleared_while_another_member_does_not_parse() {
    const LIBRARY: &str = "parts/src/lib.rs";
    const OTHER: &str = "parts/src/other.rs";
    let project = shop();
    let spicekit = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("spicekit");
    let package = "[package]\nname = 'parts'\nedition = '2024'";
    let dependency = format!("[dependencies]\nspicekit.path = {}", json!(spicekit));
    project.write("parts/Cargo.toml", &format!("{package}\n{dependency}"));
    project.write(LIBRARY, ONE_CLOCK);
    let workspace = "[workspace]\nmembers = ['parts']\n\n[package]";
    project.replace("Cargo.toml", "[package]", workspace);
    let mut lock = project.command(env!("CARGO"), "update --workspace --offline");
    assert!(lock.output().unwrap().status.success());

    let mut editor = Editor::start(&project, json!({}));
    let faulty = ONE_CLOCK.replace("#[bean]", "#[bean(scope = 1)]");
    editor.open(OTHER, &faulty);
    editor.open(LIBRARY, &format!("{faulty}mod other;"));
    assert_eq!(editor.settled(OTHER).len(), 1);
    editor.open(PROVIDER, "#[bean]\npub fn wall(");
    editor.change(OTHER, json!({ "text": "" }));
    assert!(editor.settled(OTHER).is_empty());
    assert_eq!(editor.settled(LIBRARY).len(), 1);
    editor.change(LIBRARY, json!({ "text": ONE_CLOCK }));
    assert!(editor.settled(LIBRARY).is_empty());
}

#[test]
fn positions_and_a_versioned_fix_are_right_in_both_encodings() {
    let project = shop();
    for (encoding, emoji, accent) in [("utf-16", 2, 1), ("utf-8", 4, 2)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut editor = Editor::start(&project, capabilities);
        let version = editor.open(PROVIDER, &TWO_CLOCKS.replace('\n', "\r\n"));
        assert_eq!(editor.settled(CONSUMER), [AMBIGUOUS]);
        let end = &editor.diagnostics[&editor.uri(CONSUMER)][0]["range"]["end"];
        let column = "    /*  */ clock: Arc<crate::clock::Clock>".len() + emoji + accent;
        assert_eq!(*end, position(4, column));

        let fixes = editor.quick_fixes(CONSUMER);
        let mut fixes = fixes.as_array().unwrap().iter();
        let fix = fixes.find(|fix| fix["title"] == "make `steady` primary");
        let change = &fix.unwrap()["edit"]["documentChanges"][0];
        let document = json!({ "uri": editor.uri(PROVIDER), "version": version });
        assert_eq!(change["textDocument"], document);
        let edit = &change["edits"][0];
        assert_eq!(
            edit["range"]["end"],
            position(4, "/*  */ #[bean".len() + emoji)
        );
        editor.change(
            PROVIDER,
            json!({ "range": edit["range"], "text": edit["newText"] }),
        );
        assert!(editor.settled(CONSUMER).is_empty());
        assert!(editor.codes(PROVIDER).is_empty());
        assert_eq!(editor.quick_fixes(CONSUMER), json!([]));
    }
}

#[test]
fn a_watching_editor_reports_the_disk_and_gets_no_fix_for_a_changed_file() {
    let project = shop();
    project.write(PROVIDER, TWO_CLOCKS);
    let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let mut editor = Editor::start(&project, json!({ "workspace": watching }));
    editor.message(|message| message["method"] == "client/registerCapability");
    assert_eq!(editor.quick_fixes(CONSUMER).as_array().unwrap().len(), 2);
    project.write(PROVIDER, NO_CLOCK);
    assert_eq!(editor.quick_fixes(CONSUMER), json!([]));
    let changes = json!([{ "uri": editor.uri(PROVIDER), "type": 2 }]);
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": changes }),
    );
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
}

#[test]
fn files_and_manifests_are_watched_for_an_editor_that_cannot() {
    let project = shop();
    let mut editor = Editor::start(&project, json!({}));
    assert!(editor.settled(CONSUMER).is_empty());
    project.write(PROVIDER, NO_CLOCK);
    editor.wait_for(CONSUMER, &[MISSING]);
    project.replace("Cargo.toml", "[package]", "[package");
    editor.wait_for("Cargo.toml", &["spice.source.cargo"]);
    project.replace("Cargo.toml", "[package", "[package]");
    editor.wait_for("Cargo.toml", &[]);
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
}

#[test]
fn a_missing_lock_file_is_reported_and_not_written() {
    let project = shop();
    let lock = project.directory.join("Cargo.lock");
    fs::remove_file(&lock).unwrap();
    let mut editor = Editor::start(&project, json!({}));
    assert_eq!(editor.settled("Cargo.toml"), ["spice.source.cargo"]);
    let message = &editor.diagnostics[&editor.uri("Cargo.toml")][0]["message"];
    assert!(
        message
            .as_str()
            .unwrap()
            .contains("help: run `cargo fetch`")
    );
    assert!(!lock.exists());
}

#[test]
fn workspaces_are_apart_and_only_the_editors_folders_are_analysed() {
    let (first, second) = (shop(), shop());
    let mut editor = Editor::start(&first, json!({}));
    let second_root = spicekit_compiler::diagnostic::file_uri(&second.directory);
    let first_root = std::mem::replace(&mut editor.root, second_root);
    editor.open(PROVIDER, TWO_CLOCKS);
    assert!(editor.settled(CONSUMER).is_empty());

    let folders = json!([{ "uri": editor.root, "name": "second" }]);
    let event = json!({ "event": { "added": folders, "removed": [] } });
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    assert_eq!(editor.settled(CONSUMER), [AMBIGUOUS]);
    let second_root = std::mem::replace(&mut editor.root, first_root);
    assert!(editor.settled(CONSUMER).is_empty());
    editor.open(PROVIDER, NO_CLOCK);
    assert_eq!(editor.settled(CONSUMER), [MISSING]);

    editor.root = second_root;
    assert_eq!(editor.settled(CONSUMER), [AMBIGUOUS]);
    let event = json!({ "event": { "added": [], "removed": folders } });
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    assert!(editor.settled(CONSUMER).is_empty());
}

#[cfg(unix)]
#[test]
fn a_folder_behind_a_link_keeps_the_editors_spelling() {
    let project = shop();
    let link = project.directory.with_file_name("100% link");
    std::os::unix::fs::symlink(&project.directory, &link).unwrap();
    // A source folder is a link too.
    let shared = project.directory.with_file_name("shared");
    fs::create_dir(&shared).unwrap();
    fs::rename(project.directory.join(PROVIDER), shared.join("mod.rs")).unwrap();
    std::os::unix::fs::symlink(shared, project.directory.join("src/clock")).unwrap();
    let mut editor = Editor::launch(&project);
    editor.initialize(&link, json!({}));
    editor.open("src/clock/mod.rs", NO_CLOCK);
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
}
