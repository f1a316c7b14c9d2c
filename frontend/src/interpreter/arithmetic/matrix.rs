//! The matrix operations, with the matrices spread over the lanes as the instruction set lays them out.
//!
//! The hardware's order of additions is not documented. Here the products are added one by one, and each sum is
//! rounded to `f32` or `f64`.

use super::format::Format;
use super::small_float::SmallFloat;
use super::{Mode, conversion};
use crate::interpreter::wave::Frame;
use crate::interpreter::word::{self, Word, sign_extend};
use crate::interpreter::{Bytes, ErrorKind};
use crate::ir::{Aggregates, MatrixElement, MatrixFamily, MatrixOperation, Type, Value};

/// An element of a matrix: its lane, and its index among those that the lane holds.
type Cell = (usize, usize);

struct Product<'a> {
    shape: &'a MatrixOperation,
    frame: &'a Frame<'a>,
    operands: &'a [Value],
    /// The numbers of A, B and C in each lane. `None` is undefined.
    matrices: [Vec<Vec<Option<f64>>>; 3],
}

/// Appends the words of each lane's result.
pub fn matrix(
    aggregates: &Aggregates,
    frame: &Frame,
    instruction: Value,
    wave_size: usize,
    mode: Mode,
    results: &mut Vec<Word>,
) -> Result<(), ErrorKind> {
    if frame.group.count() != wave_size {
        return Err(ErrorKind::Unsupported("a matrix operation in part of a wave"));
    }
    let function = frame.program.function;
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let shape = node.matrix();
    let mut product = Product { shape, frame, operands, matrices: Default::default() };
    let items = |operand: Value, lane, width| {
        let (ty, mut image, mut words) = (frame.ty(operand), Bytes::default(), Vec::new());
        word::pack(aggregates, ty, frame.get(operand, lane), &mut image);
        word::unpack(aggregates, Type::int(width).vector(ty.bits() / width), &image, 0, &mut words);
        words
    };
    let indices = shape.operand_indices();
    let [a, b] = product.factor_elements();
    for (which, element) in [a, b, shape.accumulator].into_iter().enumerate() {
        let signed = which == 2 || indices[0] == 0 || product.constant(indices[which] - 1) != 0;
        let numbers = |lane| {
            items(operands[indices[which]], lane, element.bits())
                .into_iter()
                .map(|word| decode(element, word, signed, mode))
                .collect()
        };
        product.matrices[which] = (0..wave_size).map(numbers).collect();
    }
    let (width, mut image) = (shape.accumulator.bits(), Bytes::default());
    for lane in 0..wave_size {
        let mut words = items(operands[indices[2]], lane, width);
        for (index, word) in words.iter_mut().enumerate() {
            if width > 16 || !shape.is_replicated() || index % 2 == product.constant(3) {
                *word = product.element((lane, index), wave_size).unwrap_or(Word::UNDEFINED).cut(width);
            } else if !shape.name.ends_with(".tied") {
                *word = Word::UNDEFINED.cut(width);
            }
        }
        word::pack(aggregates, Type::int(width).vector(words.len() as u32), &words, &mut image);
        word::unpack(aggregates, node.ty, &image, 0, results);
    }
    Ok(())
}

fn decode(element: MatrixElement, word: Word, signed: bool, mode: Mode) -> Option<f64> {
    match element {
        MatrixElement::I4 | MatrixElement::I8 | MatrixElement::I32 => {
            word.known().map(|bits| if signed { sign_extend(bits, element.bits()) as f64 } else { bits as f64 })
        }
        _ if let Some(small) = SmallFloat::of(element, mode.ocp_fp8) => word.known().map(|bits| small.decode(bits)),
        MatrixElement::Xf32 => Format::F32.read(word.rearrange(|bits| bits & !0x1fff), false),
        _ => format(element).read(word, false),
    }
}

fn format(element: MatrixElement) -> Format {
    match element {
        MatrixElement::F16 => Format::F16,
        MatrixElement::Bf16 => Format::BF16,
        MatrixElement::F32 => Format::F32,
        _ => Format::F64,
    }
}

impl Product<'_> {
    fn constant(&self, operand: usize) -> usize {
        self.frame.scalar(self.operands[operand], 0).bits as usize
    }

    fn factor_elements(&self) -> [MatrixElement; 2] {
        match self.shape.family {
            MatrixFamily::ScaledMfma => [3, 4].map(|operand| MatrixElement::FORMATS[self.constant(operand)]),
            _ => [self.shape.a, self.shape.b],
        }
    }

    /// Each 32 terms of a row of A have a scale, as have those of a column of B.
    fn scale(&self, cell: Cell, k: usize) -> Option<f64> {
        let is_zero = |operand: usize| self.frame.program.function.constant_bits(self.operands[operand]) == Some(0);
        if self.shape.family != MatrixFamily::ScaledMfma || is_zero(6) && is_zero(8) {
            return Some(1.0);
        }
        let (_, row, column) = self.coordinates(cell);
        let scale = |operand: usize, line: usize| {
            let scales = self.frame.scalar(self.operands[operand], line + self.shape.m as usize * (k / 32));
            scales.rearrange(|bits| bits >> (self.constant(operand - 1) % 4 * 8)).cut(8).known().map(conversion::scale)
        };
        Some(scale(6, row)? * scale(8, column)?)
    }

    /// One element of the result.
    fn element(&self, cell: Cell, wave_size: usize) -> Option<Word> {
        let shape = self.shape;
        // With `f64`, `blgp` says which of A, B and C to negate.
        let negated = if shape.a == MatrixElement::F64 { self.constant(5) } else { 0 };
        let number = |which: usize, (lane, index): Cell| {
            self.matrices[which][lane][index].map(|number| if negated >> which & 1 != 0 { -number } else { number })
        };
        let sums = if shape.accumulator.bits() == 16 { Format::F32 } else { format(shape.accumulator) };
        let terms = if shape.sparsity_index().is_some() { shape.k / 2 } else { shape.k };
        let mut sum = number(2, cell)?;
        for term in 0..terms as usize {
            let (a, b) = match shape.family {
                MatrixFamily::Mfma => self.dense_factors(cell, term),
                MatrixFamily::ScaledMfma => {
                    let ([a, b], (_, row, column)) = (self.factor_elements(), self.coordinates(cell));
                    (self.whole_factor(a, row, term), self.whole_factor(b, column, term))
                }
                MatrixFamily::Swmmac => self.split_sparse_factors(cell, term, wave_size)?,
                MatrixFamily::Smfmac => self.sparse_factors(cell, term)?,
                MatrixFamily::Wmma if shape.is_replicated() => self.replicated_factors(cell, term, wave_size),
                MatrixFamily::Wmma => self.split_factors(cell, term, wave_size),
            };
            sum = sums.decode(sums.encode(sums.fused(number(0, a)? * self.scale(cell, term)?, number(1, b)?, sum)));
        }
        Some(match (shape.accumulator, shape.family) {
            (MatrixElement::I32, MatrixFamily::Wmma | MatrixFamily::Swmmac)
                if self.constant(self.operands.len() - 1) != 0 =>
            {
                Word::new(sum as i32 as u64)
            }
            (MatrixElement::I32, _) => Word::new(sum as i64 as u64),
            (accumulator, _) => format(accumulator).write(sum, false),
        })
    }

    /// The block, row and column of an element of an MFMA's result. A lane holds runs of four rows, or of one in `f64`.
    fn coordinates(&self, (lane, index): Cell) -> (usize, usize, usize) {
        let (m, n) = (self.shape.m as usize, self.shape.n as usize);
        let run = match (self.shape.accumulator, m) {
            (MatrixElement::F64, 4) => return (lane / 4 % 4, lane / 16, lane % 4),
            (MatrixElement::F64, _) => 1,
            _ => 4,
        };
        let row_of_all_blocks = (index / run * (64 / n) + lane / n) * run + index % run;
        (row_of_all_blocks / m, row_of_all_blocks % m, lane % n)
    }

    fn dense_factors(&self, cell: Cell, k: usize) -> (Cell, Cell) {
        let (m, blocks) = (self.shape.m as usize, self.shape.blocks as usize);
        let (block, row, column) = self.coordinates(cell);
        let each_lane = self.shape.k as usize * m * blocks / 64;
        let lane = |block, line| line + m * (block + blocks * (k / each_lane));
        let is_plain = self.shape.a == MatrixElement::F64;
        let [cbsz, abid, blgp] = if is_plain { [0; 3] } else { [3, 4, 5].map(|at| self.constant(at)) };
        let broadcast = (1 << cbsz.min(blocks.ilog2() as usize)) - 1;
        let b_lane = match (blgp & 7, lane(block, column)) {
            (0, own) => own,
            (1, own) => own % 32,
            (2, own) => own % 32 + 32,
            (3, own) => (own + 16) % 64,
            (group, own) => own % 16 + 16 * (group - 4),
        };
        ((lane(block & !broadcast | abid & broadcast, row), k % each_lane), (b_lane, k % each_lane))
    }

    /// A keeps two of each four elements of a row, and has two bits for the place of each.
    fn sparse_factors(&self, cell: Cell, term: usize) -> Option<(Cell, Cell)> {
        let (m, (_, row, column)) = (self.shape.m as usize, self.coordinates(cell));
        let each_lane = self.shape.k as usize * m / 128;
        let (first_lane, index) = (m * (term / each_lane), term % each_lane);
        let set = if self.constant(4) == 0 { self.constant(5) % (16 / each_lane) } else { 0 };
        let places = self.frame.scalar(self.operands[3], first_lane + row).known()? as usize;
        let place = places >> (2 * (set * each_lane + index)) & 3;
        Some(((first_lane + row, index), self.whole_factor(self.shape.b, column, term / 2 * 4 + place)))
    }

    /// A term of a factor of one block. A lane holds a run of terms, or with eight dwords a run from each half.
    fn whole_factor(&self, element: MatrixElement, line: usize, k: usize) -> Cell {
        let (m, depth) = (self.shape.m as usize, self.shape.k as usize);
        let runs = if depth * m / 64 * element.bits() as usize == 256 { 2 } else { 1 };
        let (span, run) = (depth / runs, depth * m / 64 / runs);
        (line + m * (k % span / run), k / span * run + k % run)
    }

    /// Where a wave of 64 has A in its first half alone, B is still spread over all of it, like the result.
    fn split_sparse_factors(&self, cell: Cell, term: usize, wave_size: usize) -> Option<(Cell, Cell)> {
        let ((lane, index), (column, _)) = self.split_factors(cell, term, wave_size);
        let places = self.operands[self.shape.sparsity_index()?];
        (2 * index < self.frame.ty(places).bits() as usize).then_some(())?;
        let place = self.frame.scalar(places, lane).rearrange(|bits| bits >> (2 * index)).cut(2).known()? as usize;
        let ([a_bits, b_bits, _], index_in_b) = (self.shape.operand_bits(wave_size as u32), index / 2 * 4 + place);
        Some((
            (lane, index),
            if a_bits == b_bits { (column + 32 * (index_in_b / 8), index_in_b % 8) } else { (column, index_in_b) },
        ))
    }

    /// The rows of lanes share out the terms, alike for A and B, and the result's rows in the order 0, 2, 1, 3.
    fn split_factors(&self, (lane, index): Cell, k: usize, wave_size: usize) -> (Cell, Cell) {
        let each_lane = (self.shape.operand_bits(wave_size as u32)[0] / self.shape.a.bits()) as usize;
        let (first_lane, row) = (16 * (k / each_lane), 8 * (lane / 16 % 2) + 4 * (lane / 32) + index);
        ((first_lane + row, k % each_lane), (first_lane + lane % 16, k % each_lane))
    }

    /// Each 16 lanes have their own copy of A and B, and every second or fourth row of the result.
    fn replicated_factors(&self, (lane, index): Cell, k: usize, wave_size: usize) -> (Cell, Cell) {
        let register = if self.shape.accumulator.bits() == 16 { index / 2 } else { index };
        (((lane & !15) + register * (wave_size / 16) + lane / 16, k), (lane, k))
    }
}
