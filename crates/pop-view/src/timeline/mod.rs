//! The timeline's routes, and its files of the page.

use crate::call::Route;
use crate::page::{File, files};

pub(crate) const ROUTES: &[Route] = &[];

pub(crate) const FILES: &[File] = files!["timeline/timeline.css", "timeline/view.js"];
