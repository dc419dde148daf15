//! The editor's requests. Each gets one response: its answer, or why there is none.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use gen_lsp_types::{CodeActionKind, CodeActionParams, TextDocumentPositionParams, Uri};
use lsp_server::{ErrorCode, Request, RequestId, Response};
use serde_json::{Value, from_value};
use spicekit_compiler::Cancellation;
use spicekit_compiler::editor::QueryKind;

use super::{Phase, Session};
use crate::worker::{Question, Subject};
use crate::{answers, capabilities};

/// A request that a worker has.
pub(super) struct Pending {
    pub(super) root: PathBuf,
    pub(super) cancellation: Cancellation,
    path: PathBuf,
    /// `None` for quick fixes.
    kind: Option<QueryKind>,
}

impl Pending {
    /// An editor asks for completions once, and narrows them itself as the user types on.
    pub(super) fn outlives_edits(&self) -> bool {
        self.kind == Some(QueryKind::Completion)
    }
}

impl Session<'_> {
    pub(super) fn on_request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let asked = match (self.phase, method.as_str()) {
            (Phase::Uninitialized, "initialize") => return self.initialize(id, &params),
            (Phase::Uninitialized, _) => {
                return self.refuse(
                    id,
                    ErrorCode::ServerNotInitialized,
                    "send `initialize` first",
                );
            }
            (Phase::ShutDown, _) | (_, "initialize") => {
                let reason = format!("it is too late for `{method}`");
                return self.refuse(id, ErrorCode::InvalidRequest, &reason);
            }
            (_, "shutdown") => {
                self.cancel(ErrorCode::RequestCanceled, |_, _| true)?;
                self.workspaces.stop();
                self.phase = Phase::ShutDown;
                return self.respond(Response::new_ok(id, ()));
            }
            (_, "textDocument/codeAction") => from_value(params).map(|asked: CodeActionParams| {
                let only = asked.context.only;
                only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QuickFix))
                    .then_some((asked.text_document.uri, Subject::QuickFixes(asked.range)))
            }),
            _ => {
                let Some(kind) = answers::query_kind(&method) else {
                    let reason = format!("`{method}` is not supported");
                    return self.refuse(id, ErrorCode::MethodNotFound, &reason);
                };
                from_value(params).map(|at: TextDocumentPositionParams| {
                    Some((at.text_document.uri, Subject::Position(kind, at.position)))
                })
            }
        };
        match asked {
            Ok(Some((uri, subject))) => self.ask(id, &uri, subject),
            Ok(None) => self.respond(Response::new_ok(id, ())),
            Err(error) => self.refuse(id, ErrorCode::InvalidParams, &error.to_string()),
        }
    }

    fn initialize(&mut self, id: RequestId, parameters: &Value) -> io::Result<()> {
        self.phase = Phase::Running;
        self.documents.encoding = capabilities::encoding(parameters);
        self.documents.folders = capabilities::folders(parameters);
        let polls = !capabilities::can_watch(parameters);
        self.workspaces.polls.store(polls, Ordering::Relaxed);
        let capabilities = capabilities::of_server(self.documents.encoding);
        self.respond(Response::new_ok(id, capabilities))
    }

    fn ask(&mut self, id: RequestId, uri: &Uri, subject: Subject) -> io::Result<()> {
        let path = self.documents.path(uri);
        let root = path.as_ref().and_then(|path| self.workspaces.root_of(path));
        let Some((path, root)) = path.zip(root) else {
            return self.respond(Response::new_ok(id, ()));
        };
        let kind = match subject {
            Subject::Position(kind, _) => Some(kind),
            Subject::QuickFixes(_) => None,
        };
        self.cancel(ErrorCode::RequestCanceled, |older_id, older| {
            *older_id == id || (kind.is_some() && older.kind == kind && older.path == path)
        })?;
        let question = Question {
            id: id.clone(),
            path: path.clone(),
            subject,
        };
        let cancellation = self.workspaces.by_root[&root].submit(&self.documents, Some(question));
        let pending = Pending {
            root,
            cancellation,
            path,
            kind,
        };
        self.pending.insert(id, pending);
        Ok(())
    }

    /// Stops the chosen requests, and answers them at once.
    pub(super) fn cancel(
        &mut self,
        code: ErrorCode,
        is_chosen: impl Fn(&RequestId, &Pending) -> bool,
    ) -> io::Result<()> {
        let chosen = self
            .pending
            .extract_if(.., |id, pending| is_chosen(id, pending));
        let chosen: Vec<_> = chosen.collect();
        for (_, pending) in &chosen {
            pending.cancellation.cancel();
        }
        (chosen.into_iter())
            .try_for_each(|(id, _)| self.refuse(id, code, "the answer is no longer wanted"))
    }

    pub(super) fn refuse(
        &mut self,
        id: RequestId,
        code: ErrorCode,
        reason: &str,
    ) -> io::Result<()> {
        self.respond(Response::new_err(id, code as i32, reason.to_owned()))
    }

    pub(super) fn respond(&mut self, response: Response) -> io::Result<()> {
        self.pending.remove(&response.id);
        self.send(response)
    }
}
