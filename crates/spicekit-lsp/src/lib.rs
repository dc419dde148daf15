//! The language server behind `spice lsp`. It puts the compiler's findings and answers in the terms
//! of the Language Server Protocol, and analyses nothing itself.
//!
//! This crate is a part of the `spice` command. Its Rust API is internal, and any release may
//! change it.
//!
//! One thread reads messages. The main loop (`session`) owns the open documents and writes every
//! message, and never waits for an analysis. Each Cargo workspace has a `worker`, a thread with a
//! compiler service of its own, which takes jobs in order. A job carries a snapshot of the documents
//! and a cancellation flag. The main loop sets that flag when something newer comes, and drops the
//! result of any job whose flag is set, so nothing stale is sent and no edit waits for a timer.

mod answers;
mod capabilities;
mod disk;
mod documents;
mod findings;
mod framing;
mod publication;
mod session;
mod text;
mod uris;
mod worker;
mod workspaces;

use std::io::{self, BufReader, Read, Write};
use std::sync::{Arc, mpsc};

use spicekit_compiler::{Selection, Service};

use session::{Event, Session};

/// A language server for one editor.
pub struct Server {
    analyzer: Analyzer,
    sender: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
}

/// How each workspace is analysed.
#[derive(Clone)]
struct Analyzer {
    selection: Selection,
    new_service: Arc<dyn Fn() -> Service + Send + Sync>,
}

/// Why a server stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked it to shut down first.
    Orderly,
    /// The editor left without that, or the server was stopped.
    Abrupt,
}

impl Server {
    /// Each workspace gets a service from `new_service`, and is analysed with the packages, features
    /// and platform of `selection`. If that names no package, all are analysed.
    pub fn new(
        selection: Selection,
        new_service: impl Fn() -> Service + Send + Sync + 'static,
    ) -> Self {
        let (sender, events) = mpsc::channel();
        Self {
            analyzer: Analyzer {
                selection,
                new_service: Arc::new(new_service),
            },
            sender,
            events,
        }
    }

    /// A function that makes [`run`](Self::run) return, from any thread.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let sender = self.sender.clone();
        move || drop(sender.send(Event::Stop))
    }

    /// Serves until the editor says `exit` or closes `input`. By then every tool has ended.
    pub fn run(
        self,
        input: impl Read + Send + 'static,
        mut output: impl Write,
    ) -> io::Result<Ending> {
        let sender = self.sender.clone();
        let read = move || {
            let mut input = BufReader::new(input);
            while let Ok(Some(message)) = framing::read(&mut input)
                && sender.send(Event::Received(message)).is_ok()
            {}
            let _ = sender.send(Event::Stop);
        };
        std::thread::Builder::new()
            .name("input".to_owned())
            .spawn(read)?;
        Session::new(self.analyzer, self.sender, &mut output).run(&self.events)
    }
}
