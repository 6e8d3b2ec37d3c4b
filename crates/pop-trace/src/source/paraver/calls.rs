//! Extrae's numbers for MPI calls, and what each call does with messages.

use cube_io::MpiName;

use super::codes::*;
use crate::source::Operation;

/// The calls of each event type. One numbering runs through all five.
#[rustfmt::skip]
const CALLS: [(u64, &[(u64, &str)]); 5] = [
    (MPI_POINT_TO_POINT, &[
        (1, "Send"), (2, "Recv"), (3, "Isend"), (4, "Irecv"), (5, "Wait"), (6, "Waitall"),
        (33, "Bsend"), (34, "Ssend"), (35, "Rsend"), (36, "Ibsend"), (37, "Issend"), (38, "Irsend"),
        (40, "Cancel"), (41, "Sendrecv"), (42, "Sendrecv_replace"), (59, "Waitany"),
        (60, "Waitsome"), (61, "Probe"), (62, "Iprobe"), (112, "Bsend_init"), (116, "Recv_init"),
        (117, "Send_init"), (121, "Rsend_init"), (122, "Ssend_init"), (190, "Mprobe"),
        (191, "Improbe"), (192, "Mrecv"), (193, "Imrecv"),
    ]),
    (MPI_COLLECTIVE, &[
        (7, "Bcast"), (8, "Barrier"), (9, "Reduce"), (10, "Allreduce"), (11, "Alltoall"),
        (12, "Alltoallv"), (13, "Gather"), (14, "Gatherv"), (15, "Scatter"), (16, "Scatterv"),
        (17, "Allgather"), (18, "Allgatherv"), (30, "Scan"), (80, "Reduce_scatter"),
        (154, "Ireduce"), (155, "Iallreduce"), (156, "Ibarrier"), (157, "Ibcast"),
        (158, "Ialltoall"), (159, "Ialltoallv"), (160, "Iallgather"), (161, "Iallgatherv"),
        (162, "Igather"), (163, "Igatherv"), (164, "Iscatter"), (165, "Iscatterv"),
        (166, "Ireduce_scatter"), (167, "Iscan"), (168, "Reduce_scatter_block"),
        (169, "Ireduce_scatter_block"), (170, "Alltoallw"), (171, "Ialltoallw"),
        (174, "Neighbor_allgather"), (175, "Ineighbor_allgather"), (176, "Neighbor_allgatherv"),
        (177, "Ineighbor_allgatherv"), (178, "Neighbor_alltoall"), (179, "Ineighbor_alltoall"),
        (180, "Neighbor_alltoallv"), (181, "Ineighbor_alltoallv"), (182, "Neighbor_alltoallw"),
        (183, "Ineighbor_alltoallw"), (214, "Exscan"), (215, "Iexscan"),
    ]),
    (MPI_OTHER, &[
        (19, "Comm_rank"), (20, "Comm_size"), (21, "Comm_create"), (22, "Comm_dup"),
        (23, "Comm_split"), (24, "Comm_group"), (25, "Comm_free"), (26, "Comm_remote_group"),
        (27, "Comm_remote_size"), (28, "Comm_test_inter"), (29, "Comm_compare"), (31, "Init"),
        (32, "Finalize"), (39, "Test"), (43, "Cart_create"), (44, "Cart_shift"),
        (45, "Cart_coords"), (46, "Cart_get"), (47, "Cart_map"), (48, "Cart_rank"),
        (49, "Cart_sub"), (50, "Cartdim_get"), (51, "Dims_create"), (52, "Graph_get"),
        (53, "Graph_map"), (54, "Graph_create"), (55, "Graph_neighbors"), (56, "Graphdims_get"),
        (57, "Graph_neighbors_count"), (58, "Topo_test"), (76, "Pack"), (77, "Unpack"),
        (78, "Op_create"), (79, "Op_free"), (81, "Attr_delete"), (82, "Attr_get"), (83, "Attr_put"),
        (84, "Group_difference"), (85, "Group_excl"), (86, "Group_free"), (87, "Group_incl"),
        (88, "Group_intersection"), (89, "Group_rank"), (90, "Group_range_excl"),
        (91, "Group_range_incl"), (92, "Group_size"), (93, "Group_translate_ranks"),
        (94, "Group_union"), (95, "Group_compare"), (96, "Intercomm_create"),
        (97, "Intercomm_merge"), (98, "Keyval_free"), (99, "Keyval_create"), (100, "Abort"),
        (101, "Error_class"), (102, "Errhandler_create"), (103, "Errhandler_free"),
        (104, "Errhandler_get"), (105, "Error_string"), (106, "Errhandler_set"),
        (107, "Get_processor_name"), (108, "Initialized"), (109, "Wtick"), (110, "Wtime"),
        (111, "Address"), (113, "Buffer_attach"), (114, "Buffer_detach"), (115, "Request_free"),
        (118, "Get_count"), (119, "Get_elements"), (120, "Pack_size"), (123, "Start"),
        (124, "Startall"), (125, "Testall"), (126, "Testany"), (127, "Test_cancelled"),
        (128, "Testsome"), (129, "Type_commit"), (130, "Type_contiguous"), (131, "Type_extent"),
        (132, "Type_free"), (133, "Type_hindexed"), (134, "Type_hvector"), (135, "Type_indexed"),
        (136, "Type_lb"), (137, "Type_size"), (138, "Type_struct"), (139, "Type_ub"),
        (140, "Type_vector"), (151, "Comm_spawn"), (152, "Comm_spawn_multiple"),
        (153, "Request_get_status"), (173, "Dist_graph_create"), (194, "Comm_split_type"),
        (211, "Comm_dup_with_info"), (212, "Dist_graph_create_adjacent"),
        (213, "Comm_create_group"),
    ]),
    (MPI_ONE_SIDED, &[
        (63, "Win_create"), (64, "Win_free"), (65, "Put"), (66, "Get"), (67, "Accumulate"),
        (68, "Win_fence"), (69, "Win_start"), (70, "Win_complete"), (71, "Win_post"),
        (72, "Win_wait"), (73, "Win_test"), (74, "Win_lock"), (75, "Win_unlock"),
        (172, "Get_accumulate"), (184, "Fetch_and_op"), (185, "Compare_and_swap"),
        (186, "Win_flush"), (187, "Win_flush_all"), (188, "Win_flush_local"),
        (189, "Win_flush_local_all"),
    ]),
    (MPI_IO, &[
        (141, "File_open"), (142, "File_close"), (143, "File_read"), (144, "File_read_all"),
        (145, "File_write"), (146, "File_write_all"), (147, "File_read_at"),
        (148, "File_read_at_all"), (149, "File_write_at"), (150, "File_write_at_all"),
        (195, "File_write_all_begin"), (196, "File_write_all_end"), (197, "File_read_all_begin"),
        (198, "File_read_all_end"), (199, "File_write_at_all_begin"),
        (200, "File_write_at_all_end"), (201, "File_read_at_all_begin"),
        (202, "File_read_at_all_end"), (203, "File_read_ordered"), (204, "File_read_ordered_begin"),
        (205, "File_read_ordered_end"), (206, "File_read_shared"), (207, "File_write_ordered"),
        (208, "File_write_ordered_begin"), (209, "File_write_ordered_end"),
        (210, "File_write_shared"),
    ]),
];

/// Each call's event type, value, and name without `MPI_`.
fn calls() -> impl Iterator<Item = (u64, u64, &'static str)> {
    let of_type = |(of_type, calls): (u64, &'static [(u64, &'static str)])| {
        calls
            .iter()
            .map(move |&(value, name)| (of_type, value, name))
    };
    CALLS.into_iter().flat_map(of_type)
}

/// The name of a call that the `.pcf` does not give.
pub(crate) fn name_of(event_type: u64, value: u64) -> String {
    match calls().find(|call| call.1 == value) {
        Some((.., name)) => format!("MPI_{name}"),
        None if event_type == MPI_IO => format!("MPI_File_read_or_write_{value}"),
        None => format!("MPI_call_{value}"),
    }
}

/// The event type and the value that stand for the call of this name, in any language's spelling.
pub(crate) fn event_of(name: &str) -> Option<(u64, u64)> {
    let name = MpiName::of(name);
    let name = match name.as_str() {
        "init_thread" => "init",
        name => name,
    };
    let call = calls().find(|call| call.2.eq_ignore_ascii_case(name))?;
    Some((call.0, call.1))
}

/// The call that a state stands for where the trace has no event for it, as after a cut.
pub(super) fn implied_by(state: u32) -> Option<&'static str> {
    Some(match state {
        WAITING_FOR_MESSAGE => "MPI_Recv",
        BLOCKING_SEND => "MPI_Send",
        PROBE => "MPI_Test",
        WAIT => "MPI_Wait",
        IMMEDIATE_SEND => "MPI_Isend",
        IMMEDIATE_RECEIVE => "MPI_Irecv",
        GROUP_COMMUNICATION => "MPI_collective",
        SEND_RECEIVE => "MPI_Sendrecv",
        _ => return None,
    })
}

/// What an MPI call does with messages and requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Call {
    Send,
    StartSend,
    Receive,
    PostReceive,
    SendReceive,
    /// Starts persistent requests of either direction.
    Start,
    Wait,
    Test,
    Collective(Operation),
    StartCollective(Operation),
    Other,
}

impl Call {
    pub fn of(name: &str) -> Self {
        let name = MpiName::of(name);
        match name.as_str() {
            "send" | "ssend" | "rsend" | "bsend" => Self::Send,
            "isend" | "issend" | "irsend" | "ibsend" => Self::StartSend,
            "recv" | "mrecv" => Self::Receive,
            "irecv" | "imrecv" => Self::PostReceive,
            "sendrecv" | "sendrecv_replace" => Self::SendReceive,
            "start" | "startall" => Self::Start,
            "wait" | "waitall" | "waitany" | "waitsome" => Self::Wait,
            _ if name.tests_requests() => Self::Test,
            other => match (
                operation(other),
                other.strip_prefix('i').and_then(operation),
            ) {
                (Some(operation), _) => Self::Collective(operation),
                (_, Some(operation)) => Self::StartCollective(operation),
                _ => Self::Other,
            },
        }
    }

    pub fn completes_receives(self) -> bool {
        matches!(
            self,
            Self::Receive | Self::SendReceive | Self::Wait | Self::Test
        )
    }

    pub fn sends(self) -> bool {
        matches!(
            self,
            Self::Send | Self::StartSend | Self::SendReceive | Self::Start
        )
    }

    /// The role of the call's region in a profile.
    pub fn role(self) -> &'static str {
        use Operation::*;
        match self {
            Self::Collective(operation) | Self::StartCollective(operation) => match operation {
                Barrier => "barrier",
                Broadcast | Scatter => "one2all",
                Gather | Reduce => "all2one",
                Scan => "other collective",
                _ => "all2all",
            },
            Self::Start | Self::Wait | Self::Test | Self::Other => "function",
            _ => "point2point",
        }
    }
}

fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "barrier" => Operation::Barrier,
        "bcast" => Operation::Broadcast,
        "scatter" | "scatterv" => Operation::Scatter,
        "gather" | "gatherv" => Operation::Gather,
        "reduce" => Operation::Reduce,
        "allgather" | "allgatherv" => Operation::Allgather,
        "alltoall" => Operation::Alltoall,
        "alltoallv" | "alltoallw" => Operation::AlltoallIrregular,
        "allreduce" => Operation::Allreduce,
        "reduce_scatter" | "reduce_scatter_block" => Operation::ReduceScatter,
        "scan" | "exscan" => Operation::Scan,
        _ => return None,
    })
}
