//! MFMA, SMFMAC, WMMA and SWMMAC: where each element lies in the registers, and the product.
//!
//! They work on all lanes, whatever exec holds. A result element is undefined if any of its terms is.

use gpuc_isa_amdgpu::Modifiers;

use super::scaling::scale_of;
use crate::FaultKind;
use crate::alu::Format;
use crate::alu::float::{Float, Rounding, sum_to_odd};
use crate::error::Checked;
use crate::program::{Place, Shape, Step};
use crate::wave::{Tracked, Wave, Width};

/// A lane, and a position among the elements that the lane holds.
type Slot = (usize, usize);

/// Every integer that these instructions meet is exact as an `f64`.
type Element = Option<f64>;

pub(super) fn multiply(wave: &mut Wave, step: &Step, shape: &Shape) -> Checked {
    if shape.is_wmma && wave.exec()? != wave.all_lanes() {
        return Err(FaultKind::Undefined.because("WMMA needs every lane of the wave to be active"));
    }
    let modifiers = if shape.names_formats { Modifiers::NONE } else { step.instruction.modifiers };
    let [low, high] = [step.instruction.modifiers.op_sel(), step.instruction.modifiers.op_sel_hi()].map(usize::from);
    let scale_bytes =
        step.instruction.opcode.info().has_scales().then(|| [0, 1].map(|bit| low >> bit & 1 | (high >> bit & 1) << 1));
    let product = Product { wave, shape, modifiers, uses: step.operands.uses, scale_bytes };
    let results = product.results();
    let width = shape.result.width();
    for ((lane, position), value) in results {
        let (place, shift) = locate(step.operands.defs[0], position, width);
        match place.vector() {
            Some(register) if width == 16 => wave.registers.vector_mut(register).merge(
                lane,
                value.map(|bits| (bits << shift) as u32),
                0xffff << shift,
            ),
            _ => wave.write(place, Width::holding(width), lane, value),
        }
    }
    Ok(())
}

/// The register and the bit at which an element starts. A constant stands for every element.
fn locate(tuple: Place, position: usize, width: u32) -> (Place, u32) {
    let start = position * width as usize;
    (tuple.plus(start / 32), if tuple.vector().is_some() { start as u32 % 32 } else { 0 })
}

struct Product<'a> {
    wave: &'a Wave,
    shape: &'a Shape,
    modifiers: Modifiers,
    uses: [Place; 5],
    /// Which byte of its register holds each factor's scales.
    scale_bytes: Option<[usize; 2]>,
}

impl Product<'_> {
    fn results(&self) -> Vec<(Slot, Tracked<u64>)> {
        let Shape { size, depth, .. } = *self.shape;
        let mut results = Vec::new();
        for block in 0..self.shape.blocks {
            let rows: Vec<_> = (0..size).flat_map(|row| self.row(block, row)).collect();
            let copies = if self.shape.is_replicated { self.wave.size / 16 } else { 1 };
            let columns: Vec<_> = (0..copies * size).flat_map(|column| self.column(block, column)).collect();
            for (row, column) in (0..size).flat_map(|row| (0..size).map(move |column| (row, column))) {
                let slot = self.result_slot(block, row, column);
                let addend = self.element(if self.shape.is_sparse { 3 } else { 2 }, self.shape.result, slot);
                let column = row % copies * size + column;
                let sum = self.sum(addend, &rows[row * depth..][..depth], &columns[column * depth..][..depth]);
                results.push((slot, sum.map_or(Tracked { bits: 0, undefined: u64::MAX }, Tracked::defined)));
            }
        }
        results
    }

    /// Full-width factors are accumulated one fused step at a time. Narrow ones are rounded once.
    fn sum(&self, addend: Element, row: &[Element], column: &[Element]) -> Option<u64> {
        let step = match self.shape.factors[0] {
            Format::Float(Float::Double) => f64::mul_add,
            Format::F32 => |a: f64, b: f64, sum: f64| f64::from(sum_to_odd(a * b, sum) as f32),
            _ => |a: f64, b: f64, sum: f64| a * b + sum,
        };
        let sum = row.iter().zip(column).try_fold(addend?, |sum, (&a, &b)| Some(step(a?, b?, sum)))?;
        Some(match self.shape.result {
            Format::Float(float) => float.encode(sum, Rounding::Nearest),
            _ if self.modifiers.clamp() => sum as i32 as u64,
            _ => sum as i64 as u64,
        })
    }

    /// A sparse first factor counts as if it had all its elements.
    fn factor_slot(&self, which: usize, block: usize, line: usize, k: usize) -> Slot {
        let Shape { size, depth, blocks, is_replicated, is_sparse, is_wmma, .. } = *self.shape;
        let (is_packed, width) = (is_sparse && which == 0, self.shape.factors[which].width() as usize);
        // RDNA4 orders the terms differently, but alike in both factors. A lane has at least a dword of them.
        let share = (depth * size * blocks / self.wave.size).max((32 / width) << usize::from(is_packed));
        let (group, position) = match share * width {
            _ if is_replicated => (0, k),
            // Eight dwords are two runs, one from each half of the terms (CDNA4 7.5.1.3).
            256 if !is_packed && !is_wmma => {
                (k % (depth / 2) / (share / 2), k / (depth / 2) * (share / 2) + k % (share / 2))
            }
            // Beside a first factor that fills only half of the wave.
            32 if is_sparse && !is_packed => (k / 16 + 2 * (k / 8 % 2), k % 8),
            _ => (k / share, k % share),
        };
        (line + size * (block + blocks * group), position)
    }

    /// Each 32 terms of a row or a column share a scale (CDNA4 7.2).
    fn scaled(&self, which: usize, line: usize, k: usize, value: Element) -> Element {
        let Some(bytes) = self.scale_bytes else { return value };
        let lane = line + self.shape.size * (k / 32);
        Some(value? * scale_of(self.wave.read_bits(self.uses[3 + which], lane, 8 * bytes[which], 8))?)
    }

    fn result_slot(&self, block: usize, row: usize, column: usize) -> Slot {
        let Shape { size, result, is_replicated, .. } = *self.shape;
        let groups = self.wave.size / size;
        match (size, result.width()) {
            // RDNA4 7.12.2.
            _ if self.shape.is_wmma && !is_replicated => {
                let per_lane = size / groups;
                (column + size * (row / 8 + 2 * (row % 8 / per_lane)), row % per_lane)
            }
            (_, 16) => {
                (column + size * (row % groups), 2 * (row / groups) + usize::from(self.modifiers.op_sel() >> 2 & 1))
            }
            _ if is_replicated => (column + size * (row % groups), row / groups),
            (4, 64) => (16 * row + 4 * block + column, 0),
            (_, 64) => (column + size * (row % groups), row / groups),
            (4, _) => (4 * block + column, row),
            _ => (column + size * (row / 4 % groups), row % 4 + 4 * (row / 4 / groups) + block * size / groups),
        }
    }

    fn row(&self, block: usize, row: usize) -> Vec<Element> {
        if self.shape.is_sparse {
            return self.sparse_row(row);
        }
        // With `cbsz`, each run of blocks shares the one that `abid` picks.
        let run = if self.shape.factors[0].width() == 64 { 0 } else { (1 << self.modifiers.cbsz()) - 1 };
        let block = (block & !run | usize::from(self.modifiers.abid()) & run) % self.shape.blocks;
        (0..self.shape.depth)
            .map(|k| self.scaled(0, row, k, self.factor(0, self.factor_slot(0, block, row, k))))
            .collect()
    }

    /// Two bits of the index register say where in its group of four each stored element belongs.
    fn sparse_row(&self, row: usize) -> Vec<Element> {
        let Shape { size, depth, factors, .. } = *self.shape;
        let index_bits = (depth * size / self.wave.size).max(64 / factors[0].width() as usize);
        let key = match self.modifiers.cbsz() {
            _ if self.shape.is_wmma => self.modifiers.op_sel(),
            0 => self.modifiers.abid(),
            _ => 0,
        };
        let set = usize::from(key) * index_bits % 32;
        let mut elements = vec![Some(0.0); self.shape.depth];
        for k in (0..self.shape.depth).step_by(2) {
            let (lane, position) = self.factor_slot(0, 0, row, k);
            let index =
                self.wave.read(self.uses[2], Width::Dword, lane).map(|bits| bits as usize >> (set + position) & 3);
            let value = self.factor(0, (lane, position / 2)).filter(|_| index.undefined == 0);
            let element = &mut elements[k & !3 | index.bits];
            *element = element.zip(value).map(|(earlier, value)| earlier + value);
        }
        elements
    }

    fn column(&self, block: usize, column: usize) -> impl Iterator<Item = Element> {
        (0..self.shape.depth).map(move |k| {
            let (lane, position) = self.factor_slot(1, block, column, k);
            let lane = match usize::from(self.modifiers.blgp()) {
                0 => lane,
                half @ (1 | 2) => lane % 32 + 32 * (half - 1),
                3 => (lane + 16) % 64,
                quarter => lane % 16 + 16 * (quarter - 4),
            };
            self.scaled(1, column, k, self.factor(1, (lane, position)))
        })
    }

    fn factor(&self, index: usize, slot: Slot) -> Element {
        let format = match self.shape.factors[index] {
            Format::Signed(width) if self.shape.is_wmma && self.modifiers.neg() >> index & 1 == 0 => {
                Format::Unsigned(width)
            }
            format => format,
        };
        let value = self.element(index, format, slot)?;
        // Only full `f32` factors obey the denormal mode (CDNA3 7.3).
        Some(match format {
            _ if self.shape.is_reduced => f32::from_bits((value as f32).to_bits() & !0x1fff).into(),
            Format::F32 if self.wave.mode.flushes_input(Float::Single) && (value as f32).is_subnormal() => 0.0 * value,
            Format::Float(float) if self.shape.flushes && value.abs() < float.smallest_normal() => 0.0 * value,
            _ => value,
        })
    }

    fn element(&self, index: usize, format: Format, (lane, position): Slot) -> Element {
        let (place, shift) = locate(self.uses[index], position, format.width());
        let value = self
            .wave
            .read(place, Width::holding(shift + format.width()), lane)
            .map(|bits| format.extend(bits >> shift));
        let bits = (value.undefined == 0).then_some(value.bits)?;
        let Format::Float(float) = format else { return Some(bits as i64 as f64) };
        let [neg, neg_hi] = [self.modifiers.neg(), self.modifiers.neg_hi()].map(|bits| bits >> index & 1 != 0);
        // For the addend, `neg_hi` means `abs`.
        let value = if index == 2 && neg_hi { float.decode(bits).abs() } else { float.decode(bits) };
        let is_negated = if index < 2 && shift == 16 { neg_hi } else { neg };
        Some(if is_negated { -value } else { value })
    }
}
