//! The standard streams, and colour.

use std::io::{self, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

use crate::cli::Failure;
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Styles text for one stream, or leaves it plain.
#[derive(Clone, Copy)]
pub struct Painter {
    pub is_colored: bool,
}

impl Painter {
    pub fn style(self, style: Style) -> Style {
        if self.is_colored { style } else { Style::new() }
    }

    /// `text` made printable, in `style`.
    pub fn paint(self, style: Style, text: &str) -> String {
        let style = self.style(style);
        format!("{style}{}{style:#}", printable(text))
    }
}

pub struct Terminal {
    pub stdout: Painter,
    pub stderr: Painter,
}

impl Terminal {
    pub fn new(color: ColorChoice) -> Self {
        let painter = |detected| Painter {
            is_colored: color == ColorChoice::Always
                || (color == ColorChoice::Auto && detected != anstream::ColorChoice::Never),
        };
        Self {
            stdout: painter(AutoStream::choice(&io::stdout())),
            stderr: painter(AutoStream::choice(&io::stderr())),
        }
    }

    /// Writes to standard output. A reader that has stopped listening is no error.
    pub fn print(&self, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// Writes to standard error, where a failure cannot be reported.
    pub fn eprint(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    pub fn error(&self, message: &str) {
        self.eprint(&format!("{} {}\n", self.stderr.paint(RED.bold(), "error:"), printable(message)));
    }

    pub fn note(&self, message: &str) {
        self.eprint(&format!("{} {}\n", self.stderr.paint(CYAN, "note:"), printable(message)));
    }

    pub fn hint(&self, message: &str) {
        self.eprint(&format!("{} {}\n", self.stderr.paint(CYAN, "hint:"), printable(message)));
    }
}

/// Streams to standard output, so that the report of a large plan is not held in memory twice.
impl Write for &Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.print(bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
