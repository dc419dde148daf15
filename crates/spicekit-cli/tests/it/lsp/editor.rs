//! The editor's side of the protocol.

use std::collections::BTreeMap;
use std::io::{BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use spicekit_compiler::diagnostic::file_uri;

use crate::project::Project;

const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Editor {
    input: Box<dyn Write>,
    messages: Receiver<Value>,
    pub(super) server: Option<Child>,
    /// Every message that was taken from the server.
    pub(super) received: Vec<Value>,
    /// What is on show, by URI.
    pub(super) diagnostics: BTreeMap<String, Value>,
    pub(super) root: String,
    /// Counts requests and versions alike.
    counter: i64,
}

impl Editor {
    pub(super) fn over(input: impl Write + 'static, output: impl Read + Send + 'static) -> Self {
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            while let Some(message) = read(&mut output)
                && sender.send(message).is_ok()
            {}
        });
        Self {
            input: Box::new(input),
            messages,
            server: None,
            received: Vec::new(),
            diagnostics: BTreeMap::new(),
            root: String::new(),
            counter: 0,
        }
    }

    pub(super) fn launch(project: &Project) -> Self {
        Self::spawn(project.spice("lsp"))
    }

    pub(super) fn spawn(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut editor = Self::over(server.stdin.take().unwrap(), server.stdout.take().unwrap());
        editor.server = Some(server);
        editor
    }

    pub(super) fn start(project: &Project, capabilities: Value) -> Self {
        let mut editor = Self::launch(project);
        editor.initialize(&project.directory, capabilities);
        editor
    }

    pub(super) fn initialize(&mut self, folder: &Path, capabilities: Value) {
        self.root = file_uri(folder);
        let parameters = json!({ "rootUri": self.root, "capabilities": capabilities });
        assert!(self.request("initialize", parameters)["result"].is_object());
        self.notify("initialized", json!({}));
    }

    pub(super) fn uri(&self, file: &str) -> String {
        format!("{}/{file}", self.root)
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub(super) fn frame(&mut self, body: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.frame(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) -> i64 {
        self.counter += 1;
        let id = self.counter;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.frame(&request.to_string());
        id
    }

    pub(super) fn response(&mut self, id: i64) -> Value {
        self.message(|message| message["id"] == id && message["method"].is_null())
    }

    pub(super) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.response(id)
    }

    pub(super) fn at(&self, file: &str, position: Value) -> Value {
        json!({ "textDocument": { "uri": self.uri(file) }, "position": position })
    }

    /// Gives the document's version, as `change` does.
    pub(super) fn open(&mut self, file: &str, text: &str) -> i64 {
        self.counter += 1;
        let (uri, version) = (self.uri(file), self.counter);
        let document =
            json!({ "uri": uri, "languageId": "rust", "version": version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        version
    }

    pub(super) fn change(&mut self, file: &str, change: Value) -> i64 {
        self.counter += 1;
        let document = json!({ "uri": self.uri(file), "version": self.counter });
        let parameters = json!({ "textDocument": document, "contentChanges": [change] });
        self.notify("textDocument/didChange", parameters);
        self.counter
    }

    /// Also waits for the analysis of the edits so far, since a workspace's jobs run in order.
    pub(super) fn quick_fixes(&mut self, file: &str) -> Value {
        let range = json!({ "start": position(0, 0), "end": position(999, 0) });
        let (document, context) = (
            json!({ "uri": self.uri(file) }),
            json!({ "diagnostics": [] }),
        );
        let parameters = json!({ "textDocument": document, "range": range, "context": context });
        loop {
            let response = self.request("textDocument/codeAction", parameters.clone());
            if response["error"]["code"] != super::CONTENT_MODIFIED {
                return response["result"].clone();
            }
        }
    }

    /// The codes on show in a file, once the edits so far are analysed.
    pub(super) fn settled(&mut self, file: &str) -> Vec<String> {
        self.quick_fixes(file);
        self.codes(file)
    }

    pub(super) fn codes(&self, file: &str) -> Vec<String> {
        let shown = self.diagnostics.get(&self.uri(file));
        let shown = shown.and_then(Value::as_array).into_iter().flatten();
        shown
            .map(|diagnostic| diagnostic["code"].as_str().unwrap().to_owned())
            .collect()
    }

    pub(super) fn wait_for(&mut self, file: &str, codes: &[&str]) {
        while self.codes(file) != codes {
            self.receive();
        }
    }

    /// The first such message, past or to come.
    pub(super) fn message(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            match self.received.iter().find(|message| is_wanted(message)) {
                Some(message) => return message.clone(),
                None => self.receive(),
            }
        }
    }

    fn receive(&mut self) {
        let message = (self.messages.recv_timeout(PATIENCE))
            .unwrap_or_else(|error| panic!("{error}, after {:#?}", self.received.last()));
        if message["method"] == "textDocument/publishDiagnostics" {
            let uri = message["params"]["uri"].as_str().unwrap().to_owned();
            (self.diagnostics).insert(uri, message["params"]["diagnostics"].clone());
        }
        self.received.push(message);
    }

    pub(super) fn shut_down(&mut self) {
        assert!(self.request("shutdown", Value::Null)["error"].is_null());
        self.notify("exit", Value::Null);
        if let Some(mut server) = self.server.take() {
            assert!(server.wait().unwrap().success());
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}

pub(super) fn position(line: usize, character: usize) -> Value {
    json!({ "line": line, "character": character })
}

fn read(output: &mut impl std::io::BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    output.read_line(&mut header).ok()?;
    let length = header
        .strip_prefix("Content-Length:")?
        .trim()
        .parse()
        .ok()?;
    serde_json::from_reader(output.take(length)).ok()
}
