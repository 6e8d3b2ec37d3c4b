//! `pop-cli tree`.

use std::path::PathBuf;

use anyhow::Context as _;
use clap::{Args, ValueEnum};
use cube_io::{CnodeId, MetricId, Profile, Query, Scope, Value};
use pop_report::{Cell, Table, Tone, percent, shorten, terminal_safe};
use serde::Serialize;

use crate::quantities::parse_percentage;
use crate::{Context, Outcome};

/// Deeper call paths show their depth as a number, so that lines stay short.
const DEEPEST_INDENT: usize = 30;
const LONGEST_NAME: usize = 100;

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
}

#[derive(Args)]
pub(crate) struct Tree {
    /// A profile, a trace or an experiment directory
    input: PathBuf,
    /// The metric to show; by default time, else the first
    #[arg(long, short, value_name = "NAME")]
    metric: Option<String>,
    /// Hide call paths with a smaller percentage of the total
    #[arg(long, short, value_name = "PERCENT", default_value = "1", value_parser = parse_percentage)]
    threshold: f64,
    /// Hide call paths more than this many calls below a root
    #[arg(long, short, value_name = "N")]
    depth: Option<usize>,
    /// How to print the tree
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Shown<'a> {
    schema: u32,
    metric: &'a str,
    unit: &'a str,
    total: Value,
    hidden_call_paths: usize,
    call_paths: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    cnode: u32,
    depth: usize,
    region: String,
    inclusive: &'a Value,
    exclusive: &'a Value,
    /// Of the total; `None` where the values do not add up to it.
    share: Option<f64>,
    visits: Option<&'a Value>,
}

impl Tree {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let profile = super::open(context, &self.input)?;
        let definitions = profile.definitions();
        let metric = self.choose_metric(&profile)?;
        let (inclusive, exclusive) = (
            profile.totals(metric, Scope::Inclusive)?,
            profile.totals(metric, Scope::Exclusive)?,
        );
        let visits = definitions
            .find_metric("visits")
            .map(|visits| profile.totals(visits, Scope::Exclusive))
            .transpose()?;
        let total = profile.value(&Query::new(metric))?;
        let has_shares =
            definitions[metric].data_type.is_summed_number() && total.to_f64().is_normal();
        let share =
            |cnode: CnodeId| has_shares.then(|| inclusive[cnode.index()].to_f64() / total.to_f64());

        // Values of either sign can cancel in a caller, which is then shown for its callees' sake.
        let mut matters: Vec<bool> = definitions
            .cnode_ids()
            .map(|cnode| share(cnode).is_none_or(|share| share.abs() >= self.threshold))
            .collect();
        for cnode in definitions.cnode_ids().rev() {
            definitions[cnode]
                .parent
                .iter()
                .for_each(|parent| matters[parent.index()] |= matters[cnode.index()]);
        }
        let visible = profile.preorder().filter(|&(cnode, depth)| {
            matters[cnode.index()] && self.depth.is_none_or(|deepest| depth <= deepest)
        });
        let call_paths = Vec::from_iter(visible.map(|(cnode, depth)| Line {
            cnode: definitions.cnode_key(cnode),
            depth,
            region: label(&profile, cnode),
            inclusive: &inclusive[cnode.index()],
            exclusive: &exclusive[cnode.index()],
            share: share(cnode),
            visits: visits.as_ref().map(|visits| &visits[cnode.index()]),
        }));
        let hidden_call_paths = definitions.cnodes.len() - call_paths.len();
        let shown = Shown {
            schema: 1,
            metric: &definitions[metric].name,
            unit: &definitions[metric].unit,
            total,
            hidden_call_paths,
            call_paths,
        };
        match self.format {
            Format::Table => context.print(shown.to_text(context.color()))?,
            Format::Json => context.print_json(&shown)?,
        }
        Ok(Outcome::Success)
    }

    fn choose_metric(&self, profile: &Profile) -> anyhow::Result<MetricId> {
        let definitions = profile.definitions();
        match &self.metric {
            Some(name) => Ok(profile.metric(name)?),
            None => (definitions
                .find_metric("time")
                .or(definitions.metric_ids().next()))
            .with_context(|| format!("{}: has no metric to show", profile.name())),
        }
    }
}

/// The region's name, and the parameters that tell the call from its siblings.
fn label(profile: &Profile, cnode: CnodeId) -> String {
    let definitions = profile.definitions();
    let parameters = definitions[cnode]
        .parameters
        .iter()
        .map(|parameter| format!(" [{}={}]", parameter.key, parameter.value));
    parameters.fold(
        definitions.region_of(cnode).name.clone(),
        |label, parameter| label + &parameter,
    )
}

/// `scale` is the size of the values in the column, which then all get the same decimals.
fn number(value: &Value, scale: f64) -> Cell {
    let decimals = (4.0 - scale.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    Cell::number(match *value {
        Value::Signed(count) => format!(
            "{}{}",
            if count < 0 { "-" } else { "" },
            pop_report::count(count.unsigned_abs())
        ),
        Value::Unsigned(count) => pop_report::count(count),
        _ => format!("{:.decimals$}", value.to_f64()),
    })
}

impl Shown<'_> {
    fn to_text(&self, color: bool) -> String {
        let has_visits = self.call_paths.iter().any(|line| line.visits.is_some());
        let mut table = Table::new(
            ["Share", "Inclusive", "Exclusive"]
                .into_iter()
                .chain(has_visits.then_some("Visits"))
                .chain(["Call path"]),
        );
        let scale = self
            .call_paths
            .iter()
            .map(|line| line.inclusive.to_f64().abs())
            .fold(0.0, f64::max);
        for line in &self.call_paths {
            let name = shorten(&line.region, LONGEST_NAME);
            let name = if line.depth > DEEPEST_INDENT {
                format!("[{}] {name}", line.depth)
            } else {
                name.into()
            };
            let is_hot = line.share.is_some()
                && (line.exclusive.to_f64() / self.total.to_f64()).abs() >= 0.1;
            let name = Cell::text(name)
                .indent(line.depth.min(DEEPEST_INDENT))
                .tone(if is_hot { Tone::Strong } else { Tone::Plain });
            let values = [
                Cell::number(line.share.map_or("-".into(), percent)),
                number(line.inclusive, scale),
                number(line.exclusive, scale),
            ];
            table.row(
                values
                    .into_iter()
                    .chain(line.visits.map(|visits| number(visits, 1e4)))
                    .chain([name]),
            );
        }
        let heading = format!("{} ({}), over all threads", self.metric, self.unit);
        let footer = match self.hidden_call_paths {
            0 => String::new(),
            hidden => format!(
                "\nHidden call paths: {}. --threshold 0 without --depth shows all.\n",
                pop_report::count(hidden as u64)
            ),
        };
        format!(
            "{}\n\n{}{footer}",
            terminal_safe(&heading),
            table.to_text(color)
        )
    }
}
