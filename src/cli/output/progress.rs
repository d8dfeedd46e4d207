//! A count of files on a terminal, once a run has taken a second.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::terminal::Terminal;

const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    pub fn add_work(&self, files: usize) {
        self.total.fetch_add(files, Ordering::Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    /// Runs `work`, and leaves no trace of the count when it ends.
    pub fn during<T>(terminal: &Terminal, is_wanted: bool, work: impl FnOnce(&Self) -> T) -> T {
        let progress = &Self::default();
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if !is_wanted || is_dumb || !io::stderr().is_terminal() {
            return work(progress);
        }
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut wait = DELAY;
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    wait = INTERVAL;
                    let counts = [&progress.done, &progress.total].map(|count| count.load(Ordering::Relaxed));
                    terminal.eprint(&match counts {
                        [_, 0] => format!("{CLEAR_LINE}Looking for files"),
                        [done, total] => format!("{CLEAR_LINE}{done} of {total} files"),
                    });
                }
                if wait == INTERVAL {
                    terminal.eprint(CLEAR_LINE);
                }
            });
            work(progress)
        })
    }
}
