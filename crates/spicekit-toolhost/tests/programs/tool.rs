//! A tool for the host's tests. Each handler behaves as its name says.
//!
//! If `WITNESS` names a file, the tool and a child of it each hold a shared lock on it, so a test
//! that gets the exclusive lock knows that both are gone. With arguments, the tool answers each
//! request with the next of them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{self, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicI64, Ordering};
use std::{env, thread};

use spicekit_sdk::Kind;
use spicekit_sdk::tool::{Contribution, Diagnostic, Forms, Tool, Usage, protocol};

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let witness = env::var_os("WITNESS").map(File::open).transpose()?;
    witness.iter().try_for_each(File::lock_shared)?;
    if arguments == ["linger"] {
        eprint!("!");
        hang();
    }
    if witness.is_some() {
        // It inherits standard output, and so keeps that pipe open when the tool dies.
        let mut command = Command::new(env::current_exe()?);
        let child = command
            .arg("linger")
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        child
            .stderr
            .ok_or(io::ErrorKind::BrokenPipe)?
            .read_exact(&mut [0])?;
    }
    if arguments.is_empty() {
        return Ok(tool().serve());
    }
    for answer in arguments {
        protocol::read_frame(&mut io::stdin().lock()).map_err(io::Error::other)?;
        protocol::write_frame(&mut io::stdout(), answer.as_bytes())?;
    }
    hang();
    Ok(ExitCode::SUCCESS)
}

fn tool() -> Tool {
    let tool = Tool::new()
        .annotation("count", count)
        .forms(
            "wrap",
            |forms: &Forms| serde_json::json!({ &forms.package: forms.values }),
        )
        .annotation("panic", |_| -> Diagnostic { panic!("boom") })
        .annotation("hang", |_| hang())
        .annotation("print", |_| println!("hello"))
        .annotation("flood", |_| {
            while io::stdout().write_all(&[b'x'; 4096]).is_ok() {}
        })
        .annotation("flood-errors", |_| {
            while io::stderr()
                .write_all(b"again\n".repeat(999).as_slice())
                .is_ok()
            {}
        })
        .annotation("huge", |_| {
            Diagnostic::error("x".repeat(protocol::MAX_MESSAGE))
        });
    tool.annotation("crash", |_| -> Diagnostic {
        eprintln!("out of luck");
        process::exit(3)
    })
}

/// Gives the number of calls that this process has had, as `order`.
fn count(_: &Usage) -> Contribution {
    static CALLS: AtomicI64 = AtomicI64::new(0);
    Contribution::new(Kind::BeanMetadata).with("order", CALLS.fetch_add(1, Ordering::Relaxed) + 1)
}

fn hang() {
    loop {
        thread::park();
    }
}
