//! The thread that analyses one workspace and answers questions about it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gen_lsp_types::{Position, Range};
use lsp_server::RequestId;
use serde_json::{Value, json};
use spicekit_compiler::editor::{Query, QueryKind};
use spicekit_compiler::{Cancellation, Request, Selection, Service};

use crate::documents::Documents;
use crate::findings::{Findings, Report};
use crate::session::Event;
use crate::{Analyzer, answers, disk};

/// Parsing recurses as deep as the source nests. Only the pages that are used take memory.
const STACK_SIZE: usize = 256 << 20;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// In a large tree, looking for changes waits this many times as long as it took.
const POLL_REST: u32 = 50;

pub(crate) struct Job {
    pub(crate) documents: Documents,
    pub(crate) cancellation: Cancellation,
    /// Without one, the job is to analyse the workspace.
    pub(crate) question: Option<Question>,
}

pub(crate) struct Question {
    pub(crate) id: RequestId,
    pub(crate) path: PathBuf,
    pub(crate) subject: Subject,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Position(QueryKind, Position),
    QuickFixes(Range),
}

pub(crate) enum Outcome {
    Analysed(Report),
    Answered(Value),
    Panicked,
}

/// `polls` says whether to look for changes on disk, because the editor does not.
pub(crate) fn spawn(
    root: &Path,
    analyzer: Analyzer,
    polls: Arc<AtomicBool>,
    events: Sender<Event>,
) -> io::Result<(Sender<Job>, JoinHandle<()>)> {
    let (sender, jobs) = mpsc::channel();
    let root = root.to_owned();
    let work = move || {
        let worker = Worker {
            root,
            analyzer,
            events,
            service: None,
            findings: Findings::default(),
        };
        worker.run(&jobs, &polls);
    };
    let thread = thread::Builder::new().name("analysis".to_owned());
    Ok((sender, thread.stack_size(STACK_SIZE).spawn(work)?))
}

struct Worker {
    root: PathBuf,
    analyzer: Analyzer,
    events: Sender<Event>,
    service: Option<Service>,
    findings: Findings,
}

impl Worker {
    fn run(mut self, jobs: &Receiver<Job>, polls: &AtomicBool) {
        let root = self.root.clone();
        let look = || (polls.load(Ordering::Relaxed)).then(|| disk::fingerprint(&root));
        let (mut seen, mut interval) = (look(), POLL_INTERVAL);
        loop {
            match jobs.recv_timeout(interval) {
                Ok(job) if job.cancellation.is_cancelled() => {}
                Ok(job) => {
                    if catch_unwind(AssertUnwindSafe(|| self.perform(&job))).is_err() {
                        // Whatever the service holds may be half updated.
                        self.service = None;
                        self.finish(&job, Outcome::Panicked);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    let start = Instant::now();
                    let before = std::mem::replace(&mut seen, look());
                    interval = POLL_INTERVAL.max(start.elapsed() * POLL_REST);
                    if seen != before {
                        let _ = self.events.send(Event::DiskChanged(root.clone()));
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn perform(&mut self, job: &Job) {
        let documents = &job.documents;
        let Some(Question { path, subject, .. }) = &job.question else {
            return self.analyze(job);
        };
        let answer = match *subject {
            Subject::QuickFixes(lines) => json!(self.findings.quick_fixes(documents, path, lines)),
            Subject::Position(kind, position) => {
                let text = documents.read(path).unwrap_or_default();
                let text = documents.index(path, &text);
                let query = Query {
                    path: path.clone(),
                    offset: text.offset(position),
                    kind,
                };
                let request = self.request(job);
                // A failure of Cargo is on show as a diagnostic.
                let answer = self.service().query(&request, &query);
                answer.map_or(Value::Null, |answer| {
                    answers::translate(answer, &text, documents)
                })
            }
        };
        self.finish(job, Outcome::Answered(answer));
    }

    fn analyze(&mut self, job: &Job) {
        let request = self.request(job);
        let mut analysis = self.service().analyze(&request);
        self.findings = match &mut analysis {
            Ok(analysis) => Findings::take_from(analysis),
            Err(error) => Findings::of_cargo(error, &self.root),
        };
        let report = self.findings.report(&job.documents);
        // The models are freed after this, when the editor no longer waits.
        self.finish(job, Outcome::Analysed(report));
    }

    fn service(&mut self) -> &Service {
        self.service.get_or_insert_with(&*self.analyzer.new_service)
    }

    fn request(&self, job: &Job) -> Request {
        let selection = &self.analyzer.selection;
        Request {
            selection: Selection {
                directory: self.root.clone(),
                manifest_path: None,
                workspace: selection.packages.is_empty(),
                // Cargo.lock is in the source tree.
                locked: true,
                ..selection.clone()
            },
            overlays: job.documents.overlays.clone(),
            cancellation: job.cancellation.clone(),
            ..Request::default()
        }
    }

    fn finish(&self, job: &Job, outcome: Outcome) {
        // The main loop is gone only when the server is stopping.
        let _ = self.events.send(Event::Finished {
            root: self.root.clone(),
            id: job.question.as_ref().map(|question| question.id.clone()),
            cancellation: job.cancellation.clone(),
            outcome,
        });
    }
}
