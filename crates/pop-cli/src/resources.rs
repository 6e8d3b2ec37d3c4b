//! Starts as many threads as the limits allow, and keeps the allocator within `--memory`.

use std::sync::mpsc;
use std::thread;

use compile_once::vec_of;
use pop_trace::LEAST_MEMORY;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

/// What a thread takes for its buffers and its part of the allocator.
const THREAD_MEMORY: u64 = 16 << 20;
/// What it maps: its stack, and the heap that the C library reserves for it.
const THREAD_ADDRESS_SPACE: u64 = 72 << 20;

/// `jobs` and `memory` are the options, if they were given.
pub(crate) fn claim(jobs: Option<u16>, memory: Option<u64>) -> anyhow::Result<()> {
    if memory.is_some() {
        // Otherwise what is freed stays resident for a second, and then leaves only in huge pages.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, 64);
    }
    start_pool(threads(jobs, memory))
}

/// How many threads to start, given these options.
pub fn threads(jobs: Option<u16>, memory: Option<u64>) -> u64 {
    let from_environment = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok();
    let cores = || thread::available_parallelism().map_or(1, |it| it.get() as u64);
    let wanted = (jobs.map(u64::from).or_else(from_environment)).filter(|&it| it > 0);
    // The threads get at most half of the memory, and a third of the address space.
    let limits = [
        (memory.filter(|&it| it >= LEAST_MEMORY)).map(|it| it / 2 / THREAD_MEMORY),
        pop_trace::address_space_limit().map(|limit| limit / 3 / THREAD_ADDRESS_SPACE),
    ];
    (limits.into_iter().flatten()).fold(wanted.unwrap_or_else(cores), u64::min)
}

/// Rayon cannot try again with fewer threads, so they are started before it hears their number.
fn start_pool(threads: u64) -> anyhow::Result<()> {
    let start = |_| {
        let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
        let started = thread::Builder::new().spawn(move || receiver.recv().map(ThreadBuilder::run));
        started.ok().map(|_| sender)
    };
    let started = vec_of((0..threads).map_while(start));
    let pool = match started.len() {
        0 => ThreadPoolBuilder::new().num_threads(1).use_current_thread(),
        count => ThreadPoolBuilder::new().num_threads(count),
    };
    let hand_over = |work: ThreadBuilder| {
        let sent = started[work.index()].send(work);
        sent.map_err(|_| std::io::Error::other("a thread has ended"))
    };
    Ok(pool.spawn_handler(hand_over).build_global()?)
}
