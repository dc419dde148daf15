//! `spice run` from end to end. The packages share one target folder, so dependencies build once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use expect_test::expect;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::project::{Project, building};

/// A process that does not outlive a failed test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) fn get(address: &str, path: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(
        stream,
        "GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n"
    )
    .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    format!("{} {body}", head.lines().next().unwrap())
}

#[test]
fn a_new_service_passes_its_test_serves_and_stops_on_a_signal() {
    let project = Project::new("served-shop");
    let tested = building(project.command(env!("CARGO"), "test --quiet --test greetings"))
        .output()
        .unwrap();
    assert!(tested.status.success(), "{}", project.transcript(&tested));
    assert_eq!(String::from_utf8_lossy(&tested.stderr), "");

    // From a subfolder, the settings are found only through the variable that `spice run` sets.
    project.replace("application.toml", "\"Hello\"", "\"Ahoy\"");
    let (reader, writer) = std::io::pipe().unwrap();
    let child = building(project.spice("run --quiet -- --set spice.http.address=127.0.0.1:0"))
        .current_dir(project.directory.join("src"))
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn();
    let mut server = Running(child.unwrap());
    let mut lines = BufReader::new(reader)
        .lines()
        .map(Result::unwrap)
        .inspect(|line| println!("{line}"));
    let port = lines.find_map(|line| {
        let (_, rest) = line.split_once("127.0.0.1:")?;
        rest.split(|letter: char| !letter.is_ascii_digit())
            .next()
            .map(str::to_owned)
    });
    let address = format!("127.0.0.1:{}", port.expect("the service names its address"));

    assert_eq!(get(&address, "/hello/Ada"), "HTTP/1.1 200 OK Ahoy, Ada!");
    assert_eq!(get(&address, "/"), "HTTP/1.1 200 OK Ahoy, world!");
    assert_eq!(
        get(&address, "/actuator/health/liveness"),
        r#"HTTP/1.1 200 OK {"status":"UP"}"#
    );
    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    assert_eq!(server.0.wait().unwrap().code(), Some(0));
}

#[test]
fn arguments_input_and_the_exit_code_pass_through_and_an_older_binary_never_runs() {
    // A dependency has this name too, which makes it ambiguous to cargo.
    let project = Project::new("hyper");
    let body = r#"let line = std::io::stdin().lines().next().unwrap().unwrap();
        let arguments: Vec<String> = std::env::args().skip(1).collect();
        println!("{line} {arguments:?} {:?}", std::env::var("SPICE_CONFIG_DIR"));
        let _ = hyper::spicegen::main;
        std::process::ExitCode::from(42)"#;
    project.replace("src/main.rs", "hyper::spicegen::main()", body);
    project.write("input", "typed\n");
    let run = || {
        building(project.spice("run --quiet -- --help"))
            .args(["two words", "$HOME", ""])
            .env("SPICE_CONFIG_DIR", "chosen")
            .stdin(std::fs::File::open(project.directory.join("input")).unwrap())
            .output()
            .unwrap()
    };
    expect![[r#"
        > typed ["--help", "two words", "$HOME", ""] Ok("chosen")
        [42]
    "#]]
    .assert_eq(&project.transcript(&run()));

    project.replace("src/main.rs", "from(42)", "from(broken)");
    let output = run();
    assert_eq!((output.status.code(), output.stdout), (Some(1), Vec::new()));
}

#[test]
fn running_a_second_binary_regenerates_what_it_links_and_nothing_else() {
    let project = Project::new("pair");
    let worker = "mod spicegen;\n\n#[spicekit::application]\n\
        fn main() -> std::process::ExitCode { spicegen::main() }\n";
    project.write("src/bin/worker/main.rs", worker);
    project.session(&["generate"]);
    let bean = "\n#[spicekit::bean]\npub fn answer() -> u8 { 42 }\n";
    project.write("src/lib.rs", &(project.read("src/lib.rs") + bean));
    let run_worker = || {
        let mut run = building(project.spice("run --quiet --bin worker -- --check"));
        let output = run.output().unwrap();
        assert!(output.status.success(), "{}", project.transcript(&output));
    };
    run_worker();

    // Now `src/spicegen` is the first binary's own, so a fault there is none of the worker's.
    project.write("src/lib.rs", "");
    project.write("application.toml", "");
    let unwired = "#[spicekit::bean]\nfn broken(_: &u16) -> u8 { 0 }\n";
    project.write("src/main.rs", &format!("{worker}{unwired}"));
    run_worker();
}

#[test]
fn two_spellings_of_one_type_are_named() {
    let project = Project::new("proved-shop");
    let hidden_alias = "
        pub trait Hides { type Hidden; }
        impl Hides for u8 { type Hidden = Greeter; }
        #[service]
        pub struct Crowd { pub greeters: Vec<Arc<<u8 as Hides>::Hidden>> }";
    project.write(
        "src/greetings.rs",
        &(project.read("src/greetings.rs") + hidden_alias),
    );
    let output = building(project.spice("build --quiet")).output().unwrap();
    let transcript = project.transcript(&output);
    let (_, ours) = transcript
        .split_once("previous errors\n")
        .expect(&transcript);
    expect![[r#"
        error: Spicekit took `<u8 as crate::greetings::Hides>::Hidden` and `crate::greetings::Greeter` for different types, but they are one type
        help: spell the type the same way in every provider and dependency, then build again
        [1]
    "#]].assert_eq(ours);
}

#[test]
fn a_signal_during_the_build_stops_cargo_first() {
    let project = Project::new("shop");
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = build ]; then echo $$ >&2; exec sleep 600; fi\nexec '{}' \"$@\"\n",
        env!("CARGO")
    );
    let cargo = project.write_program("slow-cargo", &script);
    let child = project
        .spice("run --quiet")
        .env("CARGO", cargo)
        .stderr(Stdio::piped())
        .spawn();
    let mut spice = Running(child.unwrap());
    let line = BufReader::new(spice.0.stderr.take().unwrap())
        .lines()
        .next();
    let cargo = Pid::from_raw(line.unwrap().unwrap().parse().unwrap()).unwrap();

    kill_process(Pid::from_child(&spice.0), Signal::TERM).unwrap();

    assert_eq!(
        spice.0.wait().unwrap().signal(),
        Some(Signal::TERM.as_raw())
    );
    assert_eq!(test_kill_process(cargo), Err(rustix::io::Errno::SRCH));
}

#[test]
fn the_terminals_signals_end_tests_that_have_a_time_limit() {
    // Under `nohup`, `spice` would inherit that the signal is ignored. It inherits no handler.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(Signal::HUP.as_raw(), always).unwrap();
    let project = Project::new("shop");
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in test*--no-run) exit;; test*) echo $$; exec sleep 600;; esac\nexec '{}' \"$@\"\n",
        env!("CARGO")
    );
    let cargo = project.write_program("slow-cargo", &script);
    for signal in [Signal::HUP, Signal::QUIT] {
        let mut command = project.spice("test --quiet --timeout 1h");
        command.env("CARGO", &cargo).stdout(Stdio::piped());
        let mut spice = Running(command.spawn().unwrap());
        let mut lines = BufReader::new(spice.0.stdout.take().unwrap()).lines();
        let tests = Pid::from_raw(lines.next().unwrap().unwrap().parse().unwrap()).unwrap();

        kill_process(Pid::from_child(&spice.0), signal).unwrap();

        assert_eq!(spice.0.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(test_kill_process(tests), Err(rustix::io::Errno::SRCH));
    }
}

#[test]
fn a_signal_during_the_build_of_a_tool_leaves_no_process() {
    let project = Project::new("shop");
    project.write(
        "audit/Cargo.toml",
        "[package]\nname = 'audit'\nedition = '2024'\n",
    );
    project.write("audit/src/lib.rs", "");
    project.replace(
        "Cargo.toml",
        "[dependencies]\n",
        "[package.metadata.spice]\ntools = ['audit']\n[dependencies]\naudit.path = 'audit'\n",
    );
    let audited = r#"
        use spicekit::sdk::{Definition, Handler, Target};
        pub use spicekit::inert as audited;
        pub const AUDITED: Definition = Definition {
            targets: &[Target::Function],
            handler: Some(Handler { tool: "audit", name: "audited" }),
            ..Definition::DEFAULT
        };
        #[audited]
        pub fn pay() {}"#;
    project.write("src/lib.rs", &(project.read("src/lib.rs") + audited));
    // The pipe tells when the build has begun.
    let made = project.command("mkfifo", "begun").status().unwrap();
    assert!(made.success());
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = build ]; then echo $$ >begun; exec sleep 600; fi\nexec '{}' \"$@\"\n",
        env!("CARGO")
    );
    let cargo = project.write_program("slow-cargo", &script);
    let child = project
        .spice("verify")
        .env("CARGO", cargo)
        .stderr(Stdio::piped())
        .spawn();
    let mut spice = Running(child.unwrap());
    let mut lines = BufReader::new(spice.0.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().trim() == "Building tool audit v0.0.0"));
    let cargo = Pid::from_raw(project.read("begun").trim().parse().unwrap()).unwrap();

    kill_process(Pid::from_child(&spice.0), Signal::INT).unwrap();

    assert_eq!(spice.0.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_eq!(test_kill_process(cargo), Err(rustix::io::Errno::SRCH));
}
