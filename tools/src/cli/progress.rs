//! One line on a terminal that says what a slow command is doing, and for how long it has worked.
//!
//! The line is drawn by a thread, which is started only on a terminal, and only for work that could be slow.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);

/// Less input than this is done with in milliseconds, of which starting a thread would be a noticeable part.
const LEAST_SLOW_BYTES: usize = 16 << 10;

/// The owner of standard error.
#[derive(Debug)]
pub(super) struct Progress {
    command: String,
    is_terminal: bool,
    line: Arc<Mutex<Line>>,
    input_bytes: AtomicUsize,
    painter: Once,
}

#[derive(Debug, Default)]
struct Line {
    /// What to show. It is short, and has nothing from the input, so that it never wraps.
    step: Option<String>,
    /// How many columns are drawn now.
    width: usize,
}

impl Progress {
    pub fn new(command: &str) -> Self {
        let (line, input_bytes) = Default::default();
        Self {
            command: command.to_owned(),
            is_terminal: io::stderr().is_terminal(),
            line,
            input_bytes,
            painter: Once::new(),
        }
    }

    /// Notes input that has arrived, so that waiting for it does not count as work.
    pub fn add_input(&self, bytes: usize) {
        if self.input_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes >= LEAST_SLOW_BYTES {
            self.start_clock();
        }
    }

    /// Starts the thread, unless it has been started.
    pub fn start_clock(&self) {
        if self.is_terminal {
            self.painter.call_once(|| {
                let line = Arc::clone(&self.line);
                // Without a thread, the command only goes without progress.
                let _ = thread::Builder::new().spawn(move || paint(&line));
            });
        }
    }

    pub fn begin(&self, step: impl Display) {
        if self.is_terminal {
            lock(&self.line).step = Some(format!("{}: {step}", self.command));
        }
    }

    /// Takes the line away until the next step.
    pub fn end(&self) {
        let mut line = lock(&self.line);
        line.step = None;
        line.replace_by("");
    }

    /// Prints whole lines above the line.
    pub fn print(&self, text: &str) {
        lock(&self.line).replace_by(text);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.end();
    }
}

impl Line {
    fn replace_by(&mut self, text: &str) {
        let width = std::mem::take(&mut self.width);
        let eraser = if width == 0 { String::new() } else { format!("\r{:width$}\r", "") };
        // There is nowhere left to report a failure of standard error.
        let _ = io::stderr().write_all((eraser + text).as_bytes());
    }
}

fn lock(line: &Mutex<Line>) -> MutexGuard<'_, Line> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs until the process ends.
fn paint(line: &Mutex<Line>) {
    let start = Instant::now();
    thread::sleep(DELAY);
    loop {
        let mut line = lock(line);
        if let Some(text) =
            line.step.as_ref().map(|step| format!("{step} ({:.1} s)", start.elapsed().as_secs_f32()))
        {
            line.replace_by(&text);
            line.width = text.len();
        }
        drop(line);
        thread::sleep(REFRESH);
    }
}
