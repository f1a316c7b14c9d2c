//! How many values are live in each block, from the liveness that the allocator uses too.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};

use crate::{Analyses, Block, File, Function, Value};

/// Numbers of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Counts {
    pub scalars: i32,
    pub vectors: i32,
    /// The vectors that the block needs in the lower bank, where that matters.
    pub lower: i32,
}

impl Counts {
    #[inline]
    pub fn one(file: File) -> Self {
        Self { scalars: (file == File::Scalar).into(), vectors: (file == File::Vector).into(), lower: 0 }
    }

    #[inline]
    fn combine(self, other: Self, with: impl Fn(i32, i32) -> i32) -> Self {
        let (scalars, vectors) = (with(self.scalars, other.scalars), with(self.vectors, other.vectors));
        Self { scalars, vectors, lower: with(self.lower, other.lower) }
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.combine(other, i32::max)
    }

    #[inline]
    pub fn any_positive(self) -> bool {
        (self.scalars > 0) | (self.vectors > 0) | (self.lower > 0)
    }

    /// Whether `growth` would take any of these past its limit, or further past it.
    #[inline]
    pub fn overflows(self, growth: Self, limits: Self) -> bool {
        (self + growth - limits).combine(growth, i32::min).any_positive()
    }

    /// How far these are past `limits`, a vector counting as two scalars.
    pub fn excess(self, limits: Self) -> i32 {
        let over = (self - limits).max(Self::default());
        over.scalars + 2 * over.vectors.max(over.lower)
    }
}

impl Add for Counts {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.combine(other, i32::add)
    }
}

impl Sub for Counts {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, i32::sub)
    }
}

impl AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Counts {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockPressure {
    pub at_end: Counts,
    pub peak: Counts,
    pub is_in_loop: bool,
    /// It is in a loop, and has matrix instructions and more live values than the first capacity holds.
    pub is_matrix_loop: bool,
}

pub(super) struct Pressure {
    pub blocks: Table<Block, BlockPressure>,
    /// For each value of each instruction, in the function's list of them: whether it is live at the end of the block.
    pub outlives: Buffer<bool>,
}

/// A walk backward through the layout.
struct Walk<'a> {
    function: &'a Function,
    /// For each live value, one more than the number of the block within which it dies, or else `BETWEEN_BLOCKS`.
    ends: Table<Value, u32>,
    live: [i32; 2],
}

const DEAD: u32 = 0;
const BETWEEN_BLOCKS: u32 = u32::MAX;

impl Pressure {
    pub fn compute(function: &Function, analyses: &Analyses) -> Self {
        let mut blocks = Table::<Block, BlockPressure>::sized(function.blocks().len());
        let mut outlives = Buffer::filled(false, function.values.len());
        let mut walk = Walk { function, ends: Table::sized(function.value_count()), live: [0; 2] };
        let files = [File::Scalar, File::Vector];
        // The undefined values are live throughout, and count for nothing.
        files.into_iter().for_each(|file| walk.ends[Value::undefined(file)] = BETWEEN_BLOCKS);
        for block in function.blocks().rev() {
            for file in files {
                let suspended = analyses.liveness(file).suspended[block.index()].iter().copied();
                suspended
                    .chain(function.cfg_of(file).passed_values(block))
                    .for_each(|it| walk.open(it, BETWEEN_BLOCKS));
            }
            let (at_end, here) = (walk.counts(), block.as_u32() + 1);
            let mut peak = at_end;
            for instruction in function.instructions(block).iter().rev() {
                let (defined, used) = (function.defined_values(instruction), function.used_values(instruction));
                let (of_defined, of_used) = outlives[instruction.value_indices()].split_at_mut(defined.len());
                for (&value, outlives) in defined.iter().zip(of_defined) {
                    *outlives = ![DEAD, here].contains(&walk.close(value));
                }
                for (&value, outlives) in used.iter().zip(of_used) {
                    walk.open(value, here);
                    *outlives = walk.ends[value] != here;
                }
                peak = peak.max(walk.counts());
            }
            let is_in_loop = analyses.cycles(File::Vector).depth(block) > 0;
            blocks[block] = BlockPressure { at_end, peak, is_in_loop, is_matrix_loop: false };
            for file in files {
                let resumed = &analyses.liveness(file).resumed[block.index()];
                function.cfg_of(file).parameters(block).iter().chain(resumed).for_each(|&it| _ = walk.close(it));
            }
        }
        Self { blocks, outlives }
    }

    pub fn peak(&self) -> Counts {
        self.blocks.values().fold(Counts::default(), |peak, block| peak.max(block.peak))
    }
}

impl Walk<'_> {
    fn counts(&self) -> Counts {
        Counts { scalars: self.live[File::Scalar as usize], vectors: self.live[File::Vector as usize], lower: 0 }
    }

    #[inline]
    fn open(&mut self, value: Value, end: u32) {
        if self.ends[value] == DEAD {
            self.ends[value] = end;
            self.live[self.function.class(value).file() as usize] += 1;
        }
    }

    /// Gives its end.
    #[inline]
    fn close(&mut self, value: Value) -> u32 {
        let end = std::mem::replace(&mut self.ends[value], DEAD);
        self.live[self.function.class(value).file() as usize] -= i32::from(end != DEAD);
        end
    }
}
