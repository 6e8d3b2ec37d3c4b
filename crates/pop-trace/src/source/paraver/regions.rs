//! The regions and counters that states and events stand for, named by the `.pcf`.

use cube_io::Region;
use prv_lite::Labels;
use rustc_hash::FxHashMap;

use super::calls::{self, Call};
use super::codes::*;
use super::openmp::Construct;
use super::types::Meaning;
use super::{Paraver, names};
use crate::source::{
    Counter, CounterId, CounterMode, CounterType, Layout, Operation, RegionId, Transfer,
};

/// The paradigm of the regions in which a thread neither computes nor is in a runtime.
pub(crate) const NOT_RUNNING: &str = "paraver";
/// The source file that marks such a region in OTF2, which has no such paradigm.
pub(crate) const NOT_RUNNING_FILE: &str = "PARAVER";
/// The region for all MPI calls between two bursts of Extrae's burst mode.
pub(super) const BETWEEN_BURSTS: &str = "MPI between bursts";

/// An event that names a function or a call, with the value of its source line or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Named {
    pub of_type: u64,
    pub value: u64,
    pub line: u64,
}

impl Named {
    pub fn without_line(of_type: u64, value: u64) -> Self {
        Self {
            of_type,
            value,
            line: 0,
        }
    }
}

/// What a region is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Program,
    StartUp,
    ShutDown,
    State(u32),
    /// The time between a thread's last record and the end of the trace.
    Ended,
    Event(Named),
    /// The failed tests or probes before this call, with the call itself.
    Polling(Named),
    /// The parallel region around an outlined function; all 0 if that is unknown.
    Parallel(Named),
    Construct(Construct),
    /// A function that samples found a thread in.
    Sampled(Named),
    /// The place of a call, and the computation that ends there.
    CallSite(Named),
    Before(Named),
    /// What an accelerator runs or copies; all 0 if it has no name.
    Kernel(Named),
    Copy(Named),
}

/// A region with what the translation needs to know of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Known {
    pub id: RegionId,
    pub is_useful: bool,
    pub call: Option<Call>,
    /// What the bytes that come with the call count as.
    pub transfer: Option<Transfer>,
}

impl Known {
    pub fn plain(id: RegionId, is_useful: bool) -> Self {
        Self {
            id,
            is_useful,
            call: None,
            transfer: None,
        }
    }
}

/// One thread's cache of the layout's regions.
pub(super) struct Regions<'a> {
    source: &'a Paraver,
    pub layout: &'a Layout,
    pub labels: &'a Labels,
    known: FxHashMap<Key, Known>,
}

impl<'a> Regions<'a> {
    pub fn new(source: &'a Paraver) -> Self {
        Self {
            source,
            layout: &source.layout,
            labels: source.trace.labels(),
            known: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn get(&mut self, key: Key) -> Known {
        match self.known.get(&key) {
            Some(&known) => known,
            None => self.define(key),
        }
    }

    #[cold]
    fn define(&mut self, key: Key) -> Known {
        let region = match key {
            Key::Program => Region::new("program", "measurement", "artificial"),
            Key::StartUp => Region::start_up(),
            Key::ShutDown => Region::shut_down(),
            Key::Ended => Region::new("Ended", NOT_RUNNING, "artificial"),
            Key::State(state) => self.state(state),
            Key::Event(event) => self.event(event),
            Key::Polling(call) => {
                let mut region = self.event(call);
                region.role = Region::POLLING.into();
                region
            }
            Key::Parallel(function) => self.construct("parallel", "parallel", function),
            Key::Construct(construct) => construct.region(),
            Key::Sampled(function) => Region::new(self.name(function), "sampling", "function"),
            Key::CallSite(caller) => {
                let name = match self.place(caller) {
                    Some(place) => format!("{} @{place}", self.name(caller)),
                    None => self.name(caller),
                };
                self.located(Region::new(name, "sampling", "function"), caller)
            }
            Key::Before(caller) => {
                let place = self.place(caller);
                let place = place.unwrap_or_else(|| format!("a call in {}", self.name(caller)));
                let name = format!("computation before {place}");
                self.located(Region::new(name, "sampling", "code"), caller)
            }
            Key::Kernel(kernel) => self.kernel(kernel),
            Key::Copy(copy) => {
                let name = self.label(copy).unwrap_or("Memory transfer");
                Region::new(name, self.runtime(copy), "data transfer")
            }
        };
        let known = Known {
            is_useful: region.paradigm == "user" || region.class().is_useful(),
            call: (region.paradigm == "mpi").then(|| self.call_of(&region.name)),
            transfer: transfer(&region),
            id: self.layout.intern_region(region),
        };
        self.known.insert(key, known);
        known
    }

    fn call_of(&self, name: &str) -> Call {
        let knows_windows = !self.source.numbering.windows.is_empty();
        match name {
            "MPI_Win_fence" | "MPI_Win_free" if knows_windows => Call::Collective(Operation::Fence),
            _ => Call::of(name),
        }
    }

    pub fn label(&self, event: Named) -> Option<&'a str> {
        names::function(self.labels, event.of_type, event.value)
    }

    pub fn source(&self, event: Named) -> Option<(&'a str, u32)> {
        names::source(self.labels, event.of_type, event.line)
    }

    fn place(&self, event: Named) -> Option<String> {
        (self.source(event)).map(|(file, line)| format!("{file}:{line}"))
    }

    /// Functions whose labels are only missing stay apart.
    fn numbered(&self, event: Named) -> Option<String> {
        let is_labelled = self.labels.value(event.of_type, event.value).is_some();
        let number = (!is_labelled && event.value > 0).then(|| format!("function {}", event.value));
        self.label(event).map(String::from).or(number)
    }

    fn name(&self, event: Named) -> String {
        (self.numbered(event)).unwrap_or_else(|| "unnamed function".into())
    }

    pub fn state_name(&self, state: u32) -> String {
        let label = self.labels.state(state).filter(|label| !label.is_empty());
        let name = label.or(STATE_NAMES.get(state as usize).copied());
        name.map_or_else(|| format!("State {state}"), String::from)
    }

    fn state(&self, state: u32) -> Region {
        if let Some(call) = calls::implied_by(state) {
            return mpi(call);
        }
        let name = self.state_name(state);
        match state {
            RUNNING => Region::new(name, "compiler", "artificial"),
            SHORT_COMPUTATIONS => Region::new("short computations", "compiler", "artificial"),
            MPI_BETWEEN_BURSTS => mpi(BETWEEN_BURSTS),
            FORK_JOIN => Region::new(name, "openmp", "management"),
            _ => Region::new(name, NOT_RUNNING, "artificial"),
        }
    }

    fn event(&self, event: Named) -> Region {
        let region = match (event.of_type, self.source.types.get(event.of_type)) {
            (MPI_POINT_TO_POINT..=MPI_IO, _) => self.mpi_call(event),
            (FLUSH, _) => Region::new("TRACE BUFFER FLUSH", "measurement", "artificial"),
            (TASK_FUNCTION | NEW_TASK_FUNCTION, _) => self.construct("task", "task", event),
            (TASK_CREATION | NEW_TASK_CREATION, _) => {
                self.construct("create task", "task create", event)
            }
            (_, Some(Meaning::FileCall)) => self.file_call(event),
            (_, Some(Meaning::Call(paradigm))) => {
                Region::new(self.call(event), paradigm, "wrapper")
            }
            _ => Region::new(self.name(event), "compiler", "function"),
        };
        self.located(region, event)
    }

    fn mpi_call(&self, event: Named) -> Region {
        // Extrae swaps the labels of the first two, and gives the third that of its neighbour too.
        let is_mislabelled =
            self.source.phases.is_by_extrae && matches!(event.value, 69 | 70 | 160);
        let mut region = match self.label(event).filter(|_| !is_mislabelled) {
            Some(name) if name.starts_with("MPI_") || name == BETWEEN_BURSTS => mpi(name),
            _ => mpi(&calls::name_of(event.of_type, event.value)),
        };
        // Extrae ends its record of `MPI_Finalize` before it makes the call, so nobody waits in it.
        if event.value == FINALIZE && self.source.phases.is_by_extrae {
            region.role = "artificial".into();
        }
        region
    }

    /// Labels read `write()`, or `pthread_mutex_*lock` for several calls.
    fn call(&self, event: Named) -> String {
        match self.label(event) {
            Some(label) => label.trim_end_matches("()").replace('*', ""),
            None => format!("call {}", event.value),
        }
    }

    /// Its state is not 1, so unlike Score-P's it is no useful time.
    fn file_call(&self, event: Named) -> Region {
        #[rustfmt::skip]
        const CALLS: [&str; 15] = [
            "read", "write", "fread", "fwrite", "pread", "pwrite", "readv", "writev", "preadv",
            "pwritev", "open", "fopen", "ioctl", "close", "fclose",
        ];
        let by_number = CALLS.get((event.value as usize).wrapping_sub(1));
        // Early releases have a type for reading and one for writing.
        let name = match (self.labels.event_type(event.of_type), by_number) {
            (Some("I/O Read"), _) => "read".into(),
            (Some("I/O Write"), _) => "write".into(),
            (_, Some(&name)) if self.label(event).is_none() => name.into(),
            _ => self.call(event),
        };
        let role = match name.contains("read") || name.contains("write") {
            true => "file io",
            false => "file io metadata",
        };
        Region::new(name, NOT_RUNNING, role)
    }

    fn construct(&self, words: &str, role: &str, function: Named) -> Region {
        let name = match self.place(function).or_else(|| self.numbered(function)) {
            Some(place) => format!("!$omp {words} @{place}"),
            None => format!("!$omp {words}"),
        };
        self.located(Region::new(name, "openmp", role), function)
    }

    fn runtime(&self, event: Named) -> &'static str {
        match self.source.types.get(event.of_type) {
            Some(Meaning::Kernel(runtime) | Meaning::Command(runtime)) => runtime,
            _ => self.source.accelerators.kernels.first().unwrap_or(&"cuda"),
        }
    }

    fn kernel(&self, kernel: Named) -> Region {
        let (name, runtime) = (self.label(kernel).unwrap_or("kernel"), self.runtime(kernel));
        let file = format!("{}_KERNEL", runtime.to_ascii_uppercase());
        Region::new(name, runtime, "kernel").with_source(file, None, None)
    }

    fn located(&self, region: Region, event: Named) -> Region {
        match self.source(event) {
            Some((file, line)) => region.with_source(file, Some(line), Some(line)),
            None => region,
        }
    }

    /// Labels read `PAPI_TOT_INS [Instr completed]`, and in some releases `(PAPI_TOT_INS)
    /// Instr...`.
    #[cold]
    pub fn counter(&self, event_type: u64) -> CounterId {
        let label = self.labels.event_type(event_type).unwrap_or_default();
        let (name, description) = label.split_once(' ').unwrap_or((label, ""));
        let brackets = ['(', ')', '[', ']', ' '];
        let preset = PRESET_COUNTERS.iter().find(|preset| preset.0 == event_type);
        let name = match (name.trim_matches(brackets), preset) {
            (name, Some((_, preset))) if !name.starts_with("PAPI_") => preset.to_string(),
            // Early releases give only descriptions, and PAPI numbered its presets otherwise.
            _ if label.starts_with("Total cycles") => "PAPI_TOT_CYC".into(),
            ("Level", _) => label.split(" (").next().unwrap_or(label).replace(' ', "_"),
            ("", _) => format!("counter_{event_type}"),
            (name, _) => name.into(),
        };
        CounterId(self.layout.counters.intern(Counter {
            name,
            description: description.trim_matches(brackets).into(),
            unit: "#".into(),
            mode: CounterMode::Increase,
            value_type: CounterType::Unsigned,
            base: 10,
            exponent: 0,
        }))
    }
}

fn mpi(name: &str) -> Region {
    Region::new(name, "mpi", Call::of(name).role()).with_source("MPI", None, None)
}

fn transfer(region: &Region) -> Option<Transfer> {
    let name = region.name.as_str();
    let is_file = region.role == "file io" || name.starts_with("MPI_File_");
    match (name, name.contains("read"), name.contains("write")) {
        (_, true, false) if is_file => Some(Transfer::FileRead),
        (_, false, true) if is_file => Some(Transfer::FileWrite),
        ("MPI_Put" | "MPI_Rput" | "MPI_Accumulate" | "MPI_Raccumulate", ..) => Some(Transfer::Put),
        ("MPI_Get" | "MPI_Rget" | "MPI_Get_accumulate", ..) => Some(Transfer::Get),
        _ => None,
    }
}
