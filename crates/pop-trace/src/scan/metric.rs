//! The metrics of a trace analysis. Those that scout has carry its names and its meaning.

/// What a metric's stored numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Whole ticks, signed.
    Ticks,
    /// Ticks as the bits of an `f64`, for costs that are shared out in fractions.
    Share,
    Count,
    Bytes,
}

/// When a metric is in the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Always,
    /// Unless the trace cannot show MPI's waits.
    Waits,
    /// Only if it is not zero everywhere.
    IfUsed,
    /// scout declares the waits of one-sided calls and never finds any. With such calls, a metric
    /// is left out unless some of it is found, as not every trace records enough for it.
    OneSided,
    RootCauses,
    Replay,
    Dimemas,
    /// If MPI is called inside parallel regions.
    TeamsKept,
    /// If there is a parallel region.
    Teams,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub metric: Metric,
    pub name: &'static str,
    pub unit: Unit,
    pub presence: Presence,
    /// A parent's values include those of its children.
    pub parent: Option<Metric>,
    pub title: &'static str,
    pub description: &'static str,
}

macro_rules! metrics {
    (@parent) => { None };
    (@parent $parent:ident) => { Some(Metric::$parent) };
    ($($presence:ident $unit:ident {
        $($metric:ident $(< $parent:ident)? = $name:literal, $title:literal, $text:literal;)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Metric { $($($metric,)*)* }

        const METRICS: &[Metric] = &[$($(Metric::$metric,)*)*];

        /// In the order of [`Metric`], parents first.
        pub(crate) const DEFINITIONS: &[Definition] = &[$($(Definition {
            metric: Metric::$metric,
            name: $name,
            unit: Unit::$unit,
            presence: Presence::$presence,
            parent: metrics!(@parent $($parent)?),
            title: $title,
            description: $text,
        },)*)*];
    };
}

metrics! {
    Always Ticks {
        Time = "time", "Time", "Wall-clock time";
    }
    Always Count {
        Visits = "visits", "Visits", "Times that a call path was entered";
    }
    Waits Ticks {
        InitCompletion = "mpi_init_completion", "MPI_Init completion", "In MPI_Init after the first process had left it";
        FinalizeWait = "mpi_finalize_wait", "Wait at MPI_Finalize", "In MPI_Finalize before the last process came";
        BarrierWait = "mpi_barrier_wait", "Wait at MPI barrier", "In a barrier before the last member came";
        BarrierCompletion = "mpi_barrier_completion", "MPI barrier completion", "In a barrier after the first member had left";
        LateSender = "mpi_latesender", "Late sender", "In a receive before the send began";
        WrongOrder < LateSender = "mpi_latesender_wo", "Messages in wrong order", "Late sender while an older message was ready";
        WrongOrderDifferent < WrongOrder = "mpi_lswo_different", "From different sources", "The older message came from another sender";
        WrongOrderSame < WrongOrder = "mpi_lswo_same", "From the same source", "The older message came from the same sender";
        LateReceiver = "mpi_latereceiver", "Late receiver", "In a send before the receive was posted";
        EarlyReduce = "mpi_earlyreduce", "Early reduce", "The root of a reduction or gather, before the last member came";
        EarlyScan = "mpi_earlyscan", "Early scan", "In a scan before all lower ranks had come";
        LateBroadcast = "mpi_latebroadcast", "Late broadcast", "In a broadcast or scatter before the root came";
        WaitNxN = "mpi_wait_nxn", "Wait at N x N", "In an all-to-all operation before the last member came";
        NxNCompletion = "mpi_nxn_completion", "N x N completion", "In an all-to-all operation after the first member had left";
    }
    Always Ticks {
        Management = "omp_management", "OpenMP management", "Between a fork and the parallel region, and from it to the join";
        Fork < Management = "omp_fork", "OpenMP fork", "Between a fork and the parallel region";
        ExplicitBarrier = "omp_ebarrier_wait", "Wait at explicit OpenMP barrier", "In a barrier directive before the last thread came";
        ImplicitBarrier = "omp_ibarrier_wait", "Wait at implicit OpenMP barrier", "At the end of a construct before the last thread came";
        CriticalContention = "omp_lock_contention_critical", "Critical section contention", "Before another thread left a critical section";
        LockContention = "omp_lock_contention_api", "OpenMP lock contention", "Before another thread released an OpenMP lock";
        MutexContention = "pthread_lock_contention_mutex_lock", "Mutex contention", "Before another thread released a mutex";
        ConditionContention = "pthread_lock_contention_conditional", "Condition contention", "In a condition wait before its mutex was released";
    }
    IfUsed Ticks {
        ProbeWait = "mpi_wait_probe", "Wait at probe", "In a blocking probe before the send began";
        NonBlockingWait = "mpi_wait_nonblocking_collective", "Wait at non-blocking collective", "Completing a non-blocking collective before its data's sources had started it";
        IrregularWait = "mpi_wait_nxn_irregular", "Wait at irregular N x N", "In MPI_Alltoallv or MPI_Alltoallw before the last member came";
        NeighbourWait = "mpi_wait_neighbourhood", "Wait for neighbours", "In a neighbourhood collective before the last neighbour came";
        Unrecorded = "mpi_unrecorded", "MPI without records", "In calls of which the trace does not say whom they waited for";
    }
    Always Count {
        EmptySends = "syncs_send", "Empty sends", "Messages sent without data";
        EmptyLateReceivers < EmptySends = "mpi_slr_count", "Late receivers of empty sends", "Empty sends that waited for the receiver";
        EmptyReceives = "syncs_recv", "Empty receives", "Messages received without data";
        EmptyLateSenders < EmptyReceives = "mpi_sls_count", "Late senders of empty receives", "Empty receives that waited for the sender";
        EmptyWrongOrders < EmptyLateSenders = "mpi_slswo_count", "Empty receives in wrong order", "Those while an older message was ready";
        EmptyCollectives = "syncs_coll", "Empty collectives", "Collective calls without data";
        Sends = "comms_send", "Sends", "Messages sent with data";
        LateReceivers < Sends = "mpi_clr_count", "Late receivers", "Sends that waited for the receiver";
        Receives = "comms_recv", "Receives", "Messages received with data";
        LateSenders < Receives = "mpi_cls_count", "Late senders", "Receives that waited for the sender";
        WrongOrders < LateSenders = "mpi_clswo_count", "Receives in wrong order", "Those while an older message was ready";
        ExchangeCollectives = "comms_cxch", "Collective exchanges", "Collective calls that sent and received data";
        SourceCollectives = "comms_csrc", "Collectives as source", "Collective calls that only sent data";
        DestinationCollectives = "comms_cdst", "Collectives as destination", "Collective calls that only received data";
    }
    Always Bytes {
        BytesSent = "bytes_sent", "Bytes sent", "In point-to-point messages";
        BytesReceived = "bytes_rcvd", "Bytes received", "In point-to-point messages";
        CollectiveBytesOut = "bytes_cout", "Collective bytes out", "Sent in collective calls";
        CollectiveBytesIn = "bytes_cin", "Collective bytes in", "Received in collective calls";
        BytesPut = "bytes_put", "Bytes put", "Written by one-sided operations";
        BytesGot = "bytes_get", "Bytes got", "Read by one-sided operations";
    }
    IfUsed Bytes {
        BytesRead = "io_bytes_read", "Bytes read", "From files";
        BytesWritten = "io_bytes_written", "Bytes written", "To files";
    }
    OneSided Ticks {
        WindowCreate = "mpi_rma_wait_at_create", "Wait at window creation", "In MPI_Win_create before the last member came";
        WindowFree = "mpi_rma_wait_at_free", "Wait at window release", "In MPI_Win_free before the last member came";
        SyncLatePost = "mpi_rma_sync_late_post", "Late post in synchronisation", "Before the target opened its window";
        EarlyWait = "mpi_rma_early_wait", "Early wait", "In MPI_Win_wait before the last origin had finished";
        LateComplete < EarlyWait = "mpi_rma_late_complete", "Late complete", "The part after the last access";
        WindowFence = "mpi_rma_wait_at_fence", "Wait at fence", "In a fence before the last member came";
        EarlyFence < WindowFence = "mpi_rma_early_fence", "Early fence", "The part before the last incoming access ended";
        SyncLock = "mpi_rma_sync_lock_competition", "Window lock contention in synchronisation", "Before another process released the window";
        SyncProgress = "mpi_rma_sync_wait_for_progress", "Wait for progress in synchronisation", "Before the target called MPI";
        AccessLatePost = "mpi_rma_comm_late_post", "Late post in access", "Before the target opened its window";
        AccessLock = "mpi_rma_comm_lock_competition", "Window lock contention in access", "Before another process released the window";
        AccessProgress = "mpi_rma_comm_wait_for_progress", "Wait for progress in access", "Before the target called MPI";
    }
    OneSided Count {
        PairSyncs = "mpi_rma_pairsync_count", "Pairwise window synchronisations", "Pairs of processes that synchronised on a window";
        UnneededPairSyncs < PairSyncs = "mpi_rma_pairsync_unneeded_count", "Unneeded pairwise synchronisations", "Those without an access in between";
    }
    RootCauses Share {
        CriticalPath = "critical_path", "Critical path", "Time on the chain of work that set the runtime";
        CriticalActivities = "critical_path_activities", "Critical-path activities", "Work up to the time that its call path has on the critical path";
        ImbalanceImpact = "critical_imbalance_impact", "Critical imbalance impact", "The waiting that a call path's excess on the critical path causes";
        InterPartitionImbalance < ImbalanceImpact = "inter_partition_imbalance", "Inter-partition imbalance", "The part on threads that never run that call path";
        NonCriticalActivities = "non_critical_path_activities", "Non-critical activities", "Work beyond the time that its call path has on the critical path";
        DelayLateSender = "delay_latesender", "Short-term late sender cost", "Late-sender waiting that a delay caused directly";
        DelayLateSenderLater = "delay_latesender_longterm", "Long-term late sender cost", "Late-sender waiting that a delay caused through other waits";
        DelayLateReceiver = "delay_latereceiver", "Short-term late receiver cost", "Late-receiver waiting that a delay caused directly";
        DelayLateReceiverLater = "delay_latereceiver_longterm", "Long-term late receiver cost", "Late-receiver waiting that a delay caused through other waits";
        DelayBarrier = "delay_barrier", "Short-term MPI barrier cost", "Barrier waiting that a delay caused directly";
        DelayBarrierLater = "delay_barrier_longterm", "Long-term MPI barrier cost", "Barrier waiting that a delay caused through other waits";
        DelayNxN = "delay_n2n", "Short-term N x N cost", "All-to-all waiting that a delay caused directly";
        DelayNxNLater = "delay_n2n_longterm", "Long-term N x N cost", "All-to-all waiting that a delay caused through other waits";
        DelayBroadcast = "delay_12n", "Short-term broadcast cost", "Late-broadcast waiting that a delay caused directly";
        DelayBroadcastLater = "delay_12n_longterm", "Long-term broadcast cost", "Late-broadcast waiting that a delay caused through other waits";
        DelayReduce = "delay_n21", "Short-term reduce cost", "Early-reduce waiting that a delay caused directly";
        DelayReduceLater = "delay_n21_longterm", "Long-term reduce cost", "Early-reduce waiting that a delay caused through other waits";
        DelayTeamBarrier = "delay_ompbarrier", "Short-term OpenMP barrier cost", "OpenMP barrier waiting that a delay caused directly";
        DelayTeamBarrierLater = "delay_ompbarrier_longterm", "Long-term OpenMP barrier cost", "OpenMP barrier waiting that a delay caused through other waits";
        DelayIdle = "delay_ompidle", "Short-term idle thread cost", "Idle thread time that serial work caused directly";
        DelayIdleLater = "delay_ompidle_longterm", "Long-term idle thread cost", "Idle thread time that a delay caused by making a master wait";
        IndirectLateSender = "mpi_wait_indirect_latesender", "Indirect late sender", "Late-sender waiting that the sender's own waits caused";
        IndirectLateReceiver = "mpi_wait_indirect_latereceiver", "Indirect late receiver", "Late-receiver waiting that the receiver's own waits caused";
        PropagatingLateSender = "mpi_wait_propagating_ls", "Propagating late sender", "Late-sender waiting that caused further point-to-point waits";
        PropagatingLateReceiver = "mpi_wait_propagating_lr", "Propagating late receiver", "Late-receiver waiting that caused further point-to-point waits";
    }
    IfUsed Share {
        DelayProbe = "delay_probe", "Short-term probe cost", "Waiting in probes that a delay caused directly";
        DelayProbeLater = "delay_probe_longterm", "Long-term probe cost", "Waiting in probes that a delay caused through other waits";
        DelayOtherCollective = "delay_other_collective", "Short-term cost in other collectives", "Waiting in scans and in irregular, neighbourhood or non-blocking collectives that a delay caused directly";
        DelayOtherCollectiveLater = "delay_other_collective_longterm", "Long-term cost in other collectives", "Such waiting that a delay caused through other waits";
        DelayOneSided = "delay_rma", "Short-term one-sided cost", "Waiting in calls on windows that a delay caused directly";
        DelayOneSidedLater = "delay_rma_longterm", "Long-term one-sided cost", "Waiting in calls on windows that a delay caused through other waits";
        DelayLock = "delay_lock", "Short-term lock cost", "Waiting for a thread's lock that a delay caused directly";
        DelayLockLater = "delay_lock_longterm", "Long-term lock cost", "Waiting for a thread's lock that a delay caused through other waits";
        DelayFinalize = "delay_finalize", "Short-term MPI_Finalize cost", "Waiting in MPI_Finalize that a delay caused directly";
        DelayFinalizeLater = "delay_finalize_longterm", "Long-term MPI_Finalize cost", "Waiting in MPI_Finalize that a delay caused through other waits";
    }
    Replay Ticks {
        ReplayWait = "ideal_wait_replay", "Wait on an ideal network", "Waiting that remains in a replay without latency or bandwidth limit. In a team's barrier, how much the waiting changes";
    }
    Dimemas Ticks {
        DimemasWait = "ideal_wait_dimemas", "Wait on Dimemas's ideal network", "Waiting that remains in a replay by BasicAnalysis's rules";
    }
    TeamsKept Ticks {
        WaitBetweenTeams = "ideal_wait_between_teams", "Wait on an ideal network, between parallel regions", "Waiting that remains in the replay if parallel regions keep their length, with the MPI calls in them";
    }
    Teams Ticks {
        TeamImbalance = "pop_team_imbalance", "Imbalance in parallel regions", "The largest useful time of each instance less each thread's own. Only its sum over a process has that meaning";
    }
    IfUsed Ticks {
        TeamGaps = "pop_team_gaps", "Idle in a team", "The time of a Paraver trace's worker in a parallel region before and after its own part";
    }
}

impl Metric {
    /// The inverse of `metric as u8`.
    #[inline]
    pub fn from_code(code: u8) -> Self {
        METRICS[usize::from(code)]
    }
}
