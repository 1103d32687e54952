//! The line that a slow command shows on a terminal.
#![cfg(all(target_os = "linux", feature = "passes"))]

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

/// The side of a terminal that shows, and the side that a program writes to.
fn terminal() -> (File, Stdio) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    let device = ioctl_tiocgptpeer(&screen, flags).unwrap();
    (screen.into(), device.into())
}

#[test]
fn the_line_appears_and_is_erased_before_a_message() {
    let mut first = tempfile::NamedTempFile::new().unwrap();
    first.write_all("; long enough to be worth watching\n".repeat(1000).as_bytes()).unwrap();
    let (screen, device) = terminal();
    // The command stays in its step for as long as its second input is held back.
    let mut child = Command::new(env!("CARGO_BIN_EXE_bc-link"))
        .args([first.path(), "-".as_ref()])
        .stdin(Stdio::piped())
        .stderr(device)
        .spawn()
        .unwrap();
    let (mut second, (release, released)) = (child.stdin.take().unwrap(), mpsc::channel::<()>());
    thread::spawn(move || {
        let _ = released.recv_timeout(Duration::from_secs(60));
        second.write_all(b"oops")
    });

    let (mut screen, mut shown) = (BufReader::new(screen), Vec::new());
    screen.read_until(b')', &mut shown).unwrap();
    drop(release);
    // A terminal ends with an error.
    let _ = screen.read_to_end(&mut shown);
    assert_eq!(child.wait().unwrap().code(), Some(1));

    let shown = String::from_utf8(shown).unwrap();
    let (before, _) = shown.split_once("\rerror: <stdin>:1:1: ").expect(&shown);
    let (line, eraser) = before.rsplit_once('\r').unwrap();
    let line = line.rsplit('\r').next().unwrap();
    assert!(line.starts_with("bc-link: ") && line.ends_with(" s)"), "{shown:?}");
    assert_eq!(eraser, " ".repeat(line.len()));
    assert!(shown.ends_with("^\r\n"), "{shown:?}");
}
