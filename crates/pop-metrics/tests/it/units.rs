//! Quantities and machines as people type them.

use pop_metrics::units::{bandwidth, bytes, list, seconds, share, window};

#[test]
fn a_share_is_a_fraction_or_ends_in_a_percent_sign() {
    for (text, value) in [("0", 0.0), ("0.99", 0.99), (" 1 % ", 0.01), ("100%", 1.0)] {
        assert_eq!(share(text).unwrap(), value, "{text}");
    }
    for (bad, hint) in [("1", "write 1%"), ("1.0", "write 1%"), ("25", "write 25%")] {
        assert!(share(bad).unwrap_err().to_string().contains(hint), "{bad}");
    }
    for bad in ["", "%", "101%", "200", "-0.1", "nan", "inf", "5%%", "0,5"] {
        assert!(share(bad).is_err(), "{bad}");
    }
}

#[test]
fn sizes_take_binary_units() {
    for (text, value) in [("512M", 512 << 20), ("1.5 GiB", 3 << 29), ("4096", 4096)] {
        assert_eq!(bytes(text).unwrap(), value, "{text}");
    }
    for bad in ["", "M", "-1G", "0", "3X", "1e30T", "nan"] {
        assert!(bytes(bad).is_err(), "{bad}");
    }
}

#[test]
fn bandwidths_take_bytes_and_bits() {
    for (text, value) in [
        ("10GB/s", 1e10),
        ("2 MiB/s", 2_097_152.0),
        ("100Gbit/s", 12.5e9),
        ("8Gbps", 1e9),
        ("8GBIT/S", 1e9),
        ("2MIB/S", 2_097_152.0),
        ("1e9", 1e9),
        ("inf", f64::INFINITY),
    ] {
        assert_eq!(bandwidth(text).unwrap(), value, "{text}");
    }
    for bad in [
        "", "GB/s", "-1GB/s", "0GB/s", "10gb/s", "512mib/s", "100GBPS", "3us", "nan",
    ] {
        assert!(bandwidth(bad).is_err(), "{bad}");
    }
}

#[test]
fn windows_take_units_and_open_ends() {
    for (text, value) in [
        ("0.5..2", 0.5..2.0),
        ("250ms..", 0.25..f64::INFINITY),
        ("..2min", 0.0..120.0),
        ("30..2MIN", 30.0..120.0),
        ("1..2s", 1.0..2.0),
    ] {
        assert_eq!(window(text).unwrap(), value, "{text}");
    }
    for bad in ["1..2min", "2", "3..1", "1..1", "-1..2", "1..2 ly", "nan..1"] {
        assert!(window(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_list_has_units_throughout_or_none() {
    assert_eq!(list("0,500ms,2s", seconds).unwrap(), [0.0, 0.5, 2.0]);
    assert_eq!(list("1,5", seconds).unwrap(), [1.0, 5.0]);
    assert!(list("1,5us", seconds).is_err());
}
