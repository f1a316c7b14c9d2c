//! Inline assembly. Each statement is planned once for each shape of its operands.

use super::Selector;
use crate::abi::convention::{STACK_MARK, STACK_POINTER, shared_vector_file};
use crate::assembly::{Analysis, Binding, Plan, Shape};
use crate::emitter::{Dword, Dwords, Outline, Word};
use crate::machine::snippet::{Slot, Snippet};
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Assembly, AssemblyPlace, Intrinsic, Value};
use gpuc_isa_amdgpu::Opcode::{SMovB32, SMovB64};
use gpuc_mir::{Class, ClobberId, File, Properties};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::hash_map::Entry;

/// The most scalar registers that a snippet may take. The rest are temporaries, or too many for a subroutine to save.
const MOST_SCALARS: u32 = 84;

type Shapes = SmallVec<[Shape; 4]>;

#[derive(Default)]
pub(super) struct Plans(FxHashMap<(u64, Shapes), (Outline, Vec<Binding>)>);

impl Selector<'_> {
    pub(super) fn select_assembly(&mut self, value: Value, kind: Intrinsic) -> Result<(), String> {
        let (id, arguments) = (self.immediate(value, 0), &self.function.operands(value)[1..]);
        let assembly = self.module.assembly(id).expect("the verifier has seen that it exists");
        let shapes = self.shapes(assembly, arguments)?;
        let mut plans = std::mem::take(&mut self.plans);
        let (outline, bindings) = match plans.0.entry((id, shapes.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(self.plan(assembly, &shapes, kind)?),
        };
        let undefined = |slot: &Slot| smallvec![Dword::UNDEFINED; slot.width.into()];
        let mut contents: SmallVec<[Dwords; 4]> =
            self.frame.snippets.all[outline.index].slots.iter().map(undefined).collect();
        let operands = || assembly.operands().zip(arguments).zip(bindings.iter().zip(&shapes));
        for ((_, &argument), (&binding, _)) in operands().filter(|((operand, _), _)| !operand.is_result) {
            let dwords = self.dwords(argument);
            match binding {
                Binding::Slot(part) => {
                    contents[part.slot][part.offset.into()..][..dwords.len()].copy_from_slice(&dwords)
                }
                Binding::Physical(_) => self.out.write_m0(dwords[0].into()),
                Binding::Nowhere => {}
            }
        }
        self.out.push_snippet(&self.frame.snippets.all[outline.index], outline, &mut contents);

        // The statement's own dwords are the places of its outputs in the pool.
        let mut places = Dwords::new();
        for ((operand, _), (&binding, &shape)) in operands() {
            let first = match (binding, shape) {
                _ if !operand.is_result => 0,
                (Binding::Slot(part), _) => self.keep(&contents[part.slot][part.offset.into()..]),
                (Binding::Physical(register), shape) => {
                    let copy = if shape == Shape::Dwords(2) { SMovB64 } else { SMovB32 };
                    let word = self.out.emit_alu(
                        copy,
                        Default::default(),
                        Class::Scalar,
                        Properties::UNIFORM_RESULT,
                        &[Word::from(register)],
                    )[0];
                    self.keep(&word.dwords())
                }
                (Binding::Nowhere, _) => unreachable!("a result is in registers"),
            };
            places.push(Dword::constant(first));
        }
        self.define(value, &places);
        self.plans = plans;
        Ok(())
    }

    pub(super) fn select_output(&mut self, value: Value) {
        let place =
            self.values.homes[self.operand(value, 0).index()].first as usize + self.immediate(value, 1) as usize;
        self.define_at(value, self.values.pool[place].as_constant().expect("the statement has noted it") as usize);
    }

    fn shapes(&self, assembly: &Assembly, arguments: &[Value]) -> Result<Shapes, String> {
        let operands = assembly.operands().zip(arguments).enumerate();
        let shapes = operands.map(|(number, (operand, &argument))| match (operand.place, self.constant(argument)) {
            (_, Some(dwords)) if operand.is_result => Ok(Shape::Dwords(dwords as u8)),
            (AssemblyPlace::Immediate, Some(bits)) => Ok(Shape::Immediate(bits as i64)),
            (AssemblyPlace::Immediate, None) => {
                Err(format!("operand {number} of the inline assembly must be a constant"))
            }
            _ => Ok(Shape::Dwords(self.dword_count(self.function[argument].ty) as u8)),
        });
        shapes.collect()
    }

    fn plan(
        &mut self,
        assembly: &Assembly,
        shapes: &[Shape],
        kind: Intrinsic,
    ) -> Result<(Outline, Vec<Binding>), String> {
        let analysis = Analysis::new(assembly, shapes, self.target)?;
        let fitting = [true, false].into_iter().map(|keeps_names| analysis.plan(keeps_names)).find_map(|plan| {
            let firsts = self.make_room(&plan.snippet, plan.accumulators)?;
            Some((plan, firsts))
        });
        let (Plan { snippet, mut outline, bindings, .. }, firsts) =
            fitting.ok_or("this inline assembly needs more registers than a wave of this function can spare")?;
        analysis.check_placement(&snippet, &firsts)?;
        outline.properties |= match kind {
            Intrinsic::AssemblyCompute => Properties::empty(),
            Intrinsic::AssemblyEffect => Properties::EFFECTS,
            _ => Properties::EFFECTS | Properties::BARRIER,
        };
        outline.index = self.frame.snippets.all.len();
        self.frame.snippets.all.push(snippet);
        Ok((outline, bindings))
    }

    /// Notes what a snippet needs, if the function can have that. Gives one way to place its slots.
    pub(super) fn make_room(&mut self, snippet: &Snippet, accumulators: u32) -> Option<Vec<u32>> {
        let (attributes, snippets) = (&self.function.attributes, &mut self.frame.snippets);
        let has_stack = self.frame.is_subroutine || attributes.derived.has_dynamic_stack;
        let stack = if has_stack { STACK_POINTER..STACK_MARK + 1 } else { 0..0 };
        let is_misplaced = |slot: &Slot| {
            slot.pin.is_some_and(|pin| match slot.file {
                File::Scalar => pin < stack.end && stack.start < pin + slot.width,
                File::Vector => false,
            })
        };
        let (firsts, [scalars, vectors]) = snippet.trial_placement([stack.end.into(), 0]);
        let (vectors, accumulators) = (snippets.vectors.max(vectors), snippets.accumulators.max(accumulators));
        // A quarter is left for spilled scalars and the like.
        let waves = self.target.waves_for_workgroup(attributes.max_workgroup_size());
        let (total, processor) = (self.target.vector_budget(waves), self.target.processor);
        let (most_vectors, most_accumulators) = match attributes.derived.meets_other_code {
            true => shared_vector_file(self.target, waves),
            false => (processor.vgprs, processor.agprs),
        };
        let fits = scalars <= MOST_SCALARS
            && !snippet.slots.iter().any(is_misplaced)
            && accumulators < most_accumulators.max(1)
            && vectors <= most_vectors * 3 / 4
            && vectors + accumulators <= total * 3 / 4
            && snippets.all.len() + 2 < ClobberId::LIMIT;
        fits.then(|| {
            (snippets.vectors, snippets.accumulators) = (vectors, accumulators);
            firsts
        })
    }
}
