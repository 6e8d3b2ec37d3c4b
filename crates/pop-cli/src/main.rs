//! The `pop-cli` program.

/// Threads free what others have allocated all the time, at which system allocators are slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Rounds use a little memory again and again. Huge pages would add half to that, and a virtual
    // machine can take milliseconds to find each.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    pop_cli::run()
}
