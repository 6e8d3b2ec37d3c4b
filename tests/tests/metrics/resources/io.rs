//! I/O by operation, by file and by size.

use end_to_end::pop_cli;
use otf2_lite::definition::{IoHandle, IoRegularFile};
use otf2_lite::{
    CommRef, Event, IoFileRef, IoHandleRef, IoOperationMode, IoParadigmRef, Paradigm, RegionRole,
    SystemTreeNodeRef, Timeline, TraceBuilder,
};
use serde_json::json;
use test_support::corpus;

use super::{assert_holds, case, saved_alike, trace};
use crate::common::{assert_metrics, runs, written};

/// Handle n stands for the n-th file.
fn with_files(ranks: &[u32], names: &[&str]) -> TraceBuilder {
    let mut trace = trace(ranks);
    for call in ["open", "read", "write", "pwrite"] {
        trace.region_as(call, RegionRole::FILE_IO, Paradigm::NONE);
    }
    for (id, name) in (0..).zip(names) {
        let (name, file) = (trace.string(name), IoFileRef(id));
        trace.define(IoRegularFile {
            id: file,
            name,
            scope: SystemTreeNodeRef::UNDEFINED,
        });
        trace.define(IoHandle {
            id: IoHandleRef(id),
            name,
            file,
            io_paradigm: IoParadigmRef(0),
            io_handle_flags: 0,
            comm: CommRef::UNDEFINED,
            parent: IoHandleRef::UNDEFINED,
        });
    }
    trace
}

fn begin(thread: &mut Timeline, time: u64, call: &str, file: u32) {
    let mode = if call.contains("read") {
        IoOperationMode::READ
    } else {
        IoOperationMode::WRITE
    };
    let begin = Event::IoOperationBegin {
        handle: IoHandleRef(file),
        mode,
        operation_flags: 0,
        bytes_request: 0,
        matching_id: 0,
    };
    thread.enter(time, call).event(time, begin);
}

fn end(thread: &mut Timeline, time: u64, file: u32, bytes_result: u64) {
    let (handle, matching_id) = (IoHandleRef(file), 0);
    thread
        .event(
            time,
            Event::IoOperationComplete {
                handle,
                bytes_result,
                matching_id,
            },
        )
        .leave(time);
}

fn call(thread: &mut Timeline, [from, to]: [u64; 2], name: &str, file: u32, bytes: u64) {
    begin(thread, from, name, file);
    end(thread, to, file, bytes);
}

/// Two ranks of 100 s. Handle 2 is the POSIX one inside MPI-IO.
fn two_ranks() -> TraceBuilder {
    let mut trace = with_files(&[1, 1], &["/run/in.txt", "/run/out.dat", "/run/out.dat"]);
    for (rank, written) in [(0, 70), (1, 60)] {
        let thread = &mut trace.rank(rank);
        thread.enter(0, "main");
        if rank == 0 {
            let (handle, mode, creation_flags, status_flags) = (IoHandleRef(0), 0, 0, 0);
            let created = Event::IoCreateHandle {
                handle,
                mode,
                creation_flags,
                status_flags,
            };
            thread.enter(0, "open").event(4, created).leave(4);
            call(thread, [10, 12], "read", 0, 100);
            call(thread, [20, 24], "read", 0, 5000);
        }
        thread.enter(45, "checkpoint");
        begin(thread, 50, "MPI_File_write_all", 1);
        call(thread, [52, 58], "pwrite", 2, 6000);
        end(thread, written, 1, 6000);
        thread.leave(75).leave(100);
    }
    trace
}

#[test]
fn a_call_inside_another_counts_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(two_ranks(), folder.path());
    let run = saved_alike(&path);
    // D = 6 + 20 + 10, F = 4, U = 200 - 40, and C = 4 + 6 + 20.
    let metrics = json!({
        "io_efficiency": 160.0 / 200.0, "io_data_efficiency": 160.0 / 196.0,
        "io_management_efficiency": 196.0 / 200.0, "io_load_balance": 100.0 / (80.0 + 30.0),
        "io_time": 40, "io_bytes_read": 5100, "io_bytes_written": 12000,
    });
    assert_metrics(&run, &metrics, 1e-9);
    let io = json!({
        "operations": [
            {"name": "MPI_File_write_all", "kind": "write", "count": 2, "bytes": 12000, "time": 30,
             "longest_time": 20, "mean_size": 6000, "bandwidth": 400},
            {"name": "read", "kind": "read", "count": 2, "bytes": 5100, "time": 6, "bandwidth": 850},
            {"name": "open", "kind": "management", "count": 1, "bytes": null, "time": 4},
        ],
        "files": [
            {"name": "/run/out.dat", "count": 2, "bytes_read": 0, "bytes_written": 12000, "time": 30},
            {"name": "/run/in.txt", "count": 2, "bytes_read": 5100, "time": 6,
             "management_count": 1, "management_time": 4},
        ],
        "sizes": [
            {"least_bytes": 16, "count": 1, "bytes": 100, "time": 2},
            {"least_bytes": 4096, "count": 3, "bytes": 17000, "time": 34},
        ],
    });
    assert_holds(&run["io"], &io, "io");

    let text = pop_cli!("findings", path).succeeds().stdout;
    assert!(text.contains("The I/O efficiency is 80%"), "{text}");
    assert!(
        text.contains("30.0 s on `out.dat`, and move 11.7 KiB in 2 calls"),
        "{text}"
    );
    let audit = folder.path().join("audit.md");
    pop_cli!("audit", path, "-o", audit).succeeds();
    let audit = std::fs::read_to_string(audit).unwrap();
    assert!(
        audit.contains("Input and output") && audit.contains("| out.dat |"),
        "{audit}"
    );
}

#[test]
fn the_focus_chooses_the_calls() {
    let folder = tempfile::tempdir().unwrap();
    let path = written(two_ranks(), folder.path());
    let run = runs!(path, "--region", "checkpoint", "--ranks", "1")[0].take();
    assert_metrics(
        &run,
        &json!({"io_efficiency": 20.0 / 30.0, "io_bytes_read": 0}),
        1e-9,
    );
    let files = json!([{"name": "/run/out.dat", "count": 1, "bytes": 6000, "time": 10}]);
    assert_holds(&run["io"]["files"], &files, "files");
    let early = runs!(path, "--window", "5..22")[0].take();
    let read = json!([{"name": "read", "count": 2, "bytes": 100, "time": 4}]);
    assert_holds(&early["io"]["operations"], &read, "operations");
}

#[test]
fn a_call_that_does_not_block_has_no_rate() {
    let mut trace = with_files(&[1], &["a"]);
    let thread = &mut trace.rank(0);
    thread.enter(0, "main");
    begin(thread, 1, "MPI_File_iwrite", 0);
    thread.leave(2).enter(8, "MPI_Wait");
    end(thread, 9, 0, 1 << 30);
    thread.leave(10);
    let folder = tempfile::tempdir().unwrap();
    let run = saved_alike(&written(trace, folder.path()));
    let io = json!({
        "operations": [
            {"name": "MPI_File_iwrite", "count": 1, "time": 1, "bytes": null},
            {"name": "MPI_Wait", "kind": "completion", "count": null, "time": null, "bytes": 1 << 30},
        ],
        "files": [{"name": "a", "count": 1, "bytes_written": 1 << 30, "bandwidth": null}],
    });
    assert_holds(&run["io"], &io, "io");
}

#[test]
fn many_files_that_differ_in_numbers_share_a_row() {
    let mut names = Vec::from_iter((0..40).map(|step| format!("dump.{step:04}.h5")));
    names.push("log1".into());
    let mut trace = with_files(&[1], &Vec::from_iter(names.iter().map(String::as_str)));
    let thread = &mut trace.rank(0);
    thread.enter(0, "main");
    (0..41).for_each(|file| {
        call(
            thread,
            [0, 1].map(|it| it + 2 * u64::from(file)),
            "write",
            file,
            10,
        )
    });
    thread.visit(90, 93, "write").leave(100);
    let folder = tempfile::tempdir().unwrap();
    let files = json!([
        {"name": "dump.#.h5", "files": 40, "count": 40, "bytes": 400},
        {"name": "log1", "files": 1, "count": 1},
        {"name": null, "count": 1, "time": 3, "bytes": null},
    ]);
    assert_holds(
        &saved_alike(&written(trace, folder.path()))["io"]["files"],
        &files,
        "files",
    );
}

#[test]
fn extrae_gives_the_sums_of_its_records() {
    let posix = saved_alike(&case("extrae-posix-io/posix.prv"));
    let (useful, data, other) = (114_319_295.0, 194_042_168.0, 646_613.0 + 62_182.0);
    let metrics = json!({
        "io_efficiency": useful / (useful + data + other), "io_data_efficiency": useful / (useful + data),
        "io_load_balance": 1, "io_bytes_written": 80 << 23,
    });
    assert_metrics(&posix, &metrics, 1e-9);
    let files = json!([{"name": "o.dat", "count": 80, "time": data / 1e9, "management_count": 40}]);
    assert_holds(&posix["io"]["files"], &files, "files");

    let mpi = saved_alike(&case("extrae-mpi-io/mpiio.prv"));
    let (useful, data) = (2_212_485_640.0, 654_634_176.0 + 530_015_513.0);
    let other = 889_990_812.0 + 964_085_696.0 + 113_992_524.0 + 261_731_027.0;
    let longest = 654_634_176.0 + 964_085_696.0 + 261_731_027.0;
    let all = useful + data + other;
    let metrics = json!({
        "io_efficiency": useful / all, "io_management_efficiency": (useful + data) / all,
        "io_load_balance": all / 2.0 / (useful / 2.0 + longest), "io_bytes_written": 160 << 23,
    });
    assert_metrics(&mpi, &metrics, 1e-9);
    assert!(mpi["io"]["unavailable"]["files"].is_string());
}

#[test]
#[ignore = "needs the corpus"]
fn score_p_gives_the_sums_of_its_records() {
    let metrics = json!({
        "io_efficiency": 0.819_907_174, "io_data_efficiency": 0.985_271_990,
        "io_management_efficiency": 0.832_163_283, "io_load_balance": 0.989_798_429,
        "io_bytes_read": 16384, "io_bytes_written": 4 * 16384,
    });
    let traced = saved_alike(&corpus("measured/windows-io-4/run/traces.otf2"));
    assert_metrics(&traced, &metrics, 1e-6);
    let files = json!([{"name": "/scratch/runs/modern.out", "count": 8, "management_count": 8}]);
    assert_holds(&traced["io"]["files"], &files, "files");
    let profiled = runs!(corpus("measured/windows-io-4/run/profile.cubex"))[0].take();
    // The profile has times of its own, here as pycubexr sums them.
    let metrics = json!({
        "io_efficiency": 0.819_907_294, "io_data_efficiency": 0.985_272_004,
        "io_management_efficiency": 0.832_163_393, "io_load_balance": 0.989_794_863,
        "io_bytes_read": 16384, "io_bytes_written": 4 * 16384,
    });
    assert_metrics(&profiled, &metrics, 1e-8);
    assert!(profiled["io"]["unavailable"]["files"].is_string());
}
