//! How much memory an analysis may use, and whether that suffices.

use std::fmt::Display;
use std::path::Path;

use crate::Result;

/// The bytes that a program takes for itself and its buffers. Less is no limit that a job could
/// have, so it means: as little as possible.
pub const LEAST_MEMORY: u64 = 48 << 20;
/// Assumed where the system does not tell.
const MODEST_MACHINE: u64 = 8 << 30;

/// The bytes that an analysis may use if [`Options::memory`](crate::Options::memory) does not say:
/// half of what the machine or this process's control group has, and at most a third of
/// [`address_space_limit`], as stacks and allocators reserve more than they use.
pub fn default_memory() -> u64 {
    let machine = total_of(&read(Path::new("/proc/meminfo"))).unwrap_or(MODEST_MACHINE);
    let mut least = machine;
    for line in read(Path::new("/proc/self/cgroup")).lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let limit = read(&Path::new(root).join(group).join(file));
            least = limit.trim().parse().map_or(least, |limit| least.min(limit));
        }
    }
    let mappable = address_space_limit().map_or(u64::MAX, |limit| limit / 3);
    (least / 2).min(mappable)
}

/// Checks that `memory` holds the program and so many bytes that cannot go to a file.
///
/// # Errors
///
/// If it does not, unless it is under [`LEAST_MEMORY`]. The message tells what is needed for the
/// `purpose`, also as the figure `needed_bytes`.
pub fn check_memory(bytes: u64, memory: u64, purpose: impl Display) -> Result<()> {
    let needed = bytes.saturating_add(LEAST_MEMORY);
    if needed <= memory || memory < LEAST_MEMORY {
        return Ok(());
    }
    let (needed, memory) = (needed.div_ceil(1 << 20), memory >> 20);
    let fact = format!("{purpose} needs {needed} MiB of memory, and the limit is {memory} MiB");
    Err(crate::ErrorKind::Limit
        .because(cube_io::Message::from(fact).with("needed_bytes", needed << 20)))
}

/// The limit of `ulimit -v` or of `ulimit -d` in bytes, if Linux sets this process one.
pub fn address_space_limit() -> Option<u64> {
    limit_of(&read(Path::new("/proc/self/limits")))
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

fn limit_of(limits: &str) -> Option<u64> {
    let soft = |line: &str| {
        let values =
            (line.strip_prefix("Max address space")).or(line.strip_prefix("Max data size"));
        values?.split_whitespace().next()?.parse().ok()
    };
    limits.lines().filter_map(soft).min()
}

fn total_of(meminfo: &str) -> Option<u64> {
    let line = meminfo
        .lines()
        .find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
    kibibytes.checked_mul(1024)
}

#[test]
fn the_total_is_read_in_kibibytes() {
    assert_eq!(
        total_of("MemFree: 1 kB\nMemTotal:   2048 kB\n"),
        Some(2 << 20)
    );
}

#[test]
fn the_least_soft_limit_counts() {
    let unlimited = "Max data size  unlimited  unlimited  bytes\nMax stack size  8  9  bytes\n";
    assert_eq!(limit_of(unlimited), None);
    let limited = format!("{unlimited}Max address space  300  400  bytes\n");
    assert_eq!(limit_of(&limited), Some(300));
}
