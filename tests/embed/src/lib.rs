//! Uses `pop-metrics` as an outside program would.
//!
//! `cargo test -p embed --no-default-features` shows what the formulas alone give, and with
//! `--features profile` what is left without traces. The link `examples` lets the README's code run
//! here with the paths that it has in the repository's root.

#[cfg(all(doctest, feature = "trace"))]
#[doc = include_str!("../../../README.md")]
struct Readme;
