//! Call paths ranked by the time that they lose.

use pop_metrics::{Focus, Key, Query};

use crate::made::{Made, assert_metrics, assess};

#[test]
fn each_call_path_has_the_metrics_of_its_own_focus() {
    let run = Made::new(&[2])
        .time("main", &[1.0, 0.0])
        .time("main > serial", &[6.0, 0.0])
        .time("main > solve > !$omp parallel @a:1", &[10.0, 8.0])
        .time(
            "main > solve > !$omp parallel @a:1 > !$omp implicit barrier @a:2",
            &[0.0, 2.0],
        )
        .time("main > brief > !$omp parallel @a:9", &[0.25, 0.25])
        .measurement();
    let ranked = run.regions(&Query::default(), 0.1).unwrap().regions;
    let lost: Vec<_> = ranked
        .iter()
        .map(|region| {
            (
                region.name.as_str(),
                (region.time_lost.unwrap() * 1e6).round() / 1e6,
            )
        })
        .collect();
    // Of two threads, one idles for 1 + 6 s and waits for 2 s.
    let expected = [
        ("main", 4.5),
        ("serial", 3.0),
        ("solve", 1.0),
        ("!$omp parallel @a:1", 1.0),
        ("!$omp implicit barrier @a:2", 1.0),
        ("!$omp parallel @a:9", 0.0),
    ];
    assert_eq!(lost, expected);
    for region in &ranked {
        let own = assess(&run, Focus::default().region(&region.path)).metrics;
        let numbers: Vec<(Key, f64)> = own
            .iter()
            .filter(|(key, _)| !key.stands_beside_the_tree())
            .filter_map(|(key, value)| Some((key, value.number()?)))
            .collect();
        assert_metrics(&region.metrics, &numbers);
    }

    let inside = run
        .regions(
            &Query::default().focus(Focus::default().region("solve")),
            0.1,
        )
        .unwrap();
    assert_eq!(
        inside
            .regions
            .iter()
            .map(|region| region.share)
            .collect::<Vec<_>>(),
        [Some(1.0), Some(1.0), Some(0.2)]
    );
}

#[test]
fn workers_idle_with_their_master_and_outside_a_small_team() {
    let run = Made::new(&[4, 4])
        .time(
            "main > MPI_Barrier",
            &[2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        )
        .time(
            "main > !$omp parallel @a:1",
            &[4.0, 4.0, 0.0, 0.0, 6.0, 6.0, 6.0, 6.0],
        )
        .measurement();
    let ranked = run.regions(&Query::default(), 0.0).unwrap().regions;
    let lost = |name: &str| ranked.iter().find(|it| it.name == name).unwrap().time_lost;
    // Four of eight threads for 2 s, and two of them for 4 s.
    assert_eq!(lost("MPI_Barrier"), Some(1.0));
    assert_eq!(lost("!$omp parallel @a:1"), Some(1.0));
    assert_eq!(lost("main"), Some(2.0));
}
