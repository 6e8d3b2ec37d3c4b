#![doc = include_str!("../README.md")]

mod algebra;
mod annotations;
mod classify;
mod counter;
mod cubepl;
mod derived;
mod error;
mod file_part;
mod format;
mod limits;
mod model;
mod profile;
mod read;
mod remap;
mod score;
mod sensor;
mod value;
mod write;

pub use algebra::{Alignment, CompareOptions, Comparison, diff, mean, merge};
pub use annotations::{Annotations, TransferDirection, TransferSum};
pub use classify::{Device, DeviceActivity, DeviceIdentity, FileCall};
pub use classify::{MpiKind, OpenMpKind, PthreadKind, RegionClass, Runtime, UsefulKind};
pub use classify::{MpiName, is_construct, openmp_directive};
pub use counter::{CounterSetPart, HardwareEvent};
pub use error::{Error, ErrorKind, Result};
pub use file_part::{FileAmount, FileGroup, FilePart};
pub use format::Format;
pub use limits::Limits;
pub use model::{
    Attributes, Cnode, CnodeId, Definitions, Dimension, Formulas, Group, GroupId, GroupKind,
    Location, LocationId, LocationKind, Metric, MetricId, MetricKind, Parameter, Region, RegionId,
    Scope, SystemElement, SystemNode, SystemNodeId, Topology,
};
pub use pop_feedback::{Cancelled, Figure, Message, Progress, Remedy, Wording};
pub use pop_feedback::{Severity, Warning, WarningKind, define_error, message};
pub use profile::{Matrix, Profile, ProfileBuilder, Query, RegionTotal, Sample};
pub use remap::RemapOptions;
pub use score::{Filter, Score, ScoreOptions, ScoreOrder, ScoreRow};
pub use sensor::{Sensor, SensorKind, SensorSum};
pub use value::{DataType, Row, Value};
pub use write::WriteOptions;
