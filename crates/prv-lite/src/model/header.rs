use std::fmt;

use super::one_line;
use crate::ThreadId;

/// The unit of every time in a trace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeUnit {
    /// What Extrae writes.
    #[default]
    Nanoseconds,
    /// What a header without a unit means.
    Microseconds,
    /// Milliseconds.
    Milliseconds,
}

impl TimeUnit {
    /// How many of this unit make a second.
    pub fn per_second(self) -> u64 {
        match self {
            Self::Nanoseconds => 1_000_000_000,
            Self::Microseconds => 1_000_000,
            Self::Milliseconds => 1_000,
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Nanoseconds => "ns",
            Self::Microseconds => "us",
            Self::Milliseconds => "ms",
        }
    }
}

/// A process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Task {
    /// How many threads it has.
    pub threads: u32,
    /// Its node, counted from 1; 0 if unknown.
    pub node: u32,
}

/// A group of tasks that collectives name by its id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Communicator {
    /// The program, counted from 1.
    pub application: u32,
    /// The number that events use.
    pub id: u64,
    /// The members in rank order, counted from 1. Negative ones are left out.
    pub tasks: Vec<u32>,
}

/// How Paraver's cutter took this trace out of a longer one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// What was subtracted from every time; 0 if the original times were kept.
    pub offset: u64,
    /// The start of the part, in the original's time.
    pub begin: u64,
    /// Its end.
    pub end: u64,
}

/// The lines before the first record.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// When the trace was made, as free text.
    pub date: String,
    /// The time at which the trace ends.
    pub end: u64,
    /// The unit of all times.
    pub unit: TimeUnit,
    /// The number of processors of each node, if listed.
    pub node_cpus: Vec<u32>,
    /// The tasks of each program.
    pub applications: Vec<Vec<Task>>,
    /// The communicators.
    pub communicators: Vec<Communicator>,
    /// The inter-communicators: program, id, then each side's communicator and leading task.
    pub inter_communicators: Vec<[u64; 6]>,
    /// The comment lines, without their `#`.
    pub comments: Vec<String>,
}

fn numbers<T: std::str::FromStr>(text: &str, separator: char) -> Option<Vec<T>> {
    let fields = text.split(separator);
    fields.map(|field| field.trim().parse().ok()).collect()
}

impl Header {
    /// Every thread, by program, task and number. Its place here is the thread's index.
    pub fn threads(&self) -> impl Iterator<Item = ThreadId> {
        let applications = self.applications.iter().zip(1..);
        applications.flat_map(|(tasks, application)| {
            tasks.iter().zip(1..).flat_map(move |(details, task)| {
                (1..=details.threads).map(move |thread| ThreadId {
                    application,
                    task,
                    thread,
                })
            })
        })
    }

    /// The latest cut that made this trace, if any.
    pub fn cut(&self) -> Option<Cut> {
        let mut comments = self.comments.iter().rev();
        let comment = comments.find(|line| line.split(':').nth(1) == Some("CUTTER"))?;
        // Counted from the end, since the original's name may contain colons.
        let mut fields = comment.rsplit(':').map(|field| field.trim().parse().ok());
        let (end, begin, offset) = (fields.next()??, fields.next()??, fields.next()??);
        Some(Cut { offset, begin, end })
    }

    /// Reads what follows `#Paraver` on the first line.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (date, rest) = line.trim_start().strip_prefix('(')?.split_once(')')?;
        let mut fields = rest.trim_start().strip_prefix(':')?.splitn(4, ':');
        let length = fields.next()?;
        let (end, unit) = match length.split_once('_') {
            None => (length, TimeUnit::Microseconds),
            Some((end, "us")) => (end, TimeUnit::Microseconds),
            Some((end, "ns")) => (end, TimeUnit::Nanoseconds),
            Some((end, "ms")) => (end, TimeUnit::Milliseconds),
            Some(_) => return None,
        };
        let node_cpus = match fields.next()?.split_once('(') {
            Some((_, ")")) | None => Vec::new(),
            Some((_, list)) => numbers(list.strip_suffix(')')?, ',')?,
        };
        let count: usize = fields.next()?.trim().parse().ok()?;
        // Between the lists stand task counts and communicator counts, in more than one style.
        let mut lists = fields.next()?.split('(');
        let (mut before, mut applications) = (lists.next()?, Vec::new());
        for list in lists {
            let claimed: usize = before.rsplit([':', ',']).next()?.trim().parse().ok()?;
            let (tasks, after) = list.split_once(')')?;
            let tasks = tasks.split(',').map(|task| match numbers(task, ':')?[..] {
                [threads @ 1..=u32::MAX, node] => Some(Task { threads, node }),
                _ => None,
            });
            let tasks: Vec<_> = tasks.collect::<Option<_>>()?;
            applications.push((tasks.len() == claimed).then_some(tasks)?);
            before = after;
        }
        (count > 0 && applications.len() == count).then_some(Self {
            date: date.into(),
            end: end.trim().parse().ok()?,
            unit,
            node_cpus,
            applications,
            ..Self::default()
        })
    }

    /// Reads a line that starts with `c:` or `i:`, in either case.
    pub(crate) fn parse_communicator(&mut self, line: &str) -> Option<()> {
        let (kind, rest) = line.split_once(':')?;
        let rest = rest.trim_end_matches(':');
        if kind.eq_ignore_ascii_case("i") {
            let fields: Vec<u64> = numbers(rest, ':')?;
            self.inter_communicators.push(fields.try_into().ok()?);
            return Some(());
        }
        let fields: Vec<i128> = numbers(rest, ':')?;
        let (&[application, id, size], tasks) = fields.split_first_chunk()?;
        let tasks = (tasks.len() as i128 == size).then_some(tasks)?;
        // Early tracers list `MPI_COMM_SELF` with the member -1.
        let tasks = tasks.iter().filter(|&&task| task >= 0);
        let tasks = tasks.map(|&task| task.try_into().ok());
        self.communicators.push(Communicator {
            application: application.try_into().ok()?,
            id: id.try_into().ok()?,
            tasks: tasks.collect::<Option<_>>()?,
        });
        Some(())
    }
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let date = one_line(&self.date).replace(')', " ");
        let (end, unit, nodes) = (self.end, self.unit.suffix(), self.node_cpus.len());
        write!(f, "#Paraver ({date}):{end}_{unit}:{nodes}")?;
        if nodes > 0 {
            write!(f, "({})", joined(&self.node_cpus, ","))?;
        }
        write!(f, ":{}", self.applications.len())?;
        for tasks in &self.applications {
            let pairs = tasks.iter().map(|t| format!("{}:{}", t.threads, t.node));
            write!(f, ":{}({})", tasks.len(), joined(pairs, ","))?;
        }
        let lines = self.communicators.len() + self.inter_communicators.len();
        writeln!(f, ",{lines}")?;
        for comm in &self.communicators {
            let (size, tasks) = (comm.tasks.len(), joined(&comm.tasks, ":"));
            writeln!(f, "c:{}:{}:{size}:{tasks}", comm.application, comm.id)?;
        }
        for fields in &self.inter_communicators {
            writeln!(f, "i:{}", joined(fields, ":"))?;
        }
        let mut comments = self.comments.iter();
        comments.try_for_each(|comment| writeln!(f, "#{}", one_line(comment)))
    }
}
