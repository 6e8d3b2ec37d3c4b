//! What Extrae's events mean: start-up, OpenMP, files, accelerators and other runtimes.

use end_to_end::pop_cli;

use crate::assert_near;
use crate::tools::{Small, TWO_RANKS, labels};

#[test]
fn start_up_and_shut_down_are_left_out_on_all_threads() {
    // From 30 to 80 the master computes throughout, and its worker from 40 to 60.
    let trace = Small::new(
        "1(2:0)",
        "2:1:1:0:60000019:3 1:1:1:0:28:1 2:1:1:28:50000003:31 1:1:1:28:30:15 2:1:1:30:50000003:0
         1:1:1:30:80:1 2:1:1:40:60000001:3:60000018:4 2:1:1:60:60000018:0:60000001:0
         1:1:2:0:40:2 2:1:2:40:60000018:4 1:1:2:40:60:1 2:1:2:60:60000018:0
         2:1:1:80:50000003:32 1:1:1:80:81:15 2:1:1:81:50000003:0 1:1:1:81:100:1 2:1:1:100:60000019:0",
    );
    trace.gives(&[], &[("runtime", 0.1), ("useful_time", 0.117)]);
    trace.gives(
        &["--skip-init"],
        &[("runtime", 0.05), ("parallel_efficiency", 0.7)],
    );
    trace.spends(&[
        ("START-UP/function 3", 28.0),
        ("START-UP/Not created", 30.0),
        ("SHUT-DOWN/Ended", 20.0),
    ]);
}

#[test]
fn calls_that_touch_init_and_finalize_stay_between_them() {
    let rank = |rank| {
        format!(
            "2:{rank}:1:0:50000003:31 1:{rank}:1:0:10:15 2:{rank}:1:10:50000003:0:50000002:8
             1:{rank}:1:10:90:13 2:{rank}:1:90:50000002:0:50000003:32 1:{rank}:1:90:100:15 "
        )
    };
    let trace = Small::new(TWO_RANKS, &(rank(1) + &rank(2)));
    assert_near(&trace.total("visits", "MPI_Barrier"), 2.0, 0.0);
    trace.spends(&[
        ("program/MPI_Barrier", 160.0),
        ("SHUT-DOWN/MPI_Finalize", 20.0),
    ]);
}

#[test]
fn extraes_record_of_finalize_is_no_barrier() {
    // Rank 0 is through it at 41, and rank 1 comes at 90.
    let trace = Small::new(
        TWO_RANKS,
        "2:1:1:0:40000002:1:40000002:0 1:1:1:0:40:1 2:1:1:40:50000003:32 1:1:1:40:41:15
         2:1:1:41:50000003:0 1:1:1:41:100:1
         1:2:1:0:90:1 2:2:1:90:50000003:32 1:2:1:90:91:15 2:2:1:91:50000003:0 1:2:1:91:100:1",
    );
    assert!(!trace.warnings().contains("clock"));
    trace.gives(&[], &[("runtime", 0.1), ("ideal_runtime", 0.099)]);
}

#[test]
fn the_masters_wait_at_a_join_is_a_wait_for_its_slowest_worker() {
    let old = "2:1:1:0:60000001:3 2:1:1:2:60000018:2 2:1:1:20:60000018:0 2:1:1:100:60000001:0
               2:1:2:2:60000018:2 2:1:2:98:60000018:0";
    let new = "2:1:1:0:60002:1 2:1:1:2:60002:2:60012:2 2:1:1:20:60012:0:60002:0 2:1:1:100:60002:0
               2:1:2:2:60002:2:60012:2 2:1:2:98:60012:0:60002:0";
    for events in [old, new] {
        let states = "1:1:1:0:2:7 1:1:1:2:20:1 1:1:1:20:100:7 1:1:2:2:98:1";
        let pcf = labels(&["60000018 F", "60012 F"], &["2 _NOT_Found"]);
        let trace = Small::new("1(2:0)", &format!("{states} {events}")).with("pcf", &pcf);
        trace.spends(&[
            ("program/!$omp parallel/!$omp implicit barrier", 80.0),
            ("program/!$omp parallel/unnamed function", 114.0),
            ("Fork/Join", 2.0),
        ]);
        assert_near(&trace.total("omp_ibarrier_wait", ""), 0.078, 1e-12);
    }
}

#[test]
fn tasks_and_synchronisations_of_the_new_numbering_are_regions() {
    // The worker runs the task after its outlined function, and a line leads from a task to itself.
    let trace = Small::new(
        "1(2:0)",
        "2:1:1:0:60002:1:60002:2:60012:3 1:1:1:0:10:1 2:1:1:10:60015:4:60016:4 1:1:1:10:12:7
         3:1:1:10:10:0:1:1:1:12:12:0:1 2:1:1:12:60015:0 1:1:1:12:20:1
         2:1:1:20:60004:30:60005:38 1:1:1:20:25:5 2:1:1:25:60005:39 1:1:1:25:30:1
         2:1:1:30:60005:0:60004:0:60004:34 1:1:1:30:100:5 2:1:1:100:60004:0:60012:0:60002:0:60002:0
         2:1:2:0:60002:2:60012:3 1:1:2:0:5:1 2:1:2:5:60012:0:60002:0
         2:1:2:15:60018:4:60019:4 1:1:2:15:95:1 2:1:2:95:60018:0",
    )
    .with(
        "pcf",
        &labels(&["60016 L", "60019 L"], &["4 9 (a.c, a.out)"]),
    );
    trace.spends(&[
        ("!$omp parallel @function 3/!$omp task @a.c:9", 80.0),
        ("function 3/!$omp critical", 5.0),
        ("function 3/!$omp taskwait", 70.0),
    ]);
    assert_near(&trace.total("visits", "create task @a.c:9"), 1.0, 0.0);
    assert_eq!(trace.warnings(), "[]");
}

#[test]
fn a_message_to_oneself_is_no_task_line() {
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:0:50:1 2:1:1:50:50000001:41 1:1:1:50:100:16 3:1:1:50:50:0:1:1:1:50:100:8:0
         2:1:1:100:50000001:0",
    );
    assert_near(&trace.total("bytes_rcvd", "MPI_Sendrecv"), 8.0, 0.0);
}

#[test]
fn a_fence_waits_for_all_ranks() {
    // Rank 1 waits for rank 0, which ideally comes at 59, and then computes for 39.
    let trace = Small::new(
        TWO_RANKS,
        "1:1:1:0:59:1 2:1:1:59:50000004:65:50001000:8 1:1:1:59:60:17 2:1:1:60:50000004:0:50000004:68
         1:1:1:60:62:17 2:1:1:62:50000004:0 1:1:1:62:70:1
         1:2:1:0:11:1 2:2:1:11:50000004:68 1:2:1:11:61:17 2:2:1:61:50000004:0 1:2:1:61:100:1",
    )
    .with("pcf", &labels(&["50000004 MPI One-sided"], &[]));
    trace.gives(&[], &[("ideal_runtime", 0.098)]);
    assert_near(&trace.total("bytes_put", "MPI_Put"), 8.0, 0.0);
}

#[test]
fn no_message_names_a_variable_of_score_p() {
    let bursts = "2:1:1:0:40000018:2 1:1:1:0:50:1 1:1:1:80:100:1 1:2:1:0:100:1";
    let flushes = "2:1:1:0:60000019:3 1:1:1:0:50:1 2:1:1:50:60000019:0:40000003:1 1:1:1:50:100:12
                   1:2:1:0:10:1 2:2:1:10:50000002:8 1:2:1:10:100:13";
    let idle_stream = "1:1:1:0:100:1 1:1:2:0:9:17";
    let row = "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nGPU-D1.S1\n";
    let traces = [
        Small::new(TWO_RANKS, bursts),
        Small::new(TWO_RANKS, flushes),
        Small::new("1(2:0)", idle_stream).with("row", row),
    ];
    for trace in traces {
        let [profile, page] = ["cubex", "html"].map(|it| trace.path.with_extension(it));
        pop_cli!("analyze", trace.path, "-o", profile).succeeds();
        for input in [&trace.path, &profile] {
            let commands = [
                "metrics", "findings", "check", "regions", "devices", "tasks", "phases", "replay",
                "lcpi",
            ];
            let mut outputs = Vec::from(commands.map(|command| pop_cli!(command, input)));
            outputs.push(pop_cli!("lcpi", input, "--plan").succeeds());
            outputs.push(pop_cli!("fold", input, "--region", "function 3"));
            outputs.push(pop_cli!("audit", input, "-o", page).succeeds());
            let texts = outputs.into_iter().map(|it| it.stdout + &it.stderr);
            for text in texts.chain([std::fs::read_to_string(&page).unwrap()]) {
                assert!(!text.contains("SCOREP_"), "{text}");
            }
        }
    }
}

#[test]
fn file_calls_keep_their_names_and_bytes_and_are_no_transfer() {
    // MPI's own `write` is part of its call, and Extrae repeats the size at the exit.
    let pcf = labels(&["40000004 I/O calls"], &["2 write()", "3 fread()"])
        + &labels(
            &["50000005 MPI I/O"],
            &["141 MPI_File_open", "144 MPI_File_write"],
        );
    let trace = Small::new(
        "1(1:0)",
        "2:1:1:0:40000004:2:40000011:700 1:1:1:0:10:12 2:1:1:10:40000004:0:40000004:3:40000011:50
         1:1:1:10:15:12 2:1:1:15:40000004:0 1:1:1:15:40:1 2:1:1:40:50000005:141 1:1:1:40:80:12
         2:1:1:80:50000005:0:50000005:144:50000110:9000 1:1:1:80:100:12
         2:1:1:85:40000004:2:40000011:9000 2:1:1:90:40000004:0 2:1:1:100:50000005:0:50000110:9000",
    )
    .with("pcf", &pcf);
    trace.spends(&[("/write", 10.0), ("/fread", 5.0), ("MPI_File_write", 20.0)]);
    assert_near(&trace.total("io_bytes_written", ""), 9700.0, 0.0);
    assert_near(&trace.total("io_bytes_read", "fread"), 50.0, 0.0);
    for ideal in ["replay", "waits", "dimemas"] {
        trace.gives(
            &["--ideal", ideal],
            &[("useful_time", 0.025), ("transfer_efficiency", 1.0)],
        );
    }
}

#[test]
fn streams_keep_their_kernels_and_copies_in_each_runtime() {
    // The stream's name, and the types of the host's call, the kernel, the copy and its size.
    let runtimes = [
        (
            "GPU-D1.S1-0a1b2c3d",
            [
                "63000000 CUDA library call",
                "63000006 CUDA kernel execution",
                "63000001 CUDA memory transfer",
                "63000004 CUDA Dynamic memory size",
            ],
        ),
        (
            "CUDA-D1.S1-host",
            [
                "63000001 CUDA library call",
                "63000019 CUDA kernel",
                "63000001 CUDA library call",
                "63000002 cudaMemcpy size",
            ],
        ),
        (
            "GPU-D1.S1-0a1b2c3d",
            [
                "63500000 HIP library call",
                "63500006 HIP kernel execution",
                "63500001 HIP memory transfer",
                "63500004 HIP Dynamic memory size",
            ],
        ),
        (
            "OpenCL-GPU-CQ1-host",
            [
                "64000000 Host OpenCL call",
                "64200000 OpenCL kernel name",
                "64100000 Accelerator OpenCL call",
                "64099999 OpenCL transfer size",
            ],
        ),
        (
            "GPU-D1.S1-0a1b2c3d",
            [
                "66000000 OpenACC",
                "63000006 CUDA kernel execution",
                "63000001 CUDA memory transfer",
                "63000004 CUDA Dynamic memory size",
            ],
        ),
    ];
    for (stream, types) in runtimes {
        let [call, kernel, copy, size] = types.map(|label| &label[..8]);
        let records = format!(
            "1:1:1:0:20:1 2:1:1:20:{call}:5 1:1:1:20:100:5 2:1:1:100:{call}:0
             1:1:2:20:60:1 2:1:2:20:{kernel}:3 2:1:2:50:{kernel}:0:{kernel}:4
             1:1:2:60:70:17 2:1:2:60:{copy}:7:{size}:4096"
        );
        let trace = Small::new("1(2:0)", &records)
            .with(
                "row",
                &format!("LEVEL THREAD SIZE 2\nTHREAD 1.1.1\n{stream}\n"),
            )
            .with(
                "pcf",
                &labels(&types, &["3 saxpy", "4 dot", "5 wait", "7 copy"]),
            );
        trace.spends(&[
            ("saxpy", 30.0),
            ("dot", 10.0),
            ("copy", 10.0),
            ("wait", 80.0),
        ]);
        trace.gives(&[], &[("device_offload_efficiency", 0.2)]);
        let devices = pop_cli!("devices", trace.path, "--format", "json").json();
        assert!(devices.to_string().contains("\"bytes\":4096"), "{devices}");
    }
}

#[test]
fn other_runtimes_are_named_and_unknown_states_are_reported() {
    // GASPI's barrier has the state of an MPI collective.
    let pcf = labels(&["69000000 GASPI call"], &["9 gaspi_barrier"])
        + &labels(&["61000000 pthread call"], &["8 pthread_mutex_*lock"]);
    let trace = Small::new(
        "1(1:0)",
        "1:1:1:0:10:1 2:1:1:10:69000000:9 1:1:1:10:30:13 2:1:1:30:69000000:0:61000000:8 1:1:1:30:60:5
         2:1:1:60:61000000:0:48000001:1 1:1:1:60:100:24",
    )
    .with("pcf", &pcf);
    trace.spends(&[("gaspi_barrier", 20.0), ("pthread_mutex_lock", 30.0)]);
    let warnings = trace.warnings();
    assert!(warnings.contains("40.0% of the threads' time is in the state `Overhead`"));
    assert_eq!(warnings.matches("no known event").count(), 1);
}

#[test]
fn a_state_that_ends_before_it_begins_is_left_out() {
    let trace = Small::new("1(1:0)", "1:1:1:0:100:1 1:1:1:60:5:12");
    trace.gives(&[], &[("useful_time", 0.1)]);
    assert!(trace.warnings().contains("end before they begin: 1"));
}

#[test]
fn the_messages_inside_an_early_tracers_collective_have_its_waits() {
    let trace = Small::new(
        TWO_RANKS,
        "1:1:1:0:10:1 2:1:1:10:50000002:9 1:1:1:10:11:13 2:1:1:11:50000001:2 1:1:1:11:70:3
         2:1:1:70:50000001:0 1:1:1:70:71:13 2:1:1:71:50000002:9 1:1:1:71:100:1
         1:2:1:0:60:1 2:2:1:60:50000002:9 1:2:1:60:61:13 2:2:1:61:50000001:1 1:2:1:61:62:4
         3:2:1:61:62:0:1:1:1:11:70:8:0 2:2:1:62:50000001:0:50000002:9 1:2:1:62:100:1",
    );
    assert_near(&trace.total("mpi_latesender", ""), 0.05, 1e-12);
    assert_near(&trace.total("visits", "MPI_Reduce"), 2.0, 0.0);
    assert_eq!(trace.warnings(), "[]");
}
