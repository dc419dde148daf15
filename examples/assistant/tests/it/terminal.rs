//! The question before a change, on a pseudo-terminal.

use std::{
    fs::File,
    io::{Read, Write},
    thread,
};

use expect_test::expect;
use rustix::{
    fs::{Mode, OFlags, open},
    io::{FdFlags, fcntl_setfd},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
};
use serde_json::json;
use tokio::{process::Child, sync::mpsc, time::timeout};

use crate::{
    folder::{Folder, PATIENCE},
    mock::{Mock, call, text},
    program::{assistant, finish, interrupt},
};

const QUESTION: &str = "Allow write_file? [y/N] ";

struct Terminal {
    keyboard: File,
    screen: mpsc::UnboundedReceiver<u8>,
}

impl Terminal {
    /// Starts the program with a model that wants to write a file, once `typed_ahead` is typed.
    async fn start(folder: &Folder, arguments: &[&str], typed_ahead: &str) -> (Self, Child) {
        let new = json!({"path": "new\u{200b}\x1b[8m.txt", "content": "one\n\x1b[2Ktwo\r\n"});
        let mock = Mock::start([call("write_file", new), text("Done.")]).await;
        let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&ours, FdFlags::CLOEXEC).unwrap();
        grantpt(&ours).unwrap();
        unlockpt(&ours).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let theirs = open(ptsname(&ours, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();

        let (sender, screen) = mpsc::unbounded_channel();
        let mut output = File::from(ours.try_clone().unwrap());
        thread::spawn(move || {
            let mut byte = [0];
            while output.read_exact(&mut byte).is_ok() && sender.send(byte[0]).is_ok() {}
        });
        let mut terminal = Self {
            keyboard: ours.into(),
            screen,
        };
        terminal.press(typed_ahead);
        terminal.until(typed_ahead).await;
        let mut command = assistant(folder, &mock.url);
        command
            .args(arguments)
            .stdin(theirs.try_clone().unwrap())
            .stderr(theirs);
        (terminal, command.spawn().unwrap())
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// What appears up to these words, without the terminal's carriage returns.
    async fn until(&mut self, words: &str) -> String {
        let mut shown = Vec::new();
        while !shown.ends_with(words.as_bytes()) {
            let byte = timeout(PATIENCE, self.screen.recv()).await.ok().flatten();
            let byte = byte.unwrap_or_else(|| panic!("saw only {}", shown.escape_ascii()));
            shown.extend((byte != b'\r').then_some(byte));
        }
        String::from_utf8(shown).unwrap()
    }
}

fn count_files(folder: &Folder) -> usize {
    folder.path("").read_dir().unwrap().count()
}

#[tokio::test]
async fn the_question_shows_the_whole_call_and_only_yes_allows_it() {
    for (keys, files) in [
        ("y\n", 1),
        (" YES\n", 1),
        ("\n", 0),
        ("yikes\n", 0),
        ("\x04", 0),
    ] {
        let folder = Folder::new();
        let (mut terminal, child) = Terminal::start(&folder, &["ask", "Write"], "").await;
        expect![[r#"
            * write_file
              content:
              | one
              | \u{1b}[2Ktwo\r
              path: "new\u{200b}\u001b[8m.txt"
            Allow write_file? [y/N] "#]]
        .assert_eq(&terminal.until(QUESTION).await);
        terminal.press(keys);
        let finished = finish(child).await;
        assert_eq!((finished.code, &*finished.stdout), (Some(0), "Done.\n"));
        assert_eq!(count_files(&folder), files, "{keys:?}");
    }
}

#[tokio::test]
async fn a_line_that_was_typed_ahead_allows_nothing() {
    let folder = Folder::new();
    let (mut terminal, child) = Terminal::start(&folder, &["chat"], "Write\ny\n").await;
    terminal.until(QUESTION).await;
    terminal.press("n\n");
    terminal.until("write_file was denied\n> ").await;
    terminal.press("\x04");
    assert_eq!(
        (finish(child).await.code, count_files(&folder)),
        (Some(0), 0)
    );
}

#[tokio::test]
async fn an_interrupt_at_the_question_changes_nothing() {
    let folder = Folder::new();
    let (mut terminal, child) = Terminal::start(&folder, &["ask", "Write"], "").await;
    terminal.until(QUESTION).await;
    interrupt(&child);
    assert_eq!(
        (finish(child).await.code, count_files(&folder)),
        (Some(130), 0)
    );
}
