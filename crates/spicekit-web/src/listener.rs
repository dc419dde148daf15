//! The socket that an application listens on.
//!
//! One task accepts connections and owns a task for each. The shutdown has it take in what the
//! kernel has already accepted, close the socket, and tell every connection to finish. The stop
//! waits for them until the deadline, and aborts those that are left.

use std::{
    io,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::Router;
use spicekit_core::{
    CancellationToken,
    wiring::{Cause, Service, ServiceContext, Setting},
};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    connection::{self, Site},
    management,
    settings::ConnectionLimits,
};

const BACKLOG: u32 = 1024;

/// Running out of file descriptors fails every accept until some connection ends.
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
enum ListenerError {
    #[error(
        "cannot listen on {address}: {reason}; choose another address with `{}` ({})",
        .setting.key,
        .setting.variable
    )]
    Bind {
        setting: &'static Setting,
        address: SocketAddr,
        reason: io::Error,
    },
    #[error(
        "aborted {0} connection(s) still busy at the deadline; \
         `spice.shutdown-timeout` sets how long they may take"
    )]
    Aborted(usize),
}

pub(crate) struct Listener {
    /// The setting that the address came from.
    setting: &'static Setting,
    address: SocketAddr,
    router: Router,
    limits: ConnectionLimits,
    shutdown_delay: Duration,
    bound: Arc<OnceLock<SocketAddr>>,
    closing: CancellationToken,
    accepting: Option<AbortOnDropHandle<JoinSet<()>>>,
}

impl Listener {
    pub(crate) fn new(
        (setting, address): (&'static Setting, SocketAddr),
        router: Router,
        limits: ConnectionLimits,
        shutdown_delay: Duration,
    ) -> Self {
        Self {
            setting,
            address,
            router,
            limits,
            shutdown_delay,
            bound: Arc::default(),
            closing: CancellationToken::new(),
            accepting: None,
        }
    }

    /// Holds the real address once the listener has started.
    pub(crate) fn bound(&self) -> Arc<OnceLock<SocketAddr>> {
        Arc::clone(&self.bound)
    }
}

impl Service for Listener {
    async fn start(&mut self, context: ServiceContext) -> Result<(), Cause> {
        let socket = bind(self.address).map_err(|reason| ListenerError::Bind {
            setting: self.setting,
            address: self.address,
            reason,
        })?;
        let local = socket.local_addr()?;
        self.bound.get_or_init(|| local);
        if self.setting.key == management::ADDRESS.key {
            context.report(format_args!("management is at http://{local}/actuator"));
        } else {
            context.report(format_args!("listening on http://{local}"));
            // Jobs are waited for first, and one may leave no time for requests accepted meanwhile.
            self.closing = context.cancellation().child_token();
        }
        context.delay_shutdown(self.shutdown_delay);
        let site = Arc::new(Site {
            router: self.router.clone(),
            limits: self.limits,
            context,
            is_leaving: AtomicBool::new(false),
            is_closing: AtomicBool::new(false),
        });
        let accepting = accept(socket, site, self.closing.clone());
        self.accepting = Some(AbortOnDropHandle::new(tokio::spawn(accepting)));
        Ok(())
    }

    async fn stop(&mut self, deadline: CancellationToken) -> Result<(), Cause> {
        self.closing.cancel();
        let Some(accepting) = self.accepting.take() else {
            return Ok(());
        };
        let mut connections = accepting.await?;
        let draining = async { while connections.join_next().await.is_some() {} };
        deadline.run_until_cancelled(draining).await;
        // Waiting for the aborts means that no handler outlives the beans that it uses.
        connections.abort_all();
        let mut aborted = 0;
        while let Some(ending) = connections.join_next().await {
            aborted += usize::from(ending.is_err_and(|error| error.is_cancelled()));
        }
        match aborted {
            0 => Ok(()),
            count => Err(ListenerError::Aborted(count).into()),
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // This allows a quick restart. On Windows it would allow taking a port that is in use.
    #[cfg(not(windows))]
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Accepts until `closing`, closes the socket, and returns the connections that are still open.
async fn accept(socket: TcpListener, site: Arc<Site>, closing: CancellationToken) -> JoinSet<()> {
    let finishing = CancellationToken::new();
    let serve = |stream, peer| {
        // A token of its own keeps each connection off the shared token's lock.
        connection::serve(stream, peer, Arc::clone(&site), finishing.child_token())
    };
    let mut connections = JoinSet::new();
    let mut closed = pin!(closing.cancelled());
    let readiness = site.context.readiness();
    let mut stopping = pin!(readiness.stopping());
    let mut is_failing = false;
    loop {
        let accepted = tokio::select! {
            biased;
            () = &mut stopping, if !site.is_leaving.load(Ordering::Relaxed) => {
                site.is_leaving.store(true, Ordering::Relaxed);
                continue;
            }
            () = &mut closed => break,
            Some(_) = connections.join_next() => continue,
            accepted = socket.accept() => accepted,
        };
        match accepted {
            Ok((stream, peer)) => {
                is_failing = false;
                connections.spawn(serve(stream, peer));
            }
            Err(error) if is_fault_of_peer(&error) => {}
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    site.context
                        .report_error(format_args!("cannot accept connections for now: {error}"));
                }
                tokio::time::sleep(PAUSE_AFTER_ACCEPT_ERROR).await;
            }
        }
    }
    site.is_closing.store(true, Ordering::Release);
    finishing.cancel();
    for (stream, peer) in close_with_backlog(socket) {
        connections.spawn(serve(stream, peer));
    }
    connections
}

/// Closing a socket resets the connections in its queue, whose clients think themselves accepted.
fn close_with_backlog(socket: TcpListener) -> Vec<(TcpStream, SocketAddr)> {
    // Tokio would answer from its last poll of the socket; the standard listener asks the kernel.
    let Ok(socket) = socket.into_std() else {
        return Vec::new();
    };
    (0..=BACKLOG)
        .map(|_| socket.accept())
        .take_while(|accepted| accepted.as_ref().err().is_none_or(is_fault_of_peer))
        .filter_map(|accepted| {
            let (stream, peer) = accepted.ok()?;
            stream.set_nonblocking(true).ok()?;
            Some((TcpStream::from_std(stream).ok()?, peer))
        })
        .collect()
}

fn is_fault_of_peer(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionAborted, ConnectionRefused, ConnectionReset};
    matches!(
        error.kind(),
        ConnectionAborted | ConnectionRefused | ConnectionReset
    )
}
