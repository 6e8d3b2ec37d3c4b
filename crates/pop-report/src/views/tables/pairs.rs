//! The busiest pairs of ranks.

use pop_metrics::Remedy;
use pop_metrics::inspect::RankPairs;

use super::titled;
use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::{bytes, count, percent, seconds};

/// A row for each pair, and the totals of all.
pub fn rank_pairs(result: &RankPairs) -> Document {
    let title = format!("Pairs of ranks by {}", result.order.name());
    let mut document = titled(title, result.focus.as_deref());
    if result.pairs.is_empty() && result.hidden_pairs == 0 {
        document.line("The trace records no message between two ranks here, and no waiting.");
        return document.with_data(rank_pairs_data(result));
    }
    let amounts = ["Messages", "Bytes", "Share", "Mean size", "Waiting"];
    let mut table = Table::new(["From", "To"]).and(amounts);
    let mut add = |ranks: [Cell; 2], messages: u64, sent: f64, waiting: f64| {
        let values = [
            Some(count(messages)),
            Some(bytes(sent as u64)),
            (result.bytes > 0.0).then(|| percent(sent / result.bytes)),
            (messages > 0).then(|| bytes((sent / messages as f64).round() as u64)),
            Some(seconds(waiting)),
        ];
        let values = values.map(|it| Cell::number(it.unwrap_or("-".into())));
        table.row(ranks.into_iter().chain(values));
    };
    for it in &result.pairs {
        let ranks = [it.from, it.to].map(Cell::number);
        add(ranks, it.messages, it.bytes, it.waiting);
    }
    let all = [Cell::text("All").tone(Tone::Strong), Cell::default()];
    add(all, result.messages, result.bytes, result.waiting);
    document.table(table);
    document.line(
        "Messages are point-to-point. Waiting is that of To for From in any MPI call; a collective \
         waits for its last rank.",
    );
    document.hidden("pairs", result.hidden_pairs, Remedy::MorePairs);
    document.with_data(rank_pairs_data(result))
}

/// A row for each pair, with every digit.
fn rank_pairs_data(result: &RankPairs) -> Table {
    Columns::of(&result.pairs)
        .number("from", |it| it.from)
        .number("to", |it| it.to)
        .number("messages", |it| it.messages)
        .number("bytes", |it| it.bytes)
        .number("waiting (sec)", |it| it.waiting)
        .table()
}
