//! The main loop: the protocol's life cycle, and what the workers send back.

mod notifications;
mod requests;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};

use gen_lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams};
use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use spicekit_compiler::Cancellation;

use crate::documents::Documents;
use crate::findings::Report;
use crate::framing::{self, Received};
use crate::publication::Publication;
use crate::worker::Outcome;
use crate::workspaces::Workspaces;
use crate::{Analyzer, Ending};
use requests::Pending;

const PANIC: &str = "the analysis failed, which is a bug in Spicekit; the server's log has the \
    details, and the next edit tries again";

pub(crate) enum Event {
    Received(Received),
    Finished {
        root: PathBuf,
        /// The request that the job answers, if it is no analysis.
        id: Option<RequestId>,
        cancellation: Cancellation,
        outcome: Outcome,
    },
    /// A worker saw a change below its root.
    DiskChanged(PathBuf),
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

pub(crate) struct Session<'a> {
    output: &'a mut dyn Write,
    phase: Phase,
    documents: Documents,
    workspaces: Workspaces,
    publication: Publication,
    pending: BTreeMap<RequestId, Pending>,
    /// Whether the last analysis panicked, so that the user is told once and not at every key.
    is_failing: bool,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        analyzer: Analyzer,
        events: Sender<Event>,
        output: &'a mut dyn Write,
    ) -> Self {
        Self {
            output,
            phase: Phase::Uninitialized,
            documents: Documents::default(),
            workspaces: Workspaces::new(analyzer, events),
            publication: Publication::default(),
            pending: BTreeMap::new(),
            is_failing: false,
        }
    }

    pub(crate) fn run(mut self, events: &Receiver<Event>) -> io::Result<Ending> {
        let served = self.serve(events);
        for pending in self.pending.values() {
            pending.cancellation.cancel();
        }
        self.workspaces.stop();
        served.map(|()| match self.phase {
            Phase::ShutDown => Ending::Orderly,
            _ => Ending::Abrupt,
        })
    }

    fn serve(&mut self, events: &Receiver<Event>) -> io::Result<()> {
        for event in events {
            match event {
                Event::Stop => break,
                Event::Received(Err((code, reason))) => {
                    framing::refuse(self.output, code, &reason)?
                }
                Event::Received(Ok(Message::Request(request))) => self.on_request(request)?,
                Event::Received(Ok(Message::Notification(exit))) if exit.method == "exit" => break,
                _ if self.phase != Phase::Running => {}
                Event::Received(Ok(Message::Notification(notification))) => {
                    self.on_notification(notification)?;
                }
                // The server's only request is that the editor watch the disk.
                Event::Received(Ok(Message::Response(response))) => {
                    let is_refused = response.response_result.is_err();
                    (self.workspaces.polls).fetch_or(is_refused, Ordering::Relaxed);
                }
                Event::DiskChanged(root) => {
                    self.analyze(|_, other| other == root)?;
                    self.discover(true)?;
                }
                Event::Finished { cancellation, .. } if cancellation.is_cancelled() => {}
                Event::Finished {
                    root, id, outcome, ..
                } => self.on_finished(&root, id, outcome)?,
            }
        }
        Ok(())
    }

    fn on_finished(
        &mut self,
        root: &Path,
        id: Option<RequestId>,
        outcome: Outcome,
    ) -> io::Result<()> {
        match (id, outcome) {
            (_, Outcome::Analysed(report)) => self.on_analysed(root, report),
            (Some(id), Outcome::Answered(answer)) => self.respond(Response::new_ok(id, answer)),
            (Some(id), Outcome::Panicked) => self.refuse(id, ErrorCode::InternalError, PANIC),
            (None, _) if std::mem::replace(&mut self.is_failing, true) => Ok(()),
            (None, _) => self.show_error(PANIC.to_owned()),
        }
    }

    fn on_analysed(&mut self, root: &Path, mut report: Report) -> io::Result<()> {
        self.is_failing = false;
        let Some(workspace) = self.workspaces.by_root.get_mut(root) else {
            return Ok(());
        };
        // A failed analysis stops early, and so names fewer files than matter.
        workspace.read.append(&mut report.read);
        if workspace.is_behind(&self.documents) {
            workspace.analyze(&self.documents);
            return Ok(());
        }
        let messages = self.publication.update(root, report, &self.documents);
        self.publish(messages)
    }

    /// Analyses the chosen workspaces again, and ends the requests that this outdates.
    fn analyze(&mut self, is_chosen: impl Fn(&Workspaces, &Path) -> bool) -> io::Result<()> {
        let mut roots: Vec<PathBuf> = self.workspaces.by_root.keys().cloned().collect();
        roots.retain(|root| is_chosen(&self.workspaces, root));
        for (root, workspace) in &mut self.workspaces.by_root {
            if roots.contains(root) {
                workspace.analyze(&self.documents);
            }
        }
        self.cancel(ErrorCode::ContentModified, |_, pending| {
            roots.contains(&pending.root) && !pending.outlives_edits()
        })
    }

    fn discover(&mut self, asks_again: bool) -> io::Result<()> {
        for root in self.workspaces.discover(&self.documents, asks_again)? {
            self.cancel(ErrorCode::ContentModified, |_, pending| {
                pending.root == root
            })?;
            let messages = self.publication.remove(&root, &self.documents);
            self.publish(messages)?;
        }
        Ok(())
    }

    fn publish(&mut self, messages: Vec<PublishDiagnosticsParams>) -> io::Result<()> {
        (messages.into_iter())
            .try_for_each(|message| self.notify("textDocument/publishDiagnostics", message))
    }

    fn show_error(&mut self, message: String) -> io::Result<()> {
        let parameters = ShowMessageParams::new(MessageType::Error, message);
        self.notify("window/showMessage", parameters)
    }

    fn notify(&mut self, method: &str, parameters: impl serde::Serialize) -> io::Result<()> {
        self.send(Notification::new(method.to_owned(), parameters))
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }
}
