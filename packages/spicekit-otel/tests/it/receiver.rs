//! An OTLP/HTTP receiver on loopback.

use std::{
    fmt::Write as _,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value::Value},
    trace::v1::Span,
};
use prost::Message;

#[derive(Clone, Default)]
pub(crate) struct Received {
    /// The last request's line, and its headers that the settings or the protocol decide.
    pub(crate) head: Vec<String>,
    pub(crate) service: Vec<String>,
    pub(crate) spans: Vec<Span>,
}

pub(crate) struct Receiver {
    pub(crate) endpoint: String,
    received: Arc<Mutex<Received>>,
}

impl Receiver {
    pub(crate) fn answering(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let received = Arc::default();
        let shared = Arc::clone(&received);
        thread::spawn(move || {
            for stream in listener.incoming() {
                serve(&stream.unwrap(), status, &shared);
            }
        });
        Self { endpoint, received }
    }

    pub(crate) fn received(&self) -> Received {
        self.received.lock().unwrap().clone()
    }
}

fn serve(mut stream: &TcpStream, status: u16, received: &Mutex<Received>) {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map(Result::unwrap);
    let mut head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = (head.iter()).find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap().parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    let kept = ["POST ", "x-", "content-type"];
    head.retain(|line| kept.iter().any(|start| line.starts_with(start)));
    head.sort();

    let mut received = received.lock().unwrap();
    received.head = head;
    let export = ExportTraceServiceRequest::decode(&*body).unwrap();
    for batch in export.resource_spans {
        received.service = attributes(&batch.resource.unwrap().attributes);
        received.service.retain(|it| it.starts_with("service."));
        let spans = batch.scope_spans.into_iter().flat_map(|scope| scope.spans);
        received.spans.extend(spans);
    }
    let headers = "connection: close\r\ncontent-length: 0";
    write!(stream, "HTTP/1.1 {status} Status\r\n{headers}\r\n\r\n").unwrap();
}

pub(crate) fn attributes(pairs: &[KeyValue]) -> Vec<String> {
    let show = |pair: &KeyValue| match pair.value.clone().unwrap().value.unwrap() {
        Value::StringValue(text) => format!("{}={text}", pair.key),
        other => format!("{}={other:?}", pair.key),
    };
    let mut shown: Vec<_> = pairs.iter().map(show).collect();
    shown.sort();
    shown
}

pub(crate) fn hex(id: &[u8]) -> String {
    id.iter().fold(String::new(), |mut text, byte| {
        write!(text, "{byte:02x}").unwrap();
        text
    })
}
