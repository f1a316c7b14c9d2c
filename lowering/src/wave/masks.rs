//! Turns the steps of a wave CFG into operations on exec and on lane masks in SSA form.
//!
//! Each near stop is a variable that holds the lanes waiting there. The blocks are in topological order and each
//! header lists the variables that its cycle changes, so one walk builds the SSA form. A variable that is known to
//! be empty has no value, which is what leaves an `if` with two operations:
//!
//! ```text
//! expect c;  split on %x, the rest wait nowhere        mask0 = exec;  exec &= %x
//! ...                                            =>    ...
//! resume c                                             exec = mask0
//! ```

use super::stops::Stop;
use super::{Place, Step, WaveBlock, WaveCfg, WaveEdge};
use cranelift_entity::{EntityRef, entity_impl};
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::Value;
use smallvec::SmallVec;
use std::num::NonZeroU32;
use std::ops::Range;

/// A set of lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mask(u32);
entity_impl!(Mask, "mask");

#[derive(Clone, Copy)]
pub enum MaskOperation {
    /// `result = exec | with`
    Save { result: Mask, with: Option<Mask> },
    /// `result = left | right`
    Union { result: Mask, left: Mask, right: Mask },
    /// Keeps the lanes whose condition is `stay`. `before` gets exec as it was, and `rest` the lanes switched off.
    Narrow { condition: Value, stay: bool, before: Option<Mask>, rest: Option<Mask> },
    /// `exec = mask`, where none is empty.
    Restore(Option<Mask>),
    /// `exec |= mask`
    Widen(Mask),
    /// Writes each active lane's destination register.
    SetDestination(Option<NonZeroU32>),
    /// Keeps the lanes whose destination register holds this number.
    NarrowToDestination(NonZeroU32),
}

#[derive(Default)]
pub struct Masks {
    count: u32,
    operations: Buffer<MaskOperation>,
    parameters: Buffer<Mask>,
    arguments: Buffer<Option<Mask>>,
    /// The operations and the parameters of each block.
    blocks: Buffer<(Range<usize>, Range<usize>)>,
    edges: Buffer<Range<usize>>,
    uses_destination: bool,
}

impl Masks {
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// They come first in their block.
    pub fn operations(&self, block: WaveBlock) -> &[MaskOperation] {
        &self.operations[self.blocks[block.index()].0.clone()]
    }

    pub fn parameters(&self, block: WaveBlock) -> &[Mask] {
        &self.parameters[self.blocks[block.index()].1.clone()]
    }

    /// None is the empty mask.
    pub fn arguments(&self, edge: WaveEdge) -> &[Option<Mask>] {
        &self.arguments[self.edges[edge.index()].clone()]
    }

    /// Whether a vector register must be set aside to hold each lane's destination.
    pub fn uses_destination(&self) -> bool {
        self.uses_destination
    }
}

pub fn insert_masks(wave: &WaveCfg) -> Masks {
    let masks = Masks { edges: Buffer::filled(0..0, wave.edges.len()), ..Masks::default() };
    let mut builder = MaskBuilder { wave, masks, variables: Variables::default(), launched: None };
    let mut incoming: Buffer<SmallVec<[(WaveEdge, WaveBlock); 2]>> = Buffer::filled(SmallVec::new(), wave.blocks.len());
    let mut at_exit: Buffer<Variables> = Buffer::with_capacity(wave.blocks.len());
    for (block, data) in wave.blocks.iter() {
        let (first_operation, first_parameter) = (builder.masks.operations.len(), builder.masks.parameters.len());
        if block.index() == 0 {
            builder.start_destinations();
        }
        builder.enter(block, &incoming[block.index()], &at_exit);
        builder.translate(&data.steps);
        let masks = &mut builder.masks;
        masks.blocks.push((first_operation..masks.operations.len(), first_parameter..masks.parameters.len()));
        for &edge in data.exit.edges() {
            match wave.edges[edge].target {
                target if target > block => incoming[target.index()].push((edge, block)),
                header => builder.go_round(edge, header, at_exit.get(header.index())),
            }
        }
        at_exit.push(std::mem::take(&mut builder.variables));
    }
    builder.masks
}

/// The current mask of each stop at which lanes may be waiting, sorted by stop.
#[derive(Clone, Default)]
struct Variables(SmallVec<[(Stop, Mask); 4]>);

impl Variables {
    fn get(&self, stop: Stop) -> Option<Mask> {
        self.0.iter().find(|variable| variable.0 == stop).map(|variable| variable.1)
    }

    fn set(&mut self, stop: Stop, mask: Mask) {
        match self.0.binary_search_by_key(&stop, |variable| variable.0) {
            Ok(index) => self.0[index].1 = mask,
            Err(index) => self.0.insert(index, (stop, mask)),
        }
    }

    fn take(&mut self, stop: Stop) -> Option<Mask> {
        let index = self.0.iter().position(|variable| variable.0 == stop)?;
        Some(self.0.remove(index).1)
    }
}

struct MaskBuilder<'a> {
    wave: &'a WaveCfg,
    masks: Masks,
    variables: Variables,
    /// The lanes that the wave started with, among which far lanes are looked for.
    launched: Option<Mask>,
}

impl MaskBuilder<'_> {
    fn start_destinations(&mut self) {
        let mut steps = self.wave.blocks.values().flat_map(|block| &block.steps);
        if steps.any(|step| matches!(step, Step::Resume(Place::Far(_)) | Step::Join(Place::Far(_)))) {
            self.masks.uses_destination = true;
            self.launched = Some(self.save(None));
            self.push(MaskOperation::SetDestination(None));
        }
    }

    /// Gives a parameter to each variable that differs between the edges that lead here, or that a cycle changes.
    fn enter(&mut self, block: WaveBlock, incoming: &[(WaveEdge, WaveBlock)], at_exit: &[Variables]) {
        let carried = &self.wave.blocks[block].carried;
        let mut merged =
            SmallVec::<[Stop; 8]>::from_slice(&self.wave.carried[carried.start as usize..carried.end as usize]);
        self.variables = incoming.first().map(|&(_, from)| at_exit[from.index()].clone()).unwrap_or_default();
        for other in incoming.iter().skip(1).map(|&(_, from)| &at_exit[from.index()]) {
            for &(stop, _) in other.0.iter().chain(&self.variables.0) {
                if other.get(stop) != self.variables.get(stop) && !merged.contains(&stop) {
                    merged.push(stop);
                }
            }
        }
        merged.sort_unstable();
        for &(edge, from) in incoming {
            self.masks.pass(edge, merged.iter().map(|&stop| at_exit[from.index()].get(stop)));
        }
        for stop in merged {
            let parameter = self.new_mask();
            self.masks.parameters.push(parameter);
            self.variables.set(stop, parameter);
        }
    }

    /// A header is a body, so its variables on leaving are its parameters or those that the cycle does not change.
    fn go_round(&mut self, edge: WaveEdge, header: WaveBlock, in_header: Option<&Variables>) {
        let parameters = self.masks.parameters(header);
        let variables = in_header.unwrap_or(&self.variables).0.iter();
        let stops = variables.filter(|(_, mask)| parameters.contains(mask)).map(|&(stop, _)| stop);
        let arguments: SmallVec<[Option<Mask>; 8]> = stops.map(|stop| self.variables.get(stop)).collect();
        self.masks.pass(edge, arguments);
    }

    fn translate(&mut self, mut steps: &[Step]) {
        while let [step, rest @ ..] = steps {
            steps = rest;
            match (*step, rest) {
                (Step::Expect(stop), &[Step::Split { condition, stay, others }, ..]) => {
                    let before = self.new_mask();
                    self.variables.set(stop, before);
                    self.split(condition, stay, others, Some(before));
                    steps = &rest[1..];
                }
                (Step::Split { condition, stay, others }, _) => self.split(condition, stay, others, None),
                (Step::Expect(stop) | Step::Park(Place::Near(stop)), _) => {
                    let mask = self.save(self.variables.get(stop));
                    self.variables.set(stop, mask);
                }
                (Step::Park(Place::Far(stop)), _) => self.push(MaskOperation::SetDestination(Some(number(stop)))),
                (Step::Clear, _) => self.push(MaskOperation::Restore(None)),
                (Step::Resume(Place::Near(stop)), _) => {
                    let mask = self.variables.take(stop);
                    self.push(MaskOperation::Restore(mask));
                }
                (Step::Join(Place::Near(stop)), _) => {
                    self.masks.operations.extend(self.variables.take(stop).map(MaskOperation::Widen));
                }
                (Step::Resume(Place::Far(stop)), _) => self.resume_far(stop),
                (Step::Join(Place::Far(stop)), _) => {
                    self.push(MaskOperation::SetDestination(Some(number(stop))));
                    self.resume_far(stop);
                }
                (Step::Park(Place::Nowhere) | Step::Resume(Place::Nowhere) | Step::Join(Place::Nowhere), _) => {}
            }
        }
    }

    fn split(&mut self, condition: Value, stay: bool, others: Place, before: Option<Mask>) {
        match others {
            Place::Nowhere => self.push(MaskOperation::Narrow { condition, stay, before, rest: None }),
            Place::Near(stop) => {
                let mut waiting = self.new_mask();
                self.push(MaskOperation::Narrow { condition, stay, before, rest: Some(waiting) });
                if let Some(left) = self.variables.get(stop) {
                    let result = self.new_mask();
                    self.push(MaskOperation::Union { result, left, right: waiting });
                    waiting = result;
                }
                self.variables.set(stop, waiting);
            }
            Place::Far(stop) => {
                let staying = Some(self.new_mask());
                self.push(MaskOperation::Narrow { condition, stay: !stay, before, rest: staying });
                self.push(MaskOperation::SetDestination(Some(number(stop))));
                self.push(MaskOperation::Restore(staying));
            }
        }
    }

    fn resume_far(&mut self, stop: Stop) {
        self.push(MaskOperation::Restore(self.launched));
        self.push(MaskOperation::NarrowToDestination(number(stop)));
        // Or the next iteration of a cycle would pick the same lanes up again.
        self.push(MaskOperation::SetDestination(None));
    }

    fn save(&mut self, with: Option<Mask>) -> Mask {
        let result = self.new_mask();
        self.push(MaskOperation::Save { result, with });
        result
    }

    fn new_mask(&mut self) -> Mask {
        self.masks.count += 1;
        Mask(self.masks.count - 1)
    }

    fn push(&mut self, operation: MaskOperation) {
        self.masks.operations.push(operation);
    }
}

impl Masks {
    fn pass(&mut self, edge: WaveEdge, arguments: impl IntoIterator<Item = Option<Mask>>) {
        let first = self.arguments.len();
        self.arguments.extend(arguments);
        self.edges[edge.index()] = first..self.arguments.len();
    }
}

fn number(stop: Stop) -> NonZeroU32 {
    NonZeroU32::new(stop.as_u32()).expect("no lanes wait for the entry")
}
