//! What a replay gives.

/// The times of a replayed run, in seconds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The longest elapsed time of any thread.
    pub runtime: f64,
    /// In the order of their ranks.
    pub processes: Vec<PredictedProcess>,
    /// What the reader should know about how a change was applied.
    pub notes: Vec<String>,
}

/// The times of one process.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedProcess {
    /// Its CPU threads, the master first.
    pub threads: Vec<PredictedThread>,
}

/// The times of one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PredictedThread {
    /// All of its time, without the time that a worker idles between parallel regions.
    pub elapsed: f64,
    /// Its time in computation.
    pub useful: f64,
    /// The part of `useful` outside parallel regions.
    pub serial_useful: f64,
    /// Its time in parallel regions, whatever it does there.
    pub in_parallel: f64,
    /// Its time in MPI, file I/O included.
    pub mpi: f64,
    /// The part of `mpi` inside parallel regions.
    pub mpi_in_parallel: f64,
}
