//! The rules, each of which finds the causes of one part of the runtime.
//!
//! ```text
//! |<----- useful time ----->|<----------------------- lost time ------------------------>|
//! | `scaling`, `ipc`,       | `serial` | `threads` |            `processes`              |
//! | `overheads`, `memory`   |          |<----- `devices` sorts the runtimes' calls ----->|
//! ```

pub(super) mod devices;
pub(super) mod ipc;
pub(super) mod memory;
pub(super) mod overheads;
pub(super) mod processes;
pub(super) mod scaling;
pub(super) mod serial;
pub(super) mod threads;
