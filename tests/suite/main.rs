//! Every test of the binary. They are one program, because linking is most of the time that a test file costs.

mod cases;
mod cli;
mod docs;
#[cfg(unix)]
mod faults;
mod git;
mod layers;
mod plan;
mod properties;
mod snapshots;
mod state;
mod support;
