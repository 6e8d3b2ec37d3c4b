//! Ctrl-C, SIGTERM and SIGHUP while an output is being written.
//!
//! At other times they end the program at once. Here that would leave a temporary file behind, so
//! the work is cancelled through its progress callback, and the signal takes effect afterwards.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Default)]
struct Signals {
    /// Whether the next signal ends the program.
    at_once: Arc<AtomicBool>,
    /// The number of the signal that was put off, or 0.
    pending: Arc<AtomicUsize>,
    /// How many calls of [`deferred`] are under way.
    depth: AtomicUsize,
}

static SIGNALS: OnceLock<Signals> = OnceLock::new();

/// The same on every Unix.
const SIGHUP: i32 = 1;

/// The signals that the program was started to ignore, as by `nohup`, one bit each.
fn ignored() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    u64::from_str_radix(mask?.trim(), 16).ok()
}

fn listen() -> Signals {
    let signals = Signals::default();
    // A handler would undo `nohup`, so where the system does not tell, SIGHUP is left alone.
    let ignored = ignored().unwrap_or(1 << (SIGHUP - 1));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        if ignored >> (signal - 1) & 1 == 1 {
            continue;
        }
        // If one of these fails, only the tidying is lost.
        let _ = flag::register_conditional_default(signal, signals.at_once.clone());
        let _ = flag::register_usize(signal, signals.pending.clone(), signal as usize);
        // The actions run in order, so a second signal does not wait. A closing terminal sends two.
        if signal != SIGHUP {
            let _ = flag::register(signal, signals.at_once.clone());
        }
    }
    signals
}

/// Puts a signal off until `write` has returned, and any call that this one is part of.
pub(crate) fn deferred<T>(write: impl FnOnce() -> T) -> T {
    let signals = SIGNALS.get_or_init(listen);
    if signals.depth.fetch_add(1, SeqCst) == 0 {
        signals.at_once.store(false, SeqCst);
    }
    let result = write();
    if signals.depth.fetch_sub(1, SeqCst) == 1 {
        signals.at_once.store(true, SeqCst);
        if is_pending() {
            let _ = low_level::emulate_default_handler(signals.pending.load(SeqCst) as i32);
        }
    }
    result
}

/// Whether a signal waits for the work to stop.
pub(crate) fn is_pending() -> bool {
    SIGNALS
        .get()
        .is_some_and(|signals| signals.pending.load(SeqCst) != 0)
}
