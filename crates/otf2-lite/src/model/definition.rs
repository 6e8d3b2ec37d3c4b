//! The records that events refer to, and markers.
//!
//! Fields have the names that the OTF2 specification gives them. Each record has a `Default`, in
//! which every id is undefined, so only the fields that matter need to be spelt out.

use super::constants::*;
use super::ids::*;
use super::legacy;
use super::table::{Field, Show, records};
use crate::Value;
use crate::wire::{Codec, Cursor, Decoded, Encoder, codec};

records! {
    /// Any global definition.
    enum Definition;
    /// Ticks per second, the first tick and the claimed length.
    5 ClockProperties {
        timer_resolution: u64, global_offset: u64, trace_length: u64,
        realtime_timestamp: u64 = u64::MAX
    }
    /// A programming model that the run used.
    6 ParadigmDef { paradigm: Paradigm, name: StringRef, paradigm_class: ParadigmClass }
    /// A property of a programming model.
    7 ParadigmProperty { paradigm: Paradigm, property: u8, value: Value }
    /// An I/O library.
    8 IoParadigm {
        id: IoParadigmRef, identification: StringRef, name: StringRef, io_paradigm_class: u8,
        io_paradigm_flags: u32, properties: Vec<(u8, Value)> as Count8
    }
    /// Text that other records refer to.
    10 StringDef { id: StringRef, text: String }
    /// A kind of value that events can carry.
    11 Attribute {
        id: AttributeRef, name: StringRef, value_type: ValueType,
        description: StringRef = StringRef::UNDEFINED
    }
    /// A part of the machine, such as a node.
    12 SystemTreeNode {
        id: SystemTreeNodeRef, name: StringRef, class_name: StringRef, parent: SystemTreeNodeRef
    }
    /// A process or an accelerator context.
    13 LocationGroup {
        id: LocationGroupRef, name: StringRef, location_group_type: LocationGroupType,
        system_tree_parent: SystemTreeNodeRef,
        creating_location_group: LocationGroupRef = LocationGroupRef::UNDEFINED
    }
    /// A stream of events. `number_of_events` is only a hint.
    14 Location {
        id: LocationRef, name: StringRef, location_type: LocationType, number_of_events: u64,
        location_group: LocationGroupRef
    }
    /// A function, loop or construct. `legacy_type` is what OTF2 1.0 had for role and paradigm.
    15 Region {
        id: RegionRef, name: StringRef, description: StringRef, legacy_type: u8,
        source_file: StringRef, begin_line_number: u32, end_line_number: u32,
        canonical_name: StringRef = name, region_role: RegionRole = legacy::region(legacy_type).0,
        paradigm: Paradigm = legacy::region(legacy_type).1,
        region_flags: u32 = legacy::region_flags(legacy_type)
    }
    /// A place of a call, in old traces.
    16 Callsite {
        id: CallsiteRef, source_file: StringRef, line_number: u32, entered_region: RegionRef,
        left_region: RegionRef
    }
    /// A node of a call tree.
    17 Callpath { id: CallpathRef, parent: CallpathRef, region: RegionRef }
    /// A list of locations, ranks, regions or metrics. `legacy_type` is what OTF2 1.1 had for type
    /// and paradigm.
    18 Group {
        id: GroupRef, name: StringRef, legacy_type: u8, members: Vec<u64> as Count32,
        group_type: GroupType = legacy::group(legacy_type).0,
        paradigm: Paradigm = legacy::group(legacy_type).1, group_flags: u32 = 0
    }
    /// A counter. Its values times `base` to the power of `exponent` are in `unit`.
    19 MetricMember {
        id: MetricMemberRef, name: StringRef, description: StringRef, metric_type: MetricType,
        metric_mode: MetricMode, value_type: ValueType, base: Base, exponent: i64, unit: StringRef
    }
    /// Counters that are read together.
    20 MetricClass {
        id: MetricRef, metric_members: Vec<MetricMemberRef> as Count8,
        metric_occurrence: MetricOccurrence, recorder_kind: RecorderKind = RecorderKind::UNKNOWN
    }
    /// A metric class that one location records about something else.
    21 MetricInstance {
        id: MetricRef, metric_class: MetricRef, recorder: LocationRef, metric_scope: MetricScope,
        scope: u64
    }
    /// A communicator or a thread team.
    22 Comm { id: CommRef, name: StringRef, group: GroupRef, parent: CommRef, flags: u32 = 0 }
    /// A parameter of regions.
    23 Parameter { id: ParameterRef, name: StringRef, parameter_type: ParameterType }
    /// A window for one-sided communication.
    24 RmaWin { id: RmaWinRef, name: StringRef, comm: CommRef, flags: u32 = 1 }
    /// A location that records a metric class.
    25 MetricClassRecorder { metric: MetricRef, recorder: LocationRef }
    /// A property of a part of the machine.
    26 SystemTreeNodeProperty {
        system_tree_node: SystemTreeNodeRef, name: StringRef, value: Value as PropertyValue
    }
    /// The hardware level of a part of the machine.
    27 SystemTreeNodeDomain {
        system_tree_node: SystemTreeNodeRef, system_tree_domain: SystemTreeDomain
    }
    /// A property of a process.
    28 LocationGroupProperty {
        location_group: LocationGroupRef, name: StringRef, value: Value as PropertyValue
    }
    /// A property of a location.
    29 LocationProperty { location: LocationRef, name: StringRef, value: Value as PropertyValue }
    /// A dimension of a Cartesian topology.
    30 CartDimension { id: CartDimensionRef, name: StringRef, size: u32, cart_periodicity: u8 }
    /// A Cartesian topology.
    31 CartTopology {
        id: CartTopologyRef, name: StringRef, communicator: CommRef,
        cart_dimensions: Vec<CartDimensionRef> as Count8
    }
    /// The place of a rank in a topology.
    32 CartCoordinate { cart_topology: CartTopologyRef, rank: u32, coordinates: Vec<u32> as Count8 }
    /// A source line.
    33 SourceCodeLocation { id: SourceCodeLocationRef, file: StringRef, line_number: u32 }
    /// A frame of a sampled stack; its parents are the rest of the stack.
    34 CallingContext {
        id: CallingContextRef, region: RegionRef, source_code_location: SourceCodeLocationRef,
        parent: CallingContextRef
    }
    /// A property of a frame.
    35 CallingContextProperty { calling_context: CallingContextRef, name: StringRef, value: Value }
    /// What triggers samples: time (mode 0) or a counter (mode 1).
    36 InterruptGenerator {
        id: InterruptGeneratorRef, name: StringRef, interrupt_generator_mode: u8, base: Base,
        exponent: i64, period: u64
    }
    /// A property of a file.
    37 IoFileProperty { io_file: IoFileRef, name: StringRef, value: Value }
    /// A file.
    38 IoRegularFile { id: IoFileRef, name: StringRef, scope: SystemTreeNodeRef }
    /// A directory.
    39 IoDirectory { id: IoFileRef, name: StringRef, scope: SystemTreeNodeRef }
    /// An open file.
    40 IoHandle {
        id: IoHandleRef, name: StringRef, file: IoFileRef, io_paradigm: IoParadigmRef,
        io_handle_flags: u32, comm: CommRef, parent: IoHandleRef
    }
    /// The state of a handle that was open from the start.
    41 IoPreCreatedHandleState { io_handle: IoHandleRef, mode: u8, status_flags: u32 }
    /// A parameter value of a call path.
    42 CallpathParameter { callpath: CallpathRef, parameter: ParameterRef, value: Value }
    /// A communicator between two groups.
    43 InterComm {
        id: CommRef, name: StringRef, group_a: GroupRef, group_b: GroupRef,
        common_communicator: CommRef, flags: u32
    }
}

records! {
    /// A record of the marker file, in which tools annotate a finished trace.
    enum MarkerRecord;
    /// A kind of marker.
    5 MarkerDef { id: MarkerRef, group: String, category: String, severity: Severity }
    /// A note on a span of time.
    6 Marker {
        timestamp: u64, duration: u64, marker: MarkerRef, scope: MarkerScope, scope_ref: u64,
        text: String
    }
}
