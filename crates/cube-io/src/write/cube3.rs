//! CUBE3: the definitions, followed by the exclusive values as text.

use std::io::{BufWriter, Write};

use compile_once::vec_of;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::anchor::{self, Dialect};
use super::{Sink, empty_cells};
use crate::value::floats;
use crate::{DataType, MetricId, Profile, Progress, Result, Scope, Warning, WarningKind, message};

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
        vec_of(values
            .chain(self.attachment_names().map(
                |name| message!("CUBE3 has no place for the extra member {name}"; member = name),
            ))
            .map(|loss| WarningKind::Files.caution(loss)))
    }
}

pub fn is_composite(data_type: DataType) -> bool {
    !data_type.is_summed_number() && !data_type.is_extreme()
}

pub fn write(profile: &Profile, sink: &Sink, gzip: bool, progress: &Progress) -> Result<()> {
    let mut stream = sink.stream(0);
    if gzip {
        let mut encoder = GzEncoder::new(&mut stream, Compression::new(2));
        write_text(profile, &mut encoder, progress)?;
        encoder.finish()?;
    } else {
        write_text(profile, &mut stream, progress)?;
    }
    Ok(stream.flush()?)
}

fn write_text(profile: &Profile, out: &mut dyn Write, progress: &Progress) -> Result<()> {
    let definitions = profile.definitions();
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut xml = anchor::definitions(definitions, Dialect::Cube3);
    xml.start("severity").end();
    let cnode_keys = anchor::cnode_keys(definitions);
    let is_stored = |&metric: &MetricId| !definitions[metric].kind.is_derived();
    for metric in definitions.metric_ids().filter(is_stored) {
        let is_extreme = definitions[metric].data_type.is_extreme();
        xml.start("matrix").number("metricId", metric.0).end();
        empty_cells::for_each_row(profile, metric, Scope::Exclusive, |cnode, row| {
            let metrics = definitions.metrics.len() as u64;
            progress.report("writing the profile", metric.0.into(), metrics)?;
            xml.start("row")
                .number("cnodeId", cnode_keys[cnode.index()])
                .end();
            out.write_all(&xml.bytes)?;
            xml.bytes.clear();
            if is_extreme {
                // A cell that has stayed empty would show as 0.
                floats(&row.words)
                    .iter()
                    .try_for_each(|it| writeln!(out, "{it:e}"))?;
            } else {
                row.values()
                    .try_for_each(|value| writeln!(out, "{value}"))?;
            }
            xml.close("row");
            Ok(())
        })?;
        xml.close("matrix");
    }
    xml.close("severity");
    xml.close("cube");
    out.write_all(&xml.bytes)?;
    Ok(out.flush()?)
}
