//! A server on loopback that plays replies in order, and records the requests.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::Notify,
};

#[derive(Clone)]
pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    /// Each is one HTTP chunk, so the client's parser gets it apart from the others.
    chunks: Vec<Vec<u8>>,
    ending: Ending,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    Clean,
    Dropped,
    /// The connection stays open until the client closes it.
    Stalled,
    /// As `Stalled`, before even the status line.
    Mute,
}

impl Reply {
    pub(crate) fn stream(text: impl AsRef<[u8]>) -> Self {
        Self::chunks([text.as_ref()])
    }

    pub(crate) fn chunks<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", "text/event-stream".into())],
            chunks: chunks.into_iter().map(Vec::from).collect(),
            ending: Ending::Clean,
        }
    }

    pub(crate) fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: vec![("content-type", "application/json".into())],
            ..Self::stream(body.to_string())
        }
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(crate) fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} Status\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += "connection: close\r\ntransfer-encoding: chunked\r\n\r\n";
        let mut bytes = head.into_bytes();
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        match self.ending {
            Ending::Clean => bytes.extend(b"0\r\n\r\n"),
            Ending::Mute => bytes.clear(),
            Ending::Dropped | Ending::Stalled => {}
        }
        bytes
    }
}

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) target: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Value,
}

#[derive(Default)]
pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) asked: Notify,
    pub(crate) hung_up: Notify,
    replies: Mutex<VecDeque<Reply>>,
    requests: Mutex<Vec<Request>>,
}

impl Server {
    pub(crate) async fn start(replies: impl IntoIterator<Item = Reply>) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Arc::new(Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            replies: Mutex::new(replies.into_iter().collect()),
            ..Self::default()
        });
        let serving = Arc::clone(&server);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&serving).serve(socket));
            }
        });
        server
    }

    pub(crate) fn push(&self, reply: Reply) {
        self.replies.lock().unwrap().push_back(reply);
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    async fn serve(self: Arc<Self>, socket: TcpStream) -> io::Result<()> {
        let mut lines = BufReader::new(socket).lines();
        let first = lines
            .next_line()
            .await?
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut headers = BTreeMap::new();
        while let Some(line) = lines.next_line().await?
            && let Some((name, value)) = line.split_once(": ")
        {
            headers.insert(name.to_owned(), value.to_owned());
        }
        let mut socket = lines.into_inner();
        let mut body = vec![0; headers["content-length"].parse().unwrap()];
        socket.read_exact(&mut body).await?;
        self.requests.lock().unwrap().push(Request {
            target: first.split(' ').nth(1).unwrap().into(),
            headers,
            body: serde_json::from_slice(&body)?,
        });
        self.asked.notify_one();

        let reply = self.replies.lock().unwrap().pop_front();
        let reply = reply.expect("the test gave no reply for this request");
        socket.write_all(&reply.bytes()).await?;
        if matches!(reply.ending, Ending::Stalled | Ending::Mute) {
            _ = socket.read_u8().await;
            self.hung_up.notify_one();
        }
        Ok(())
    }
}
