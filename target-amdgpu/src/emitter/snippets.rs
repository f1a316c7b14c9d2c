//! Emits a snippet as one instruction, whose operands are its slots.

use super::copies::Copies;
use super::{Dword, Dwords, Emitter};
use crate::machine::pseudo;
use crate::machine::recording::Recorded;
use crate::machine::snippet::{Slot, Snippet};
use gpuc_isa_amdgpu::Opcode::{SMovB32, VMovB32};
use gpuc_mir::{Class, ClobberId, Constraint, File, Operand, Operation, Physical, Properties, RegisterSet};
use smallvec::SmallVec;

/// What the instruction of a snippet has besides its slots.
#[derive(Clone, Default)]
pub(crate) struct Outline {
    pub index: usize,
    pub properties: Properties,
    pub reads: SmallVec<[Physical; 2]>,
    /// SCC comes last.
    pub writes: SmallVec<[Physical; 2]>,
    clobbers: Option<ClobberId>,
}

/// Instructions that are held back to become a snippet.
pub(super) struct Recording {
    run: Vec<Recorded>,
    /// A copy from before holds its value in the active lanes only.
    earlier_copies: Copies,
}

impl Recording {
    #[cold]
    pub fn add(&mut self, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        self.run.push(Recorded { operation, definitions: definitions.into(), uses: uses.into() });
    }
}

impl Emitter<'_> {
    pub(crate) fn start_recording(&mut self) {
        let earlier_copies = std::mem::replace(&mut self.copies, Copies::none(self.cycles.cycle_count()));
        self.recording = Some(Recording { run: Vec::new(), earlier_copies });
    }

    pub(crate) fn stop_recording(&mut self) -> Vec<Recorded> {
        let Recording { run, earlier_copies } = self.recording.take().expect("a recording has been started");
        self.copies = earlier_copies;
        run
    }

    /// `contents` has the dwords of each slot, in any place. Those of the written slots are replaced.
    pub(crate) fn push_snippet(&mut self, snippet: &Snippet, outline: &mut Outline, contents: &mut [Dwords]) {
        for (slot, dwords) in snippet.slots.iter().zip(&mut *contents) {
            dwords.iter_mut().for_each(|dword| *dword = self.move_dword(slot.file, *dword));
        }
        let (mut definitions, mut uses) = (SmallVec::<[Operand; 4]>::new(), SmallVec::<[Operand; 6]>::new());
        for (index, slot) in snippet.slots.iter().enumerate() {
            let (pin, tie) =
                (slot.pin.map(Constraint::Pinned), slot.is_input.then_some(Constraint::Tied(uses.len() as u8)));
            if slot.is_input {
                if slot.is_written && slot.is_early {
                    self.unshare(index, slot, contents);
                }
                uses.push(self.tuple(&contents[index], slot.file).with(pin.unwrap_or(Constraint::Any)));
            }
            if slot.is_written {
                let class = if slot.file == File::Vector { Class::Vector } else { Class::Scalar };
                let (definition, dwords) = self.new_tuple(class, slot.width.into());
                definitions.push(definition.with(pin.or(tie).unwrap_or(if slot.is_early {
                    Constraint::Early
                } else {
                    Constraint::Any
                })));
                contents[index] = dwords;
            }
        }
        definitions.extend(outline.writes.iter().map(|&register| register.into()));
        uses.extend(outline.reads.iter().map(|&register| register.into()));
        let clobbers = *outline.clobbers.get_or_insert_with(|| self.early_pins(snippet));
        let operation = Operation::new(pseudo::SNIPPET, outline.properties | Properties::UNIFORM_RESULT);
        self.push(Operation { modifiers: outline.index as u64, clobbers, ..operation }, &definitions, &uses);
    }

    /// Equal inputs may get one register, so a slot that is overwritten takes copies. Earlier ones have theirs already.
    fn unshare(&mut self, index: usize, slot: &Slot, contents: &mut [Dwords]) {
        for place in 0..contents[index].len() {
            let dword = contents[index][place];
            let is_shared =
                contents.iter().enumerate().any(|(other, dwords)| other != index && dwords.contains(&dword));
            if is_shared && dword != Dword::UNDEFINED {
                contents[index][place] =
                    self.emit(if slot.file == File::Vector { VMovB32 } else { SMovB32 }, &[dword.into()]).low;
            }
        }
    }

    /// Keeps the other operands out of the pinned slots that are written early.
    fn early_pins(&mut self, snippet: &Snippet) -> ClobberId {
        let mut sets = [RegisterSet::default(); 2];
        for slot in snippet.slots.iter().filter(|slot| slot.is_written && slot.is_early) {
            let range = slot.pin.map_or(0..0, |pin| pin.into()..usize::from(pin) + usize::from(slot.width));
            sets[slot.file as usize] |= range.into();
        }
        if sets.iter().all(RegisterSet::is_empty) { ClobberId::NONE } else { self.mir.clobbers(sets) }
    }
}
