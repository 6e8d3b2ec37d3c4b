//! The categories of LCPI, and the one scale on which all are rated.

use serde::Serialize;

/// What the cycles of an instruction may be spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Category {
    /// The measured cycles per instruction. The other categories are upper bounds.
    Overall,
    /// Loading and storing data.
    DataAccesses,
    /// Fetching instructions.
    InstructionAccesses,
    /// Translating the addresses of data.
    DataTlb,
    /// Translating the addresses of instructions.
    InstructionTlb,
    /// Branches, and recovering from those that were mispredicted.
    Branches,
    /// Floating-point arithmetic.
    FloatingPoint,
}

impl Category {
    /// Every category.
    pub const ALL: &[Self] = &[
        Self::Overall,
        Self::DataAccesses,
        Self::InstructionAccesses,
        Self::DataTlb,
        Self::InstructionTlb,
        Self::Branches,
        Self::FloatingPoint,
    ];

    /// The key in JSON, such as `data_accesses`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The name in a table, such as "Data accesses".
    pub fn title(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Overall => ("overall", "Overall"),
            Self::DataAccesses => ("data_accesses", "Data accesses"),
            Self::InstructionAccesses => ("instruction_accesses", "Instruction accesses"),
            Self::DataTlb => ("data_tlb", "Data TLB"),
            Self::InstructionTlb => ("instruction_tlb", "Instruction TLB"),
            Self::Branches => ("branches", "Branches"),
            Self::FloatingPoint => ("floating_point", "Floating point"),
        }
    }
}

/// How good a number of cycles per instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rating {
    /// Up to 0.5.
    Good,
    /// Up to 1.
    Okay,
    /// Up to 1.5.
    Fair,
    /// Up to 2.
    Poor,
    /// Above 2.
    Bad,
}

impl Rating {
    /// Every rating, the best first.
    pub const ALL: &[Self] = &[Self::Good, Self::Okay, Self::Fair, Self::Poor, Self::Bad];
    /// The cycles per instruction that each rating spans.
    pub const WIDTH: f64 = 0.5;

    /// The rating of a value.
    pub fn of(cycles_per_instruction: f64) -> Self {
        let steps = (cycles_per_instruction / Self::WIDTH).ceil() as usize;
        Self::ALL[steps.clamp(1, Self::ALL.len()) - 1]
    }

    /// The word for it, also in JSON.
    pub fn name(self) -> &'static str {
        ["good", "okay", "fair", "poor", "bad"][self as usize]
    }
}
