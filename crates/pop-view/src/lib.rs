//! The viewer: a local server and its page.
