//! Where the journals are, and who cannot reach them.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use crate::{
    folder::Folder,
    mock::{Mock, text},
    program::{assistant, run},
};

#[tokio::test]
async fn by_default_they_are_private_in_the_data_folder() {
    let (folder, mock) = (Folder::new(), Mock::start([text("Hello.")]).await);
    let mut command = assistant(&folder, &mock.url);
    command
        .env_remove("SPICE_ASSISTANT_DATA_DIR")
        .env("HOME", folder.path(""));
    assert_eq!(run(command.args(["ask", "Go"])).await.stdout, "Hello.\n");
    let journals = folder.path(".local/share/spicekit-assistant/journals");
    assert_eq!(
        fs::metadata(&journals).unwrap().permissions().mode() & 0o777,
        0o700
    );
    assert_ne!(fs::read_dir(journals).unwrap().count(), 0);
}

#[tokio::test]
async fn a_data_folder_that_cannot_be_made_is_named() {
    let (folder, mock) = (Folder::new().with("../data", ""), Mock::start([]).await);
    let finished = run(assistant(&folder, &mock.url).args(["ask", "Go"])).await;
    assert_eq!(finished.code, Some(1));
    assert!(
        finished.stderr.contains("cannot use `assistant.data-dir`"),
        "{finished:?}"
    );
}

#[tokio::test]
async fn the_file_tools_keep_out_of_journals_in_the_workspace() {
    let folder = Folder::new()
        .with("data/journals/old.db", "Marigold")
        .with("data/journals.txt", "Marigold");
    symlink("data/journals", folder.path("link")).unwrap();
    symlink("data/journals/old.db", folder.path("file")).unwrap();
    symlink("data/journals/new.db", folder.path("dangling")).unwrap();
    let data = folder.path("data");
    let tools = folder
        .tools(&[("assistant.data-dir", data.to_str().unwrap())])
        .await;

    let absolute = format!("{}/journals/old.db", data.display());
    for path in [
        "data/journals",
        "data/journals/old.db",
        "./data/../data/journals/new/new.db",
        "link",
        "link/old.db",
        "file",
        &absolute,
    ] {
        for (tool, arguments) in [
            ("read_file", json!({ "path": path })),
            ("list_dir", json!({ "path": path })),
            ("write_file", json!({ "path": path, "content": "" })),
        ] {
            let problem = tools.call(tool, arguments).await.unwrap_err();
            assert!(problem.ends_with("journals are private"), "{problem}");
        }
    }
    for path in ["dangling", "missing/../data/journals/new.db"] {
        tools
            .call("write_file", json!({ "path": path, "content": "" }))
            .await
            .unwrap_err();
    }
    assert_eq!(folder.text("data/journals/new.db"), None);
    let found = tools.call("search", json!({"pattern": "Marigold"})).await;
    assert_eq!(found.unwrap(), "data/journals.txt:1:Marigold\n");
}
