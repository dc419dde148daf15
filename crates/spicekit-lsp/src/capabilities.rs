//! What the editor and the server tell each other at the start.

use serde_json::{Value, json};

use crate::disk;
use crate::text::Encoding;
use crate::uris::Folder;

/// UTF-8 is what the compiler counts in, so it is taken where it is offered.
pub(crate) fn encoding(initialize: &Value) -> Encoding {
    match initialize["capabilities"]["general"]["positionEncodings"].as_array() {
        Some(offered) if offered.iter().any(|name| name == "utf-8") => Encoding::Utf8,
        _ => Encoding::Utf16,
    }
}

pub(crate) fn can_watch(initialize: &Value) -> bool {
    initialize["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true
}

pub(crate) fn folders(initialize: &Value) -> Vec<Folder> {
    let uris: Vec<&Value> = match initialize["workspaceFolders"].as_array() {
        Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
        None => vec![&initialize["rootUri"]],
    };
    let folder = |uri: &Value| Folder::new(&uri.as_str()?.into());
    uris.into_iter().filter_map(folder).collect()
}

pub(crate) fn of_server(encoding: Encoding) -> Value {
    json!({
        "serverInfo": { "name": "spice", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": match encoding {
                Encoding::Utf8 => "utf-8",
                Encoding::Utf16 => "utf-16",
            },
            "textDocumentSync": {
                "openClose": true,
                "change": gen_lsp_types::TextDocumentSyncKind::Incremental,
                "save": true,
            },
            "completionProvider": { "triggerCharacters": ["[", "(", ",", "=", "\"", ":", "."] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "implementationProvider": true,
            "referencesProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

/// The parameters of the request that the editor watch the disk.
pub(crate) fn watchers() -> Value {
    let watchers = disk::PATTERNS.map(|pattern| json!({ "globPattern": pattern }));
    json!({ "registrations": [{
        "id": "inputs",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": watchers },
    }] })
}
