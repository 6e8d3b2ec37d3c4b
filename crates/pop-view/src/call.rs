//! One request of the page for data, and its reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pop_metrics::Loader;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::session::Session;

/// What answers `POST /api/NAME`. It runs on a thread of its own, and may take long.
pub(crate) type Route = (&'static str, fn(&Call) -> Result<Reply>);

pub(crate) struct Call {
    pub session: Arc<Session>,
    pub body: Vec<u8>,
    /// Set from when the browser stops waiting until the route returns.
    pub is_abandoned: Arc<AtomicBool>,
}

pub(crate) struct Reply {
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Call {
    /// The request's JSON.
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }

    /// The session's loader, whose work stops if the browser abandons this call.
    pub fn loader(&self) -> Loader {
        // What it loads may outlive the call, and must then not be cancelled.
        let flag = Arc::downgrade(&self.is_abandoned);
        let goes_on = move || !flag.upgrade().is_some_and(|it| it.load(Relaxed));
        let mut loader = self.session.options.loader.clone();
        loader.progress = self.session.status.progress(goes_on);
        loader
    }
}

impl Reply {
    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self {
            content_type: "application/json",
            body: serde_json::to_vec(value)?,
        })
    }
}
