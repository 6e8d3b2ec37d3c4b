//! Shares and lists of quantities, as options take them.

/// Reads `0.05` or `5%`.
pub(crate) fn parse_fraction(text: &str) -> Option<f64> {
    let (number, divisor) = (text.trim().strip_suffix('%')).map_or((text, 1.0), |it| (it, 100.0));
    Some(number.trim().parse::<f64>().ok()? / divisor)
}

/// Reads a fraction from 0 to 1.
pub(crate) fn parse_share(text: &str) -> Result<f64, &'static str> {
    parse_fraction(text)
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a share of at most 1, such as 0.05 or 5%")
}

/// Reads `5` or `5%` as 0.05.
pub(crate) fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    parse_share(&format!("{}%", text.trim().trim_end_matches('%')))
        .map_err(|_| "expected a percentage from 0 to 100")
}

/// The number and the unit of `5us`. `inf` has no unit.
pub(crate) fn split_unit(text: &str) -> (&str, &str) {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    match number.is_empty() {
        true => (text, ""),
        false => (number.trim(), &text[number.len()..]),
    }
}

/// Refuses `1,5us`, which may mean 1.5 us, or 1 us and 5 us, but hardly 1 s and 5 us.
///
/// Zero and infinity are the same in every unit.
pub(crate) fn check_units(values: &[&str]) -> Result<(), String> {
    let parts = || values.iter().map(|value| split_unit(value));
    let needs_unit =
        |(number, unit): &(&str, &str)| unit.is_empty() && number.parse().is_ok_and(f64::is_normal);
    let with_unit = parts().find(|(_, unit)| !unit.is_empty());
    match parts().find(needs_unit).zip(with_unit) {
        Some(((bare, _), (_, unit))) => Err(format!(
            "only some values have a unit; give each its own, such as {bare}{unit}, and write decimals with a point"
        )),
        None => Ok(()),
    }
}
