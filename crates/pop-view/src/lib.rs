#![doc = include_str!("../README.md")]

mod api;
mod call;
mod error;
mod guard;
mod indexed;
mod options;
mod page;
mod server;
mod session;
mod sources;
mod status;
mod timeline;

pub use error::{Error, ErrorKind, Result};
pub use options::Options;
pub use server::Viewer;
