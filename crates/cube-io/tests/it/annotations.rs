//! The `pop::` attributes, whose spelling stored profiles depend on.

use cube_io::{Definitions, Remedy, TransferDirection, WarningKind, message};

#[test]
fn released_spellings_are_read_and_written() {
    let stored = [
        ("pop::tracer", "Score-P 8.4"),
        ("pop::partial", "true"),
        ("pop::window", "1 s to 2 s"),
        ("pop::whole_runtime", "2.5"),
        (
            "pop::transfers",
            "host_to_device 16 3 100 0.5 0.25;unknown unknown 1 0 2 0;",
        ),
        (
            "pop::warning::0",
            "Serious Clocks a fact, with x=1; a remedy",
        ),
    ];
    let mut old = Definitions::default();
    (stored.iter()).for_each(|&(key, value)| old.set_attribute(key, value));
    let read = old.annotations();
    assert!(read.partial && old.is_traced_by_score_p());
    assert_eq!(read.whole_runtime, Some(2.5));
    assert_eq!(read.transfers[0].direction, TransferDirection::HostToDevice);
    assert_eq!(
        Vec::from_iter(read.transfers.iter().map(|it| it.bytes)),
        [Some(100), None]
    );
    assert_eq!(
        read.warnings,
        [WarningKind::Clocks.serious("a fact, with x=1; a remedy")]
    );

    let mut new = Definitions::default();
    new.annotate(|it| *it = read);
    assert_eq!(new.attributes, old.attributes);
}

#[test]
fn a_stored_warning_keeps_its_figures_and_remedy() {
    let message =
        message!("a fact"; count = 3_u64, time = 2.0, region = "f(a, b) = 100%20", id = "7");
    let warnings = vec![WarningKind::Flushes.caution(message.remedy(Remedy::MoreTraceMemory))];
    let mut definitions = Definitions::default();
    definitions.annotate(|it| it.warnings.clone_from(&warnings));
    assert_eq!(definitions.annotations().warnings, warnings);
}
