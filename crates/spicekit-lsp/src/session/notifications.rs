//! What the editor tells of its documents, its folders and the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Notification, Request, RequestId};
use serde_json::from_value;

use super::Session;
use crate::uris::Folder;
use crate::{capabilities, disk};

#[derive(serde::Deserialize)]
struct Cancel {
    id: RequestId,
}

impl Session<'_> {
    pub(super) fn on_notification(&mut self, notification: Notification) -> io::Result<()> {
        let Notification { method, params } = notification;
        let handled = match method.as_str() {
            "initialized" => Ok(self.on_initialized()),
            "textDocument/didOpen" => from_value(params).map(|params| self.on_open(params)),
            "textDocument/didChange" => from_value(params).map(|params| self.on_change(params)),
            "textDocument/didClose" => from_value(params).map(|params| self.on_close(params)),
            "textDocument/didSave" => {
                from_value(params).map(|saved: lsp::DidSaveTextDocumentParams| {
                    self.on_disk([saved.text_document.uri])
                })
            }
            "workspace/didChangeWatchedFiles" => {
                from_value(params).map(|watched: lsp::DidChangeWatchedFilesParams| {
                    self.on_disk(watched.changes.into_iter().map(|change| change.uri))
                })
            }
            "workspace/didChangeWorkspaceFolders" => {
                from_value(params).map(|params| self.on_folders(params))
            }
            "$/cancelRequest" => from_value(params).map(|Cancel { id }| {
                self.cancel(ErrorCode::RequestCanceled, |other, _| *other == id)
            }),
            _ => Ok(Ok(())),
        };
        handled.unwrap_or_else(|error| {
            let message = format!("ignored a malformed `{method}`: {error}");
            let parameters = lsp::LogMessageParams::new(lsp::MessageType::Warning, message);
            self.notify("window/logMessage", parameters)
        })
    }

    fn on_initialized(&mut self) -> io::Result<()> {
        if !self.workspaces.polls.load(Ordering::Relaxed) {
            let method = "client/registerCapability".to_owned();
            self.send(Request::new(0.into(), method, capabilities::watchers()))?;
        }
        self.discover(false)
    }

    fn on_open(&mut self, opened: lsp::DidOpenTextDocumentParams) -> io::Result<()> {
        let document = opened.text_document;
        let Some(path) = self.documents.path(&document.uri) else {
            return Ok(());
        };
        self.set_text(&path, document.uri, document.version, document.text)?;
        self.discover(false)
    }

    fn on_change(&mut self, change: lsp::DidChangeTextDocumentParams) -> io::Result<()> {
        let uri = change.text_document.text_document_identifier.uri;
        if let Some(path) = self.documents.path(&uri)
            && let Some(text) = self.documents.changed(&path, change.content_changes)
        {
            self.set_text(&path, uri, change.text_document.version, text)?;
        }
        Ok(())
    }

    fn set_text(
        &mut self,
        path: &Path,
        uri: lsp::Uri,
        version: i32,
        text: String,
    ) -> io::Result<()> {
        if let Err(reason) = self.documents.set(path, uri, version, text) {
            self.show_error(reason)?;
        }
        self.analyze(|workspaces, root| workspaces.depends_on(root, path))
    }

    fn on_close(&mut self, closed: lsp::DidCloseTextDocumentParams) -> io::Result<()> {
        let Some(path) = self.documents.path(&closed.text_document.uri) else {
            return Ok(());
        };
        self.documents.close(&path);
        self.publication.forget(&path);
        self.analyze(|workspaces, root| workspaces.depends_on(root, &path))?;
        self.discover(false)
    }

    /// A path dependency can be anywhere, so a change on disk concerns every workspace.
    fn on_disk(&mut self, uris: impl IntoIterator<Item = lsp::Uri>) -> io::Result<()> {
        let paths = uris.into_iter().filter_map(|uri| self.documents.path(&uri));
        let paths: Vec<PathBuf> = paths.collect();
        self.analyze(|_, root| paths.iter().any(|path| !disk::is_built(path, root)))?;
        match paths.iter().any(|path| path.ends_with(disk::MANIFEST)) {
            true => self.discover(true),
            false => Ok(()),
        }
    }

    fn on_folders(&mut self, change: lsp::DidChangeWorkspaceFoldersParams) -> io::Result<()> {
        let folder = |folder: &lsp::WorkspaceFolder| Folder::new(&folder.uri);
        let removed: Vec<Folder> = change.event.removed.iter().filter_map(folder).collect();
        let folders = &mut self.documents.folders;
        folders.retain(|folder| !removed.contains(folder));
        folders.extend(change.event.added.iter().filter_map(folder));
        self.discover(false)
    }
}
