//! Races between workgroups, in global memory.
//!
//! Nothing orders two workgroups but what they tell each other through atomics. So two race if they touch one byte and
//! either changes it, unless the later has read what could be a lock or a flag. Workgroups run one after another, so a
//! byte's first reader and last writer are all that need be kept.

use rustc_hash::FxHashMap;

use super::Touch;
use crate::FaultKind;
use crate::error::Checked;

const PAGE: usize = 1024;

/// Places in the order of running, counted from 1. 0 is no workgroup.
#[derive(Clone, Copy, Default)]
struct Visitors {
    reader: u32,
    writer: u32,
}

#[derive(Default)]
pub(crate) struct Sharing {
    /// Those that have started. The last is running.
    workgroups: Vec<[u32; 3]>,
    is_synchronized: bool,
    pages: FxHashMap<u64, Box<[Visitors; PAGE]>>,
}

impl Sharing {
    pub fn start(&mut self, workgroup: [u32; 3]) {
        self.workgroups.push(workgroup);
        self.is_synchronized = false;
    }

    /// The running workgroup may have learnt how far the others are.
    pub fn synchronize(&mut self) {
        self.is_synchronized = true;
    }

    pub fn touch(&mut self, address: u64, size: usize, touch: Touch) -> Checked {
        let (own, offset) = (self.workgroups.len() as u32, address as usize % PAGE);
        if offset + size > PAGE {
            self.touch(address, PAGE - offset, touch)?;
            return self.touch(address + (PAGE - offset) as u64, offset + size - PAGE, touch);
        }
        let page = self.pages.entry(address / PAGE as u64).or_insert_with(|| Box::new([Visitors::default(); PAGE]));
        for visitors in &mut page[offset..offset + size] {
            let Visitors { reader, writer } = *visitors;
            let (verb, rivals) = match touch {
                Touch::Read => ("reads", [writer, 0]),
                Touch::Write => ("writes", [writer, reader]),
                Touch::Rewrite => ("writes", [0, 0]),
                Touch::Update | Touch::Exchange => ("updates", [writer, reader]),
            };
            let is_rival = |&(other, _): &(u32, _)| other != 0 && other != own && !self.is_synchronized;
            if let Some((rival, deed)) = rivals.into_iter().zip(["writes", "reads"]).find(is_rival) {
                let [x, y, z] = self.workgroups[rival as usize - 1];
                let detail = format_args!("this workgroup {verb} what workgroup {x},{y},{z} {deed}");
                return Err(FaultKind::Race.because(detail));
            }
            match touch {
                Touch::Read if reader == 0 && !self.is_synchronized => visitors.reader = own,
                Touch::Write | Touch::Rewrite => visitors.writer = own,
                _ => {}
            }
        }
        Ok(())
    }
}
