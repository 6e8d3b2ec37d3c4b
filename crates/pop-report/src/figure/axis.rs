//! Numeric axes with round ticks.

use compile_once::vec_of;

use super::canvas::{Canvas, room_for, text_width};
use super::mark::{Anchor, Area, FAINT, GRID};
use crate::table::Quantity;

const WANTED_TICKS: f64 = 5.0;
/// The height of a label.
const LINE: f64 = 13.0;

/// A numeric axis. A linear one shows zero, unless it is tight.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) title: String,
    pub(super) quantity: Quantity,
    is_logarithmic: bool,
    is_tight: bool,
    ticks: Vec<f64>,
}

/// An axis fitted to its values.
pub(super) struct Scale {
    low: f64,
    high: f64,
    is_logarithmic: bool,
    ticks: Vec<f64>,
    labels: Vec<String>,
}

impl Axis {
    /// A linear axis.
    pub fn new(title: impl Into<String>, quantity: Quantity) -> Self {
        Self {
            title: title.into(),
            quantity,
            is_logarithmic: false,
            is_tight: false,
            ticks: Vec::new(),
        }
    }

    /// Makes it logarithmic. Values that are not above zero are then left out.
    #[must_use]
    pub fn log(mut self) -> Self {
        self.is_logarithmic = true;
        self
    }

    /// Makes it end where its values end.
    #[must_use]
    pub fn tight(mut self) -> Self {
        self.is_tight = true;
        self
    }

    /// Marks these values, in rising order, instead of round ones.
    #[must_use]
    pub fn ticks(mut self, ticks: impl IntoIterator<Item = f64>) -> Self {
        self.ticks = vec_of(ticks);
        self
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        value.abs() < 1e300 && (value > 1e-300 || !self.is_logarithmic)
    }

    pub(super) fn column(&self) -> String {
        self.quantity.column(&self.title)
    }

    pub(super) fn fit(&self, values: impl Iterator<Item = f64>) -> Scale {
        let range = values.filter(|&value| self.shows(value)).map(|it| (it, it));
        let (low, high) = range
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((1.0, 1.0));
        let mut scale = match self.is_logarithmic {
            true => logarithmic(low, high, self.quantity),
            false if self.is_tight && high - low > 1e-9 * high.abs() => {
                let step = round_step(high - low, self.quantity);
                Scale::linear(low, high, step, self.quantity)
            }
            false => {
                let (low, high) = (low.min(0.0), high.max(0.0));
                let high = if high - low < 1e-300 { 1.0 } else { high };
                let step = round_step(high - low, self.quantity);
                let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
                Scale::linear(first * step, last * step, step, self.quantity)
            }
        };
        if !self.ticks.is_empty() {
            scale.ticks.clone_from(&self.ticks);
            scale.labels = vec_of(self.ticks.iter().map(|&it| self.quantity.brief(it)));
        }
        scale
    }
}

/// A step of 1, 2 or 5 times a power of ten, in the unit in which `range` reads best.
pub(super) fn round_step(range: f64, quantity: Quantity) -> f64 {
    let unit = quantity.unit_for(range).0;
    let rough = range / unit / WANTED_TICKS;
    let power = 10f64.powf(rough.log10().floor());
    let factor = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|it| it * power >= rough * 0.8);
    let step = factor.unwrap_or(10.0) * power * unit;
    match quantity {
        Quantity::Count | Quantity::Bytes => step.max(1.0),
        _ => step,
    }
}

fn logarithmic(low: f64, high: f64, quantity: Quantity) -> Scale {
    let padding = (high / low).min(1e100).powf(0.04).max(1.08);
    let (low, high) = (low / padding, high * padding);
    let decades = high.log10() - low.log10();
    let factors: &[f64] = match decades {
        ..0.9 => &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
        ..3.0 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let powers = (low.log10().floor() as i32..=high.log10().ceil() as i32)
        .step_by((decades / 8.0).ceil().max(1.0) as usize);
    let ticks = vec_of(
        powers
            .flat_map(|power| factors.iter().map(move |it| it * 10f64.powi(power)))
            .filter(|tick| (low..=high).contains(tick)),
    );
    Scale {
        low,
        high,
        is_logarithmic: true,
        labels: vec_of(ticks.iter().map(|&tick| quantity.brief(tick))),
        ticks,
    }
}

impl Scale {
    /// Ticks at the multiples of `step`, all in one unit.
    pub fn linear(low: f64, high: f64, step: f64, quantity: Quantity) -> Self {
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        let ticks = vec_of(multiples.take(50).map(|it| it as f64 * step));
        let label = |&tick: &f64| quantity.brief_like(tick, high.max(-low));
        Self {
            low,
            high,
            is_logarithmic: false,
            labels: vec_of(ticks.iter().map(label)),
            ticks,
        }
    }

    fn fraction(&self, value: f64) -> f64 {
        match self.is_logarithmic {
            true => (value.max(self.low).ln() - self.low.ln()) / (self.high.ln() - self.low.ln()),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    pub fn x(&self, area: Area, value: f64) -> f64 {
        area.left + self.fraction(value) * (area.right - area.left)
    }

    pub fn y(&self, area: Area, value: f64) -> f64 {
        area.bottom - self.fraction(value) * (area.bottom - area.top)
    }

    /// The room for its labels and its title on the left of a chart.
    pub fn room(&self) -> f64 {
        room_for(&self.labels) + 24.0
    }

    pub fn draw_upwards(&self, canvas: &mut Canvas, area: Area) {
        let places = self.ticks.iter().map(|&tick| self.y(area, tick));
        let across = |y| [(area.left, y), (area.right, y)];
        canvas.rules(places.clone().map(across), GRID);
        canvas.rules([across(area.bottom)].into_iter(), FAINT);
        let mut taken = f64::MAX;
        for (y, label) in places.zip(&self.labels) {
            if y + LINE <= taken {
                canvas.text((area.left - 6.0, y + 4.0), Anchor::End, label);
                taken = y;
            }
        }
    }

    /// Draws the ticks below `area`, with lines that reach up to `top`.
    pub fn draw_across(&self, canvas: &mut Canvas, area: Area, top: f64) {
        let places = self.ticks.iter().map(|&tick| self.x(area, tick));
        canvas.rules(places.clone().map(|x| [(x, top), (x, area.bottom)]), GRID);
        canvas.ticks(area, places.clone());
        let mut taken = f64::MIN;
        for (x, label) in places.zip(&self.labels) {
            let half = text_width(label) / 2.0 + 2.0;
            if x - half >= taken {
                canvas.text((x, area.bottom + 17.0), Anchor::Middle, label);
                taken = x + half;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        axis.fit(values.iter().copied()).labels.join("|")
    }

    #[test]
    fn ticks_are_round_and_share_a_unit() {
        let axis = |quantity| Axis::new("", quantity);
        let seconds = axis(Quantity::Seconds);
        assert_eq!(labels(seconds.clone(), &[1.9]), "0|0.5 s|1 s|1.5 s|2 s");
        assert_eq!(
            labels(seconds.log(), &[1e-4, 1.0]),
            "100 us|1 ms|10 ms|100 ms|1 s"
        );
        assert_eq!(labels(axis(Quantity::Count), &[2.0]), "0|1|2");
        assert_eq!(
            labels(axis(Quantity::Bytes), &[3000.0]),
            "0|0.5 KiB|1 KiB|1.5 KiB|2 KiB|2.5 KiB|3 KiB"
        );
        assert_eq!(
            labels(axis(Quantity::Share), &[1.0, f64::NAN]),
            "0%|20%|40%|60%|80%|100%"
        );
    }
}
