//! A reader who puts the printed times into the printed formulas must get the printed metrics.

use std::iter::Peekable;
use std::str::SplitWhitespace;

use crate::common::{audit, heat};

type Tokens<'a> = Peekable<SplitWhitespace<'a>>;

fn sum(tokens: &mut Tokens) -> Option<f64> {
    let mut value = quotient(tokens)?;
    while let Some(sign) = tokens.next_if(|it| ["+", "−"].contains(it)) {
        value += if sign == "+" { 1.0 } else { -1.0 } * quotient(tokens)?;
    }
    Some(value)
}

fn quotient(tokens: &mut Tokens) -> Option<f64> {
    let mut value = operand(tokens)?;
    while tokens.next_if_eq(&"/").is_some() {
        value /= operand(tokens)?;
    }
    Some(value)
}

fn operand(tokens: &mut Tokens) -> Option<f64> {
    match tokens.next()? {
        "(" => sum(tokens).filter(|_| tokens.next() == Some(")")),
        number => number.parse().ok(),
    }
}

#[test]
fn every_model_can_be_recomputed_from_its_tables() {
    let folder = tempfile::tempdir().unwrap();
    audit(&heat()[1..2], &[], &folder.path().join("audit.md"));
    let rows = |name: String| -> Vec<Vec<String>> {
        let csv = std::fs::read_to_string(folder.path().join("audit-figures").join(name)).unwrap();
        csv.lines()
            .skip(1)
            .map(|line| line.replace(", ", " ").split(',').map(Into::into).collect())
            .collect()
    };
    for (model, efficiencies) in [
        ("standard", 5),
        ("additive", 9),
        ("process-thread", 9),
        ("multiplicative", 11),
    ] {
        let (times, mut checked) = (rows(format!("times-{model}.csv")), 0);
        for row in rows(format!("efficiencies-{model}.csv")) {
            let spaced = row[2].replace('(', "( ").replace(')', " )");
            let filled = times
                .iter()
                .fold(spaced, |text, time| text.replace(&time[0], &time[1]));
            if let Some(value) = sum(&mut filled.split_whitespace().peekable()) {
                assert!(
                    (value - row[1].parse::<f64>().unwrap()).abs() < 1e-9,
                    "{model}: {row:?}"
                );
                checked += 1;
            }
        }
        // The runtime and the ideal runtime stand for themselves.
        assert_eq!(checked, efficiencies + 2, "{model}");
    }
}
