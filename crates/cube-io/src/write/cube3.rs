//! CUBE3: the definitions, followed by the exclusive values as text.

use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::anchor::{self, Dialect};
use super::{Sink, empty_cells};
use crate::{DataType, Error, Profile, Progress, Result, Scope, Warning, WarningKind, message};

impl Profile {
    /// What CUBE3 cannot hold of this profile, as warnings for whoever writes it in that format.
    pub fn cube3_losses(&self) -> Vec<Warning> {
        let composite = self
            .definitions
            .metrics
            .iter()
            .filter(|metric| is_composite(metric.data_type));
        let values = composite.map(|metric| {
            message!(
                "CUBE3 holds one number for each {} value of {}",
                metric.data_type, metric.name;
                metric = metric.name.as_str()
            )
        });
        values
            .chain(self.attachment_names().map(
                |name| message!("CUBE3 has no place for the extra member {name}"; member = name),
            ))
            .map(|loss| WarningKind::Files.caution(loss))
            .collect()
    }
}

pub fn is_composite(data_type: DataType) -> bool {
    !data_type.is_summed_number() && !matches!(data_type, DataType::MinDouble | DataType::MaxDouble)
}

pub fn write(profile: &Profile, sink: &Sink, gzip: bool, progress: &Progress) -> Result<()> {
    let mut stream = sink.stream(0);
    if gzip {
        let mut encoder = GzEncoder::new(&mut stream, Compression::new(2));
        write_text(profile, &mut encoder, progress)?;
        encoder.finish().map_err(Error::io)?;
    } else {
        write_text(profile, &mut stream, progress)?;
    }
    stream.flush().map_err(Error::io)
}

fn write_text(profile: &Profile, out: &mut dyn Write, progress: &Progress) -> Result<()> {
    let definitions = profile.definitions();
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut xml = anchor::definitions(definitions, Dialect::Cube3);
    xml.start("severity").end();
    let cnode_keys = anchor::cnode_keys(definitions);
    for metric in definitions
        .metric_ids()
        .filter(|&metric| !definitions[metric].kind.is_derived())
    {
        let is_extreme = matches!(
            definitions[metric].data_type,
            DataType::MinDouble | DataType::MaxDouble
        );
        xml.start("matrix").number("metricId", metric.0).end();
        empty_cells::for_each_row(profile, metric, Scope::Exclusive, |cnode, row| {
            progress.report(
                "writing the profile",
                metric.0.into(),
                definitions.metrics.len() as u64,
            )?;
            xml.start("row")
                .number("cnodeId", cnode_keys[cnode.index()])
                .end();
            out.write_all(&xml.bytes).map_err(Error::io)?;
            xml.bytes.clear();
            let written = if is_extreme {
                // A cell that has stayed empty would show as 0.
                row.words
                    .iter()
                    .try_for_each(|&bits| writeln!(out, "{:e}", f64::from_bits(bits)))
            } else {
                row.values().try_for_each(|value| writeln!(out, "{value}"))
            };
            xml.close("row");
            written.map_err(Error::io)
        })?;
        xml.close("matrix");
    }
    xml.close("severity");
    xml.close("cube");
    out.write_all(&xml.bytes)
        .and_then(|()| out.flush())
        .map_err(Error::io)
}
