//! The formulas of a profile, parsed, initialised and checked.

use std::sync::{Arc, OnceLock};

use compile_once::vec_of;

use crate::cubepl::{
    self, BuiltinSources, Datum, Environment, Formula, Interpreter, Memory, Names, Position,
    Reference, Stop, SystemTable, formula_error,
};
use crate::model::Tree;
use crate::{CnodeId, DataType, Definitions, Error, Metric, MetricId, Profile, Result, Scope};

/// More steps for initialisation, for each item that it may loop over.
const STEPS_PER_ITEM: u64 = 1000;

/// Global arrays that formulas find set, with an element for each call path.
pub type Masks = Vec<(String, Vec<bool>)>;

pub struct Compiled {
    pub value: Formula,
    pub plus: Option<Formula>,
    pub minus: Option<Formula>,
    pub aggregate: Option<Formula>,
}

impl Compiled {
    pub fn all(&self) -> impl Iterator<Item = &Formula> {
        [&self.plus, &self.minus, &self.aggregate]
            .into_iter()
            .flatten()
            .chain([&self.value])
    }
}

pub struct Program {
    /// The profile's, with the hidden metrics that initialisation defined and the values it set.
    pub definitions: Arc<Definitions>,
    pub void: Vec<bool>,
    /// For each derived metric, its formulas or why it cannot be evaluated.
    pub formulas: Vec<Option<Result<Compiled>>>,
    /// Whether aggregating a metric's exclusive rows gives all its other values.
    pub additive: Vec<bool>,
    /// The metric that each name stands for.
    metrics: Vec<Option<MetricId>>,
    metric_tree: Tree<MetricId>,
    memory: Memory,
    system: OnceLock<SystemTable>,
}

pub fn in_metric(metric: &Metric) -> impl Fn(Error) -> Error {
    |error| error.at(format_args!("metric {}", metric.name))
}

impl Program {
    pub fn new(base: &Profile, masks: &Masks) -> Result<Self> {
        let (mut definitions, mut names) = (base.definitions.clone(), Names::default());
        let mut inits = Vec::new();
        let all = base.definitions.metric_ids().zip(&base.definitions.metrics);
        for (id, metric) in all.filter(|(_, metric)| !metric.formulas.init.is_empty()) {
            let init = cubepl::parse(&metric.formulas.init, &mut names, &base.limits)
                .map_err(in_metric(metric))?;
            for (name, kind, text) in &init.definitions {
                let hidden = Metric::new(name, DataType::Double, "").with_formula(*kind, text);
                Arc::make_mut(&mut definitions).metrics.push(hidden);
            }
            inits.push((id, init));
        }
        let compile = |metric: &Metric, names: &mut Names| {
            let mut parse = |text: &str| cubepl::parse(text, names, &base.limits);
            let value = parse(&metric.formulas.value)?;
            let mut optional =
                |text: &str| (!text.trim().is_empty()).then(|| parse(text)).transpose();
            let texts = &metric.formulas;
            Ok(Compiled {
                value,
                plus: optional(&texts.plus)?,
                minus: optional(&texts.minus)?,
                aggregate: optional(&texts.aggregate)?,
            })
        };
        let mut formulas = Vec::new();
        for metric in &definitions.metrics {
            let is_derived = metric.kind.is_derived();
            formulas
                .push(is_derived.then(|| compile(metric, &mut names).map_err(in_metric(metric))));
        }
        let mut memory = Memory::default();
        for (name, mask) in masks {
            let len = mask.iter().rposition(|&set| set).map_or(0, |last| last + 1);
            let array = vec_of(mask[..len].iter().map(|&set| Datum::truth(set)));
            memory.globals.insert(names.number(name), array);
        }
        let by_name = definitions.metrics_by_name();
        let find = |name: &String| by_name.get(name.as_str()).copied();
        let mut program = Self {
            metrics: vec_of(names.texts.iter().map(find)),
            metric_tree: definitions.metric_tree(),
            additive: vec![true; definitions.metrics.len()],
            void: Vec::new(),
            definitions: definitions.clone(),
            formulas,
            memory,
            system: OnceLock::new(),
        };
        for (id, init) in inits {
            program
                .initialise(base, id, &init)
                .map_err(in_metric(&definitions[id]))?;
        }
        program.void = program.definitions.void_metrics();
        program.check_references(base);
        Ok(program)
    }

    /// The metric that a name stands for, unless there is none or it is switched off.
    pub fn resolve(&self, name: usize) -> Option<MetricId> {
        self.metrics[name].filter(|metric| !self.void[metric.index()])
    }

    pub fn system(&self) -> &SystemTable {
        self.system
            .get_or_init(|| SystemTable::new(&self.definitions))
    }

    /// An interpreter that is ready to run a formula at `position`.
    pub fn interpreter<'a>(
        &'a self,
        base: &'a Profile,
        position: Position,
        environment: &'a dyn Environment,
    ) -> Interpreter<'a> {
        let sources = BuiltinSources {
            file: base.name(),
            definitions: &self.definitions,
            calls: &base.tree,
            metrics: &self.metric_tree,
            system: &self.system,
            position,
        };
        Interpreter::new(sources, environment, &self.memory, &base.limits)
    }

    pub fn property(&self, name: usize, property: &str) -> String {
        let Some(metric) = self.metrics[name].map(|id| &self.definitions[id]) else {
            return String::new();
        };
        match property {
            "value" => metric.value.clone(),
            "unique name" => metric.name.clone(),
            "display name" => metric.display_name.clone(),
            "uom" => metric.unit.clone(),
            "dtype" => metric.data_type.to_string(),
            "url" => metric.url.clone(),
            "description" => metric.description.clone(),
            _ => String::new(),
        }
    }

    fn initialise(&mut self, base: &Profile, metric: MetricId, init: &Formula) -> Result<()> {
        let definitions = &self.definitions;
        let items =
            definitions.cnodes.len() + definitions.regions.len() + definitions.locations.len();
        let position = Position::new(metric, CnodeId(0), Scope::Inclusive);
        let environment = Initialising {
            program: self,
            base,
        };
        let mut run = self.interpreter(base, position, &environment);
        run.steps_left = run.steps_left.saturating_add(STEPS_PER_ITEM * items as u64);
        run.evaluate(&init.body).map_err(|stop| match stop {
            Stop::Failed(error) => error,
            Stop::NeedsLocation => formula_error("initialisation has no current location"),
        })?;

        let (assigned, globals, locals) = (run.assigned, run.globals, run.locals);
        let (settings, bytes) = (run.settings, run.bytes);
        let memory = &mut self.memory;
        memory.bytes = bytes;
        for name in globals {
            memory.globals.entry(name).or_default();
        }
        for (name, array) in assigned {
            let arrays = match memory.globals.contains_key(&name) && !locals.contains(&name) {
                true => &mut memory.globals,
                false => memory.private.entry(metric).or_default(),
            };
            arrays.insert(name, array);
        }
        for (name, value) in settings {
            if let Some(id) = self.metrics[name] {
                Arc::make_mut(&mut self.definitions).metrics[id.index()].value = value.to_string();
            }
        }
        Ok(())
    }
}

/// Initialisation runs before derived metrics have values, so it sees the stored ones only.
struct Initialising<'a> {
    program: &'a Program,
    base: &'a Profile,
}

impl Environment for Initialising<'_> {
    fn metric(&self, reference: &Reference, ids: &[f64]) -> Result<Datum, Stop> {
        let Some(metric) = self.program.metrics[reference.name] else {
            return Ok(Datum::ZERO);
        };
        let name = &self.program.definitions[metric].name;
        if self.program.definitions[metric].kind.is_derived() {
            let cause = format!("initialisation cannot use the derived metric {name}");
            return Err(formula_error(cause).into());
        }
        let mut query = crate::Query::new(metric);
        if let Some(&cnode) = ids.first() {
            let scope = reference.call_scope.unwrap_or(Scope::Inclusive);
            query = query.at(CnodeId(cnode as u32), scope);
        }
        if let Some(&id) = ids.get(1)
            && let Some(&element) = self.program.system().elements.get(id as usize)
        {
            query = query.on(element, reference.system_scope.unwrap_or(Scope::Inclusive));
        }
        Ok(Datum::Number(self.base.value(&query)?.to_f64()))
    }

    fn property(&self, metric: usize, property: &str) -> String {
        self.program.property(metric, property)
    }
}
