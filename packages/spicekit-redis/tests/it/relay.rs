//! Stands between a replica and the server, so that a test can break the way for that replica alone.

use redis::{ConnectionAddr, IntoConnectionInfo};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

use crate::fixture::server_url;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Open,
    /// Connections are closed.
    Cut,
    /// Connections stay open, and nothing passes.
    Silent,
}

pub(crate) struct Relay {
    pub(crate) url: String,
    way: watch::Sender<Way>,
}

impl Relay {
    pub(crate) async fn start(way: Way) -> Self {
        let server = server_url().into_connection_info().unwrap();
        let ConnectionAddr::Tcp(host, port) = server.addr().clone() else {
            panic!("SPICEKIT_TEST_REDIS_URL must begin with redis://");
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut url = redis::parse_redis_url(&server_url()).unwrap();
        url.set_ip_host(address.ip()).unwrap();
        url.set_port(Some(address.port())).unwrap();
        let (way, watching) = watch::channel(way);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect((host.as_str(), port)).await.unwrap();
                tokio::spawn(carry(client, server, watching.clone()));
            }
        });
        let url = url.into();
        Self { url, way }
    }

    pub(crate) fn set(&self, way: Way) {
        self.way.send_replace(way);
    }
}

async fn carry(mut client: TcpStream, mut server: TcpStream, mut way: watch::Receiver<Way>) {
    tokio::select! {
        biased;
        _ = way.wait_for(|way| *way != Way::Open) => {}
        _ = copy_bidirectional(&mut client, &mut server) => return,
    }
    let _ = way.wait_for(|way| *way != Way::Silent).await;
}
