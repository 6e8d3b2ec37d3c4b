//! `pop-cli audit` and `pop-cli plot`.

mod brevity;
mod browser;
mod chromium;
mod common;
mod content;
mod corpus;
mod files;
mod formulas;
mod names;
mod slides;
