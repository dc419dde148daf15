//! The four tools for files.

use assistant::workspace::OUTPUT_LIMIT;
use expect_test::expect;
use serde_json::json;

use crate::folder::Folder;

#[tokio::test]
async fn files_are_read_as_people_save_them() {
    let folder = Folder::new()
        .with("windows.txt", "\u{feff}one\r\ntwo")
        .with("latin.txt", b"caf\xe9")
        .with("image.png", b"\x89PNG\0")
        .with("docs/empty.txt", "");
    let tools = folder.tools(&[]).await;
    let absolute = folder.path("windows.txt");
    for (path, expected) in [
        ("windows.txt", Ok("one\r\ntwo")),
        ("docs/../windows.txt", Ok("one\r\ntwo")),
        (absolute.to_str().unwrap(), Ok("one\r\ntwo")),
        ("docs/empty.txt", Ok("")),
        (
            "latin.txt",
            Ok("caf\u{fffd}\n[the file is not UTF-8, and \u{fffd} stands for its other bytes]"),
        ),
        (
            "image.png",
            Err("cannot read image.png: it is a binary file"),
        ),
        ("docs", Err("cannot read docs: it is not a regular file")),
    ] {
        let result = tools.call("read_file", json!({ "path": path })).await;
        assert_eq!(result.as_deref().map_err(String::as_str), expected);
    }
}

#[tokio::test]
async fn a_file_with_a_byte_order_mark_is_read_searched_and_written_in_its_encoding() {
    let cases: [[&[u8]; 2]; 3] = [
        [b"\xef\xbb\xbf\xc3\xa9", b"\xef\xbb\xbf\xc3\xbc"],
        [b"\xff\xfe\xe9\0", b"\xff\xfe\xfc\0"],
        [b"\xfe\xff\0\xe9", b"\xfe\xff\0\xfc"],
    ];
    for [before, after] in cases {
        let folder = Folder::new().with("a.csv", before);
        let tools = folder.tools(&[]).await;
        let read = tools.call("read_file", json!({"path": "a.csv"})).await;
        let found = tools.call("search", json!({"pattern": "é"})).await;
        assert_eq!([read.unwrap(), found.unwrap()], ["é", "a.csv:1:é\n"]);
        let edit = json!({"path": "a.csv", "content": "ü"});
        tools.call("write_file", edit).await.unwrap();
        assert_eq!(std::fs::read(folder.path("a.csv")).unwrap(), after);
    }
}

#[tokio::test]
async fn long_output_is_cut_and_says_so() {
    let folder = Folder::new().with(
        "long.txt",
        "€€€\n".repeat(OUTPUT_LIMIT).replacen('€', "€€€", 1),
    );
    let tools = folder.tools(&[]).await;
    let text = tools
        .call("read_file", json!({"path": "long.txt"}))
        .await
        .unwrap();
    let (start, note) = text.rsplit_once('\n').unwrap();
    assert_eq!(
        note,
        "[the file goes on; use search to find things in the rest]"
    );
    // The limit falls two bytes into a character.
    assert_eq!(start, &folder.text("long.txt").unwrap()[..OUTPUT_LIMIT - 2]);

    let found = tools.call("search", json!({"pattern": "€"})).await.unwrap();
    let lines = found.strip_suffix("[there is more, which is not shown]\n");
    assert!(lines.unwrap().len() <= OUTPUT_LIMIT);
}

#[tokio::test]
async fn listing_and_search_go_by_name() {
    let folder = Folder::new()
        .with("b.txt", "\u{feff}boat\r\nno\r\nboats")
        .with("a/latin.txt", b"bo\xe2t\nboat")
        .with("a/binary", "boat\0")
        .with("target/built.txt", "boat")
        .with("wide.js", format!("{0}boat{0}", "é".repeat(500)));
    let tools = folder.tools(&[]).await;
    let listing = tools.call("list_dir", json!({"path": ""})).await;
    assert_eq!(listing.unwrap(), "a/\nb.txt\ntarget/\nwide.js\n");

    let search = async |pattern| tools.call("search", json!({ "pattern": pattern })).await;
    let found = search("^boats?$").await.unwrap().replace('\\', "/");
    assert_eq!(found, "a/latin.txt:2:boat\nb.txt:1:boat\nb.txt:3:boats\n");
    let near = format!("wide.js:1:…{}boat{}…\n", "é".repeat(31), "é".repeat(87));
    assert_eq!(search("éboat").await, Ok(near));
    assert_eq!(search("ship").await.unwrap(), "[nothing matches]\n");
    expect![[r#"
        cannot search for (: the pattern is not a regular expression: regex parse error:
            (
            ^
        error: unclosed group"#]]
    .assert_eq(&search("(").await.unwrap_err());
}

#[tokio::test]
async fn a_write_makes_folders_and_leaves_nothing_else() {
    let folder = Folder::new();
    let tools = folder.tools(&[]).await;
    for content in ["a long first text", "second"] {
        let written = tools.call(
            "write_file",
            json!({"path": "a/b/c.txt", "content": content}),
        );
        assert_eq!(
            written.await,
            Ok(format!("wrote {} bytes to a/b/c.txt", content.len()))
        );
        assert_eq!(folder.text("a/b/c.txt").unwrap(), content);
    }
    assert_eq!(
        tools
            .call("list_dir", json!({"path": "a/b"}))
            .await
            .unwrap(),
        "c.txt\n"
    );
    for path in ["a", "", "new/"] {
        let written = tools.call("write_file", json!({"path": path, "content": ""}));
        assert_eq!(
            written.await,
            Err(format!("cannot write {path}: it is not a regular file"))
        );
    }
}

#[cfg(unix)]
mod unix {
    use std::{
        fs::{self, Permissions},
        io::read_to_string,
        os::unix::fs::{PermissionsExt, symlink},
    };

    use super::*;

    #[tokio::test]
    async fn no_path_leaves_the_workspace() {
        let folder = Folder::new()
            .with("../outside/secret.txt", "secret")
            .with("a/b.txt", "");
        symlink("../outside/secret.txt", folder.path("file-link")).unwrap();
        symlink("../outside", folder.path("folder-link")).unwrap();
        symlink(folder.path("../outside"), folder.path("absolute-link")).unwrap();
        symlink("../outside/new.txt", folder.path("dangling-link")).unwrap();
        let tools = folder.tools(&[]).await;
        let through = folder.path("../outside/secret.txt");
        let absolute = through.canonicalize().unwrap();
        for path in [
            "..",
            "../outside/secret.txt",
            "a/../../outside/new.txt",
            "file-link",
            "folder-link",
            "folder-link/secret.txt",
            "folder-link/new/new.txt",
            "absolute-link/secret.txt",
            "dangling-link",
            through.to_str().unwrap(),
            absolute.to_str().unwrap(),
        ] {
            for (tool, verb, arguments) in [
                ("read_file", "read", json!({ "path": path })),
                ("list_dir", "list", json!({ "path": path })),
                (
                    "write_file",
                    "write",
                    json!({"path": path, "content": "changed"}),
                ),
            ] {
                let refusal = format!("cannot {verb} {path}: the path leads outside the workspace");
                assert_eq!(tools.call(tool, arguments).await, Err(refusal));
            }
        }
        let roundabout = json!({"path": "missing/../../outside/new.txt", "content": ""});
        tools.call("write_file", roundabout).await.unwrap_err();
        assert!(!folder.path("missing").exists());
        let found = tools.call("search", json!({"pattern": "secret"})).await;
        assert_eq!(found.unwrap(), "[nothing matches]\n");
        assert_eq!(fs::read_dir(folder.path("../outside")).unwrap().count(), 1);
        assert_eq!(folder.text("../outside/secret.txt").unwrap(), "secret");
    }

    #[tokio::test]
    async fn a_write_is_one_step_that_keeps_links_and_permissions() {
        let folder = Folder::new()
            .with("bin/run.sh", "old")
            .with("locked.txt", "old");
        let script = folder.path("bin/run.sh");
        fs::set_permissions(&script, Permissions::from_mode(0o750)).unwrap();
        fs::set_permissions(folder.path("locked.txt"), Permissions::from_mode(0o444)).unwrap();
        symlink("bin/run.sh", folder.path("link")).unwrap();
        let reader = fs::File::open(&script).unwrap();
        let tools = folder.tools(&[]).await;
        let write = async |path| {
            tools
                .call("write_file", json!({"path": path, "content": "new"}))
                .await
        };

        write("link").await.unwrap();
        assert_eq!(read_to_string(reader).unwrap(), "old");
        assert_eq!(folder.text("bin/run.sh").unwrap(), "new");
        assert_eq!(
            script.metadata().unwrap().permissions().mode() & 0o777,
            0o750
        );
        assert!(folder.path("link").is_symlink());
        assert_eq!(
            write("locked.txt").await.unwrap_err(),
            "cannot write locked.txt: it is read-only"
        );
    }

    #[tokio::test]
    async fn a_pipe_is_not_waited_for() {
        let folder = Folder::new();
        let tools = folder.tools(&[]).await;
        tools
            .call("run_command", json!({"argv": ["mkfifo", "pipe"]}))
            .await
            .unwrap();
        let read = tools.call("read_file", json!({"path": "pipe"})).await;
        assert_eq!(
            read.unwrap_err(),
            "cannot read pipe: it is not a regular file"
        );
        tools
            .call("list_dir", json!({"path": "pipe"}))
            .await
            .unwrap_err();
        let found = tools.call("search", json!({"pattern": "."})).await;
        assert_eq!(found.unwrap(), "[nothing matches]\n");
    }
}
