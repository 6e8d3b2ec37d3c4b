//! The shapes of the benchmark's traces, in the statements of [`fuzz::program`].

use fuzz::program::*;

const MASTERS: [u8; 3] = [0, 2, 4];

/// What a run has besides a ring of messages and a collective in each iteration.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Messages,
    Counters,
    Regions,
    Poll,
    Open,
    Skew,
}

impl Shape {
    pub const ALL: [Self; 6] = [
        Self::Messages,
        Self::Counters,
        Self::Regions,
        Self::Poll,
        Self::Open,
        Self::Skew,
    ];

    /// One iteration, and so many dozen more.
    pub fn program(self, dozens: u8) -> Vec<u8> {
        let mut all = on_masters(ENTER, |_| region("main"));
        all.extend(call("MPI_Init", Vec::new()));
        if self == Self::Skew {
            all.push([2, SKEW, COUNTER, 200]);
        }
        let apart = |peer| message(peer, 3) | 1 << 7;
        if self == Self::Open {
            all.extend(call("MPI_Recv", on_masters(IRECV_REQUEST, apart)));
        }
        let iteration = self.iteration();
        all.extend(&iteration);
        all.push([LOOP, iteration.len() as u8, dozens, 0]);
        if self == Self::Open {
            all.extend(call("MPI_Ssend", on_masters(SEND, |rank| apart(rank + 1))));
            all.extend(call(
                "MPI_Waitall",
                on_masters(IRECV, |rank| apart(rank + 2)),
            ));
        }
        all.extend(call("MPI_Finalize", Vec::new()));
        all.extend(on_masters(LEAVE, |_| region("main")));
        all.concat()
    }

    fn iteration(self) -> Vec<Statement> {
        let (from, to) = (|rank| message(rank + 2, 0), |rank| message(rank + 1, 1));
        let mut all = call("MPI_Recv", on_masters(IRECV_REQUEST, from));
        all.extend(call("MPI_Isend", on_masters(ISEND, to)));
        match self {
            Self::Counters => {
                let readings = on_masters(COUNTER, |_| 3);
                all.extend(&readings);
                all.extend(call("f", readings));
            }
            Self::Regions => all.extend([0, 2].into_iter().flat_map(team)),
            Self::Poll => all.extend(call("MPI_Test", on_masters(TEST, from)).repeat(6)),
            _ => all.extend(call("f", call("g", Vec::new()))),
        }
        let ends = [on_masters(IRECV, from), on_masters(ISEND_COMPLETE, to)];
        all.extend(call("MPI_Waitall", ends.concat()));
        all.extend(call("MPI_Allreduce", on_masters(COLLECTIVE, |_| 0)));
        all
    }
}

fn region(name: &str) -> u8 {
    REGIONS.iter().position(|it| *it == name).unwrap() as u8
}

fn message(peer: u8, request: u8) -> u8 {
    (peer % 3) << 2 | request << 4
}

fn on_masters(kind: u8, fields: impl Fn(u8) -> u8) -> Vec<Statement> {
    Vec::from(MASTERS.map(|place| [place, 1 + place, kind, fields(place / 2)]))
}

fn call(name: &str, inside: Vec<Statement>) -> Vec<Statement> {
    let [enters, leaves] = [ENTER, LEAVE].map(|kind| on_masters(kind, |_| region(name)));
    [enters, inside, leaves].concat()
}

fn team(master: u8) -> Vec<Statement> {
    let (parallel, barrier) = (region("!$omp parallel"), region("!$omp implicit barrier"));
    let inside = [
        (TEAM_BEGIN, 0),
        (ENTER, parallel),
        (ENTER, barrier),
        (LEAVE, barrier),
        (LEAVE, parallel),
        (TEAM_END, 0),
    ];
    let on_both = |(kind, fields)| [master, master + 1].map(|place| [place, 2, kind, fields]);
    let inside = inside.map(on_both).concat();
    [
        &[[master, 1, FORK, 0]],
        &inside[..],
        &[[master, 1, JOIN, 0]],
    ]
    .concat()
}
