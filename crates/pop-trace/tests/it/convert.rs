//! What a conversion keeps. Times are nanoseconds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cube_io::{Profile, RegionClass};
use otf2_lite::{Archive, Definition, Event, IdKind, Paradigm, RegionRole, RmaWinRef};
use otf2_lite::{Timeline, TraceBuilder};
use pop_trace::{ConvertOptions, Options, Trace, TraceFormat, analyze, convert};
use test_support::{corpus, example, real_traces};

fn converted(input: &Path, folder: &Path, name: &str, options: &ConvertOptions) -> PathBuf {
    let output = folder.join(name);
    let format = TraceFormat::from_extension(&output).unwrap();
    convert(&Trace::open(input).unwrap(), &output, format, options).unwrap();
    output
}

fn written(trace: TraceBuilder, folder: &Path) -> PathBuf {
    trace
        .write(folder.join("first.otf2"))
        .unwrap()
        .path()
        .into()
}

/// The time, type and value of each event of a `.prv` that is not 0.
fn events(prv: &Path) -> Vec<[u64; 3]> {
    let (text, mut events) = (std::fs::read_to_string(prv).unwrap(), Vec::new());
    for line in text.lines().filter(|line| line.starts_with("2:")) {
        let fields: Vec<u64> = line.split(':').map(|it| it.parse().unwrap()).collect();
        let pairs = fields[6..].chunks(2).filter(|pair| pair[1] > 0);
        events.extend(pairs.map(|pair| [fields[5], pair[0], pair[1]]));
    }
    events
}

#[test]
fn calls_get_extraes_types_and_numbers() {
    let calls = [
        ("MPI_Init_thread", 50_000_003, 31),
        ("MPI_Iallreduce", 50_000_002, 155),
        ("MPI_Iallgatherv", 50_000_002, 161),
        ("MPI_Neighbor_alltoall", 50_000_002, 178),
        ("MPI_Iprobe", 50_000_001, 62),
        ("MPI_Send_init", 50_000_001, 117),
        ("MPI_Bsend_c", 50_000_001, 33),
        ("MPI_COMM_SPLIT_TYPE", 50_000_003, 194),
        ("MPI_Win_create", 50_000_004, 63),
        ("MPI_Win_start", 50_000_004, 69),
        ("MPI_File_write_at_all", 50_000_005, 150),
        ("cudaStreamSynchronize", 63_000_000, 5),
        ("hipMalloc", 63_500_000, 11),
        ("cl_int clFinish( cl_command_queue )", 64_000_000, 25),
        ("acc_wait@a.c:3", 66_000_000, 14),
    ];
    let mut trace = TraceBuilder::new(1);
    let paradigms = [
        Paradigm::CUDA,
        Paradigm::HIP,
        Paradigm::OPENCL,
        Paradigm::OPENACC,
    ];
    for (call, paradigm) in calls[11..].iter().zip(paradigms) {
        trace.region_as(call.0, RegionRole::WRAPPER, paradigm);
    }
    for (time, call) in (0..).zip(calls) {
        trace.rank(0).visit(time, time + 1, call.0);
    }
    let folder = tempfile::tempdir().unwrap();
    let first = written(trace, folder.path());
    let prv = converted(&first, folder.path(), "a.prv", &Default::default());
    let expected = (0..).zip(calls).map(|(time, call)| [time, call.1, call.2]);
    assert_eq!(events(&prv), Vec::from_iter(expected));
    let labels = std::fs::read_to_string(prv.with_extension("pcf")).unwrap();
    let is_label = |line: &str| line.split_whitespace().eq(["155", "MPI_Iallreduce"]);
    assert!(labels.lines().any(is_label));
}

/// Four ranks reduce 8 bytes, broadcast 128 and gather 65536 each. Score-P counts up to 32 and 512.
#[test]
fn collectives_that_score_p_recorded_have_the_sizes_of_their_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let trace = example("scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c1/traces.otf2");
    let events = events(&converted(
        &trace,
        folder.path(),
        "a.prv",
        &Default::default(),
    ));
    let sizes = events
        .iter()
        .filter(|it| (50_100_001..=50_100_002).contains(&it[1]));
    assert_eq!(
        BTreeSet::from_iter(sizes.map(|it| it[2])),
        [8, 128, 65536, 4 * 65536].into()
    );
}

fn copy(stream: &mut Timeline, [from, to]: [u64; 2], bytes: u64, to_device: bool) {
    let (win, remote, matching_id) = (RmaWinRef(0), 0, 1);
    let begin = match to_device {
        true => Event::RmaGet {
            win,
            remote,
            bytes,
            matching_id,
        },
        false => Event::RmaPut {
            win,
            remote,
            bytes,
            matching_id,
        },
    };
    stream
        .event(from, begin)
        .event(to, Event::RmaOpCompleteBlocking { win, matching_id });
}

/// Two ranks share a device. Their calls nest, and they compute inside a data construct.
fn offloading() -> TraceBuilder {
    let mut trace = TraceBuilder::new(2);
    for call in ["cudaMemcpy", "cuMemcpy"] {
        trace.region_as(call, RegionRole::WRAPPER, Paradigm::CUDA);
    }
    for construct in ["acc_data@a.c:1", "acc_compute@a.c:2"] {
        trace.region_as(construct, RegionRole::WRAPPER, Paradigm::OPENACC);
    }
    for rank in 0..2 {
        let mut host = trace.rank(rank);
        host.enter(0, "main")
            .enter(5, "cudaMemcpy")
            .visit(7, 15, "cuMemcpy")
            .leave(20);
        host.enter(30, "acc_data@a.c:1")
            .enter(35, "step")
            .visit(40, 70, "acc_compute@a.c:2");
        host.leave(80).leave(90).leave(100);
        let (stream, shift) = (trace.stream(rank, 0), 5 * u64::from(rank));
        let mut stream = trace.thread(rank, stream);
        copy(&mut stream, [10 + shift, 20 + shift], 4096, true);
        copy(&mut stream, [20 + shift, 30 + shift], 64, true);
        stream
            .visit(40 + shift, 50 + shift, "one")
            .visit(50 + shift, 60 + shift, "two");
        copy(&mut stream, [60 + shift, 70 + shift], 8, false);
        trace.place_device((rank, 0), "0", &[]);
    }
    trace
}

fn profile(trace: &Path) -> Profile {
    analyze(&Trace::open(trace).unwrap(), &Options::default())
        .unwrap()
        .profile
}

/// The nanoseconds of the devices, of each kernel and of the hosts' offloading, and the count and
/// the bytes of each kind of copy.
fn device_work(trace: &Path) -> BTreeMap<String, f64> {
    let (profile, mut work) = (profile(trace), BTreeMap::new());
    let definitions = profile.definitions();
    let streams: Vec<_> = (definitions.devices().into_iter())
        .flat_map(|it| it.streams)
        .collect();
    for metric in ["time", "device_kernel_time", "device_copy_time"] {
        let visit = |cnode, row: &[f64]| {
            let region = definitions.region_of(cnode);
            let on_streams: f64 = streams.iter().map(|id| row[id.index()]).sum();
            let (name, seconds) = match region.class() {
                _ if metric != "time" => (metric, on_streams),
                RegionClass::Useful(_) => (region.name.as_str(), on_streams),
                class if class.is_offload() => ("offload", row.iter().sum::<f64>() - on_streams),
                _ => return,
            };
            if seconds > 1e-12 {
                *work.entry(name.to_owned()).or_default() += seconds * 1e9;
            }
        };
        profile
            .for_each_exclusive_f64(profile.metric(metric).unwrap(), visit)
            .unwrap();
    }
    let transfers = definitions.attribute("pop::transfers").unwrap_or_default();
    for entry in transfers.split_terminator(';') {
        let words: Vec<_> = entry.split(' ').collect();
        let (count, bytes) = (words[2], words[3].parse().unwrap());
        work.insert(format!("{count} {} from {}", words[0], words[1]), bytes);
    }
    work
}

#[track_caller]
fn assert_same(found: &BTreeMap<String, f64>, expected: &BTreeMap<String, f64>, slack: f64) {
    let mut values = found.values().zip(expected.values());
    let agrees = values.all(|(found, expected)| (found - expected).abs() <= slack * expected);
    assert!(
        agrees && found.keys().eq(expected.keys()),
        "{found:?} for {expected:?}"
    );
}

#[test]
fn kernels_copies_and_the_hosts_calls_go_to_paraver_and_back() {
    let expected = [
        ("one", 20.0),
        ("two", 20.0),
        ("offload", 2.0 * (15.0 + 5.0 + 30.0 + 10.0)),
        ("device_kernel_time", 25.0),
        ("device_copy_time", 25.0 + 10.0),
        ("2 host_to_device from 4096", 8192.0),
        ("2 host_to_device from 16", 128.0),
        ("2 device_to_host from 0", 16.0),
    ];
    let expected = expected.map(|(key, value)| (key.to_owned(), value)).into();
    let folder = tempfile::tempdir().unwrap();
    let first = written(offloading(), folder.path());
    let there = converted(&first, folder.path(), "there.prv", &Default::default());
    let back = converted(&there, folder.path(), "back.otf2", &Default::default());
    for trace in [first, there, back] {
        assert_same(&device_work(&trace), &expected, 1e-9);
    }
}

#[test]
fn a_window_cuts_copies_at_its_edges() {
    let folder = tempfile::tempdir().unwrap();
    let first = written(offloading(), folder.path());
    let mut options = ConvertOptions::default();
    (options.window, options.ranks) = (Some(15e-9..65e-9), vec![0..=0]);
    let work = device_work(&converted(&first, folder.path(), "a.prv", &options));
    assert!(
        (work["device_copy_time"] - (15.0 + 5.0)).abs() < 1e-6,
        "{work:?}"
    );

    let json = std::fs::read(converted(&first, folder.path(), "a.json", &options)).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let slices = json["traceEvents"].as_array().unwrap().iter();
    let copies = slices
        .filter(|it| it["cat"] == "copy")
        .map(|it| it["dur"].as_f64().unwrap());
    assert_eq!(Vec::from_iter(copies), [0.005, 0.010, 0.005]);
}

#[test]
#[ignore = "needs the corpus"]
fn real_devices_go_to_paraver_and_back() {
    for name in ["jacobi-hybrid-cuda", "cloverleaf-openacc", "mi300-hip"] {
        let folder = tempfile::tempdir().unwrap();
        let first = corpus(&format!("public/{name}/traces.otf2"));
        let there = converted(&first, folder.path(), "there.prv", &Default::default());
        let back = converted(&there, folder.path(), "back.otf2", &Default::default());
        // Times are rounded to nanoseconds, and the shortest kernels take some thousand.
        for trace in [there, back] {
            assert_same(&device_work(&trace), &device_work(&first), 1e-3);
        }
    }
}

/// The ids that are defined, and those that definitions or events refer to.
fn ids(archive: &Archive) -> [BTreeSet<(IdKind, u64)>; 2] {
    let mut ids = [BTreeSet::new(), BTreeSet::new()];
    let mut note = |field: &str, kind, id| {
        ids[usize::from(field != "id")].insert((kind, id));
        id
    };
    for mut record in archive.definitions().records().iter().cloned() {
        record.map_ids(&mut note);
    }
    for location in archive.definitions().locations() {
        let mut events = archive.events(location.id).unwrap();
        while let Some(mut record) = events.next_record().unwrap() {
            record.event.map_ids(&mut note);
        }
    }
    ids
}

/// What is wrong with an archive's definitions.
fn flaws(path: &Path) -> BTreeSet<String> {
    let archive = Archive::open(path).unwrap();
    let (definitions, [defined, used]) = (archive.definitions(), ids(&archive));
    let mut flaws: BTreeSet<_> = (used.difference(&defined))
        .map(|id| format!("undefined {:?}", id.0))
        .collect();
    let gaps = (defined.iter()).filter(|&&(kind, id)| {
        kind != IdKind::LocationRef && id > 0 && !defined.contains(&(kind, id - 1))
    });
    flaws.extend(gaps.map(|id| format!("gap in {:?}", id.0)));
    let occupied: BTreeSet<_> = (definitions
        .location_groups()
        .map(|it| it.system_tree_parent))
    .chain(definitions.system_tree_nodes().map(|it| it.parent))
    .collect();
    for record in definitions.records() {
        let is_hollow = match record {
            Definition::Group(it) => {
                it.members.is_empty() && it.group_type != otf2_lite::GroupType::COMM_SELF
            }
            Definition::SystemTreeNode(it) => !occupied.contains(&it.id),
            Definition::MetricInstance(it) => it.recorder.defined().is_none(),
            Definition::CartTopology(_) => !(definitions.records().iter())
                .any(|it| matches!(it, Definition::CartCoordinate(_))),
            _ => false,
        };
        flaws.extend(is_hollow.then(|| format!("hollow {}", record.name())));
    }
    flaws
}

fn assert_last_rank_stands_alone(trace: &Path, before: &BTreeSet<String>) {
    let folder = tempfile::tempdir().unwrap();
    let whole = profile(trace);
    let groups = whole.definitions().groups.iter();
    let last = groups
        .filter(|it| it.kind == cube_io::GroupKind::Process)
        .count() as u32
        - 1;
    let mut options = ConvertOptions::default();
    options.ranks = vec![last..=last];
    let cut = converted(trace, folder.path(), "cut.otf2", &options);
    let new: Vec<_> = flaws(&cut).difference(before).cloned().collect();
    assert_eq!(new, [""; 0], "{}", trace.display());
}

#[test]
fn ranks_that_go_take_their_definitions_along() {
    let folder = tempfile::tempdir().unwrap();
    let mut trace = TraceBuilder::with_threads(&[2; 3]);
    let pairs = [trace.communicator(&[0, 1]), trace.communicator(&[1, 2])];
    for rank in 0..3 {
        trace
            .place(rank, &format!("node{rank}"))
            .rank(rank)
            .enter(0, "main");
        trace.parallel(rank, 2, 10, 20, |_, _| {});
    }
    for (from, (comm, ranks)) in [30, 50]
        .into_iter()
        .zip(pairs.into_iter().zip([0..2, 1..3]))
    {
        ranks.for_each(|rank| _ = trace.rank(rank).on(comm).barrier(from, from + 10));
    }
    (0..3).for_each(|rank| _ = trace.rank(rank).leave(100));
    let first = written(trace, folder.path());
    let prv = converted(&first, folder.path(), "a.prv", &Default::default());
    let real = example("scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c1/traces.otf2");
    assert_last_rank_stands_alone(&real, &flaws(&real));
    for trace in [first, prv] {
        assert_last_rank_stands_alone(&trace, &BTreeSet::new());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn ranks_of_real_traces_take_their_definitions_along() {
    let mut anchors = real_traces();
    anchors.retain(|trace| trace.extension().is_some_and(|it| it == "otf2"));
    for anchor in anchors {
        assert_last_rank_stands_alone(&anchor, &flaws(&anchor));
    }
}
