//! A fact, its figures and its remedy, and how they become a sentence.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Remedy;

/// What a library has to say. It displays as the fact followed by the remedy, in the current
/// [`Wording`], and that is also its form in JSON.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// What was found, in words that suit any program.
    pub fact: String,
    /// The numbers and names that the fact speaks of. Times are seconds, and shares fractions.
    pub figures: BTreeMap<String, Figure>,
    /// What to do about it.
    pub remedy: Option<Remedy>,
}

/// A value that a [`Message`] speaks of.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum Figure {
    /// How many, or which one by its number.
    Count(u64),
    /// A time, a share or another measure.
    Number(f64),
    /// A region, a counter, a file or the like.
    Name(String),
}

/// A program's own words for a remedy, which may draw on the figures of its message. `None` leaves
/// the general words of [`Remedy::words`].
#[derive(Clone, Copy, Debug)]
pub struct Wording(pub fn(Remedy, &Message) -> Option<String>);

thread_local! {
    // Neither `Display` nor serde can pass a context down to a message.
    static WORDING: Cell<Wording> = Cell::new(Wording(|_, _| None));
}

impl Wording {
    /// Runs `show`. The messages that it displays or serialises on this thread take these words.
    pub fn during<T>(self, show: impl FnOnce() -> T) -> T {
        struct Restore(Wording);
        impl Drop for Restore {
            fn drop(&mut self) {
                WORDING.set(self.0);
            }
        }
        let _outer = Restore(WORDING.replace(self));
        show()
    }
}

impl Message {
    /// The same with one more figure.
    pub fn with(mut self, name: &str, figure: impl Into<Figure>) -> Self {
        self.figures.insert(name.into(), figure.into());
        self
    }

    /// The same with this remedy.
    pub fn remedy(mut self, remedy: Remedy) -> Self {
        self.remedy = Some(remedy);
        self
    }

    /// The same, said of a file, a run or a place in one.
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.fact = format!("{subject}: {}", self.fact);
        self
    }

    /// The figure of this name.
    pub fn figure(&self, name: &str) -> Option<&Figure> {
        self.figures.get(name)
    }

    /// The remedy alone, in the current [`Wording`].
    pub fn advice(&self) -> Option<String> {
        let remedy = self.remedy?;
        WORDING.get().0(remedy, self).or_else(|| Some(remedy.words().into()))
    }
}

/// The remedy is a clause, unless the fact is made of whole sentences or there is none.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fact = &self.fact;
        match self.advice() {
            None => f.write_str(fact),
            Some(mut advice) if fact.is_empty() || fact.ends_with('.') => {
                if let Some(initial) = advice.get_mut(..1) {
                    initial.make_ascii_uppercase();
                }
                let space = if fact.is_empty() { "" } else { " " };
                write!(f, "{fact}{space}{advice}.")
            }
            Some(advice) => write!(f, "{fact}; {advice}"),
        }
    }
}

/// A binary format keeps the parts, so that a message can pass between processes.
impl Serialize for Message {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => to.collect_str(self),
            false => (&self.fact, &self.figures, self.remedy).serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return String::deserialize(from).map(Self::from);
        }
        let (fact, figures, remedy) = Deserialize::deserialize(from)?;
        Ok(Self {
            fact,
            figures,
            remedy,
        })
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(fact: T) -> Self {
        Self {
            fact: fact.into(),
            ..Self::default()
        }
    }
}

impl From<&Self> for Message {
    fn from(message: &Self) -> Self {
        message.clone()
    }
}

impl Figure {
    /// The count or the measure.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) => Some(number),
            Self::Name(_) => None,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// JSON gets the bare value. A binary format cannot tell its type without a tag.
impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        fn put<S: Serializer>(to: S, tag: u32, value: impl Serialize) -> Result<S::Ok, S::Error> {
            match to.is_human_readable() {
                true => value.serialize(to),
                false => to.serialize_newtype_variant("Figure", tag, "", &value),
            }
        }
        match self {
            Self::Count(count) => put(to, 0, count),
            Self::Number(number) => put(to, 1, number),
            Self::Name(name) => put(to, 2, name),
        }
    }
}

macro_rules! figures {
    ($($from:ty => $make:expr,)*) => {$(
        impl From<$from> for Figure {
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}

figures! {
    u64 => Self::Count,
    usize => |count| Self::Count(count as u64),
    f64 => Self::Number,
    String => Self::Name,
    &str => |name: &str| Self::Name(name.into()),
}

/// A [`Message`] whose fact is formatted as by `format!`, with its figures after a semicolon. A
/// figure without a value is the variable of its name.
///
/// ```
/// let (count, share) = (3_u64, 0.25);
/// let message = pop_feedback::message!("{count} calls take {}%", share * 100.0; count, part = share);
/// assert_eq!(message.fact, "3 calls take 25%");
/// assert_eq!(message.figure("part"), Some(&0.25.into()));
/// ```
#[macro_export]
macro_rules! message {
    (@figure $name:ident) => { $name };
    (@figure $name:ident $value:expr) => { $value };
    ($fact:literal $(, $argument:expr)* $(; $($name:ident $(= $value:expr)?),+)? $(,)?) => {
        $crate::Message::from(format!($fact $(, $argument)*))
            $($(.with(stringify!($name), $crate::message!(@figure $name $($value)?)))+)?
    };
}
