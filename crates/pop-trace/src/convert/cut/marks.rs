//! Marks as the records of an OTF2 archive.

use otf2_lite::{
    Definition, Definitions, Event, Paradigm, RegionRef, RegionRole, StringRef, definition,
};

use crate::convert::Marks;
use crate::convert::marks::Overlay;
use crate::source::Ticks;

/// The first ids that the archive leaves free.
#[derive(Clone, Copy)]
pub(super) struct MarkIds {
    string: u32,
    region: u32,
}

impl MarkIds {
    /// `None` if the marks' ids would not fit above the archive's.
    pub fn new(definitions: &Definitions, marks: &Marks) -> Option<Self> {
        let (mut string, mut region) = (0, 0);
        let after = |id: u32| id.checked_add(1).unwrap_or(0);
        for record in definitions.records() {
            match record {
                Definition::StringDef(given) => string = after(given.id.0).max(string),
                Definition::Region(given) => region = after(given.id.0).max(region),
                _ => {}
            }
        }
        let needed = marks.names().len() as u32;
        let fits = needed == 0 || string.max(region).checked_add(needed + 1).is_some();
        fits.then_some(Self { string, region })
    }

    /// The enters and leaves to write before `event`.
    pub fn before(
        self,
        overlay: &mut Overlay,
        time: Ticks,
        event: &Event,
    ) -> impl Iterator<Item = (Ticks, Event<'static>)> {
        let is_reading = matches!(event, Event::Metric { .. });
        let edges = overlay.before(time, is_reading);
        edges.map(move |(time, opens, name)| {
            let region = RegionRef(self.region + name);
            match opens {
                true => (time, Event::Enter { region }),
                false => (time, Event::Leave { region }),
            }
        })
    }

    pub fn definitions(self, marks: &Marks) -> Vec<Definition> {
        let (mut records, empty) = (Vec::new(), StringRef(self.string));
        let string = |id, text: &str| {
            let text = text.into();
            Definition::StringDef(definition::StringDef { id, text })
        };
        for (number, text) in (0..).zip(marks.names()) {
            let name = StringRef(self.string + 1 + number);
            records.extend((number == 0).then(|| string(empty, "")));
            records.push(string(name, text));
            records.push(Definition::Region(definition::Region {
                id: RegionRef(self.region + number),
                name,
                canonical_name: name,
                description: empty,
                region_role: RegionRole::CODE,
                paradigm: Paradigm::USER,
                source_file: empty,
                ..Default::default()
            }));
        }
        records
    }
}
