//! `spice dev` from end to end.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Project, building};
use crate::running::get;

const SOURCE: &str = "src/greetings.rs";
/// A cold build on a busy machine prints nothing for a long time.
const PATIENCE: Duration = Duration::from_secs(1200);

/// `spice dev`, and what it and its children print.
struct Session {
    spice: Child,
    lines: Receiver<String>,
    history: RefCell<Vec<String>>,
}

impl Session {
    fn start(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let spice = command.spawn().unwrap();
        Self {
            spice,
            lines,
            history: RefCell::default(),
        }
    }

    /// Everything up to the next line with this text.
    #[track_caller]
    fn until(&self, text: &str) -> String {
        let mut printed = String::new();
        while !printed.contains(text) {
            let line = self.lines.recv_timeout(PATIENCE).expect(text);
            println!("{line}");
            printed += &format!("{line}\n");
            self.history.borrow_mut().push(line);
        }
        printed
    }

    /// The phases that were timed for each start so far.
    fn timed_phases(&self) -> Vec<Vec<String>> {
        let phase = |text: &str| {
            let (name, time) = text.split_once(' ').unwrap();
            time.strip_suffix('s').unwrap().parse::<f64>().unwrap();
            name.to_owned()
        };
        let history = self.history.borrow();
        let starts = history.iter().filter_map(|line| {
            let (_, phases) = line.split_once("Running ")?.1.split_once('(')?;
            phases.strip_suffix(')')
        });
        starts
            .map(|phases| phases.split(", ").map(phase).collect())
            .collect()
    }

    /// The address of the next server to start, and what was printed until then.
    #[track_caller]
    fn next_server(&self) -> (String, String) {
        let printed = self.until("127.0.0.1:");
        let (_, rest) = printed.split_once("127.0.0.1:").unwrap();
        let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
        (format!("127.0.0.1:{port}"), printed)
    }

    /// Every descendant holds the pipe, so it closes only when none is left.
    fn end_with(mut self, signal: Signal) -> String {
        kill_process(Pid::from_child(&self.spice), signal).unwrap();
        assert_eq!(self.spice.wait().unwrap().code(), Some(0));
        let mut printed = String::new();
        loop {
            match self.lines.recv_timeout(Duration::from_secs(60)) {
                Ok(line) => printed += &(line + "\n"),
                Err(RecvTimeoutError::Disconnected) => return printed,
                Err(RecvTimeoutError::Timeout) => panic!("a process was left behind"),
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(None) = self.spice.try_wait() {
            let _ = kill_process(Pid::from_child(&self.spice), Signal::TERM);
            let _ = self.spice.wait();
        }
    }
}

/// Saves as Vim does: the file is moved away, and another takes its name.
fn save_by_renaming(project: &Project, text: &str) {
    let path = |name: &str| project.directory.join(name);
    project.write("src/.greetings.rs.swp", text);
    fs::rename(path(SOURCE), path("src/greetings.rs~")).unwrap();
    fs::rename(path("src/.greetings.rs.swp"), path(SOURCE)).unwrap();
}

#[test]
fn the_last_good_version_serves_through_every_failure() {
    let project = Project::new("edited-shop");
    let good = project.read(SOURCE);
    let command = project.spice("dev -- --set spice.http.address=127.0.0.1:0");
    let session = Session::start(building(command));
    let (first, _) = session.next_server();
    assert_eq!(get(&first, "/"), "HTTP/1.1 200 OK Hello, world!");

    // One fault is for the analysis to find, and one for rustc.
    for (old, new) in [("#[service]", ""), ("\"world\"", "world")] {
        project.write("orders.db", new);
        save_by_renaming(&project, &good.replace(old, new));
        let printed = session.until("the last good version is still running");
        assert!(!printed.contains("orders.db"));
        assert_eq!(get(&first, "/"), "HTTP/1.1 200 OK Hello, world!");
    }

    let mended = good.replace("\"world\"", "include_str!(\"../whom.txt\")");
    save_by_renaming(&project, &mended);
    session.until("the last good version is still running");
    project.write("whom.txt", "Ada");
    let (second, printed) = session.next_server();
    assert_eq!(get(&second, "/"), "HTTP/1.1 200 OK Hello, Ada!");
    assert!(printed.contains("stopped") && !printed.contains("Generated"));

    project.replace("application.toml", "salutation =", "salutatoin =");
    let (restored, printed) = session.next_server();
    assert!(printed.contains("unknown setting"));
    assert_eq!(get(&restored, "/"), "HTTP/1.1 200 OK Hello, Ada!");

    project.write("application.toml", "greeting.salutation = 'Ahoy'");
    let (third, _) = session.next_server();
    assert_eq!(get(&third, "/"), "HTTP/1.1 200 OK Ahoy, Ada!");

    // As after `mv greetings.rs.bak greetings.rs`. Cargo goes by the time, and builds nothing.
    project.write("src/greetings.rs.bak", &good);
    let backup = project.directory.join("src/greetings.rs.bak");
    let file = fs::File::options().write(true).open(&backup).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::rename(backup, project.directory.join(SOURCE)).unwrap();
    session.until("cargo did not compile the change to src/greetings.rs");

    let failing_hook = "impl Greeter {
        #[on_start]
        pub fn warm_up(&self) -> std::io::Result<()> { Err(std::io::Error::other(\"too cold\")) }";
    save_by_renaming(&project, &good.replace("impl Greeter {", failing_hook));
    let (restored, printed) = session.next_server();
    assert!(printed.contains("Generated") && printed.contains("too cold"));
    assert_eq!(get(&restored, "/"), "HTTP/1.1 200 OK Ahoy, Ada!");

    let phases = session.timed_phases();
    assert_eq!(phases[1], ["analysis", "build", "restart"]);
    assert!(
        phases
            .iter()
            .any(|it| it == &["analysis", "generation", "build", "restart"])
    );
    assert!(session.end_with(Signal::INT).contains("stopped"));
    assert!(TcpStream::connect(restored).is_err());
}

#[test]
fn an_edit_supersedes_a_build_and_a_signal_leaves_no_compiler() {
    let project = Project::new("shop");
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = build ]; then sleep 1500 & echo compiling >&2; wait; fi\nexec '{}' \"$@\"\n",
        env!("CARGO")
    );
    let cargo = project.write_program("slow-cargo", &script);
    let mut command = project.spice("dev");
    command.env("CARGO", cargo);
    let session = Session::start(command);
    session.until("compiling");

    project.write("src/deep/new.rs", "");

    assert_eq!(session.until("Changed"), "     Changed src/deep/new.rs\n");
    assert_eq!(session.until("compiling"), "compiling\n");
    assert_eq!(session.end_with(Signal::TERM), "");
}

#[test]
fn a_selection_that_no_edit_can_mend_ends_the_command() {
    let project = Project::new("shop");
    let output = project.spice("dev -p absent").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}
