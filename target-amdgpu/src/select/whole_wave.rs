//! Whole-wave mode. A run is selected as usual but only recorded, and then emitted as one snippet.
//!
//! Its registers are its own, and the allocator saves what waiting lanes keep in them. So no move or spill ever has to
//! know of a value in an inactive lane.

use super::Selector;
use super::conditions::IdleBits;
use crate::emitter::{Dword, Dwords, Outline, Word, operation};
use crate::machine::recording::Converter;
use crate::machine::registers::{EXEC, M0, SCC};
use gpuc_frontend::ir::{Intrinsic, Type, Value};
use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_mir::{Class, File, Operand, Properties};
use smallvec::smallvec;

impl Selector<'_> {
    pub(super) fn select_whole_wave(&mut self, value: Value, marker: Intrinsic) -> Result<(), String> {
        match (marker, self.saved_exec) {
            (Intrinsic::WholeWaveInput, _) => self.widen_input(value),
            (Intrinsic::WholeWaveStart, _) => self.start_run(),
            (Intrinsic::SetInactive, Some(active)) => {
                let [in_active, in_inactive] = self.words(self.operands(value));
                let word = self.out.emit(VCndmaskB32, &[in_inactive, in_active, active]);
                self.define(value, &word.dwords());
            }
            (_, Some(active)) => {
                return self
                    .end_run(value, active)
                    .ok_or("this whole-wave code needs more registers than a wave can spare".into());
            }
            (_, None) => self.alias(value, self.operand(value, 0), 0),
        }
        Ok(())
    }

    /// A uniform value goes to scalar registers, where inactive lanes see it too.
    fn widen_input(&mut self, value: Value) {
        let source = self.operand(value, 0);
        match (self.function[value].ty == Type::I1, self.is_uniform(source)) {
            (true, true) => {
                self.set_scc(source);
                let mask = self.out.emit_mask([SCselectB32, SCselectB64], [Word::ONES, Word::ZERO]);
                self.define_condition(value, mask, IdleBits::Same);
            }
            (true, false) => {
                let mask = self.mask(source);
                self.define_condition(value, mask, IdleBits::Unknown);
            }
            (false, true) => {
                let dwords: Dwords =
                    self.dwords(source).into_iter().map(|it| self.out.move_register(File::Scalar, it)).collect();
                self.define(value, &dwords);
            }
            (false, false) => self.alias(value, source, 0),
        }
    }

    fn start_run(&mut self) {
        self.out.start_recording();
        let (saved, word) = self.out.new_word(Class::Mask, self.out.mask_dwords());
        let widen =
            operation(self.out.for_wave([SOrSaveexecB32, SOrSaveexecB64]), Modifiers::NONE, Properties::EFFECTS);
        self.out.push(widen, &[saved, EXEC.into(), SCC.into()], &[Operand::constant(u64::MAX)]);
        (self.saved_exec, self.values.one_hot) = (Some(word), None);
    }

    fn end_run(&mut self, value: Value, active: Word) -> Option<()> {
        let mut results = self.dwords(self.operand(value, 0));
        let saved = self.out.as_operand(active, self.out.mask_dwords());
        let restore = operation(self.out.for_wave([SMovB32, SMovB64]), Modifiers::NONE, Properties::EFFECTS);
        self.out.push(restore, &[EXEC.into()], &[saved]);
        let run = self.out.stop_recording();
        (self.saved_exec, self.values.one_hot) = (None, None);

        let values: Vec<_> = results.iter().filter_map(|dword| dword.register()).collect();
        let Converter { snippet, inputs, homes, .. } = Converter::convert(&self.out.mir, &run, &values)?;
        self.make_room(&snippet, 0)?;
        let mut contents: Vec<Dwords> = vec![smallvec![]; snippet.slots.len()];
        for (slot, values) in inputs {
            let dword = |value: &gpuc_mir::Value| {
                if value.is_undefined() { Dword::UNDEFINED } else { Dword::in_file(snippet.slots[slot].file, *value) }
            };
            contents[slot] = values.iter().map(dword).collect();
        }
        let mut outline = Outline::default();
        (outline.index, outline.properties) = (self.frame.snippets.all.len(), Properties::WRITES_INACTIVE_LANES);
        outline.writes = smallvec![M0, SCC];
        self.out.push_snippet(&snippet, &mut outline, &mut contents);
        self.frame.snippets.all.push(snippet);
        for result in &mut results {
            *result = result
                .register()
                .and_then(|it| homes.get(&it))
                .map_or(*result, |part| contents[part.slot][usize::from(part.offset)]);
        }
        self.define(value, &results);
        Some(())
    }
}
