use super::*;

fn resident_pages(log: &Log<u64>) -> usize {
    let pages = 0..(log.tail_start as usize).div_ceil(PAGE);
    pages.filter_map(|it| log.pages.resident(it)).count()
}

#[test]
fn a_log_without_memory_behaves_like_a_vector() {
    let store = Store::new(0);
    let (mut log, mut expected) = (Log::new(&store), Vec::new());
    for value in 0..20_000_u64 {
        assert_eq!(u64::from(log.push(value)), value);
        expected.push(value);
        if value % 701 == 0 {
            let index = (value * 7919 % (value + 1)) as u32;
            *log.get_mut(index) += 1_000_000;
            expected[index as usize] += 1_000_000;
            log.park();
            assert_eq!(resident_pages(&log), 0);
        }
    }
    assert!(resident_pages(&log) <= 3);
    assert_eq!(log.iter().collect::<Vec<_>>(), expected);
    assert!(
        (0..log.len())
            .rev()
            .all(|i| log.get(i) == expected[i as usize])
    );
    log.discard_before(10_000);
    assert_eq!(log.get(10_000), expected[10_000]);
    assert!(
        log.range(10_000..10_700)
            .eq(expected[10_000..10_700].iter().copied())
    );
    drop(log);
    assert!(!store.is_full());
    store.check().unwrap();
}

#[test]
fn a_rolling_log_keeps_what_is_not_discarded_with_any_budget() {
    for (budget, lag) in [(u64::MAX, 700), (u64::MAX, 90_000), (9000, 700), (0, 700)] {
        let store = Store::new(budget);
        let mut log = Log::new(&store);
        log.roll();
        for value in 0..100_000_u32 {
            assert_eq!(log.push(value), value);
            if value % 1009 == 0 {
                let first = value.saturating_sub(lag);
                log.discard_before(first);
                log.park();
                assert!(log.range(first..value + 1).eq(first..=value));
                assert_eq!(log.piece(first..value + 1)[0], first);
            }
        }
        drop(log);
        assert_eq!(
            store.0.resident.load(std::sync::atomic::Ordering::Relaxed),
            0
        );
    }
}
