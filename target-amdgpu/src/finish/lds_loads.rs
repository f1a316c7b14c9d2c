//! The loads into LDS that are in flight. They write no register, so what waits for them is decided here.
//!
//! An asynchronous one is waited for only where the program says. Any other is complete before the wave's next access
//! to LDS, barrier or fence. An **age** is the number of operations issued on the vector memory counter since a load,
//! so a wait for that count completes it.

use gpuc_isa_amdgpu::{Awaited, Counters, Format, Opcode, Properties, Unit};

use super::node::Node;

/// What an instruction has to do with loads into LDS, beyond its opcode. The last three ride on a wait for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Usual,
    Asynchronous,
    Mark,
    /// All but so many of the latest.
    AwaitMarks(u8),
    AwaitLoads(u8),
}

/// The last of a full list stands for the older ones too.
const REMEMBERED: usize = 64;

/// Each list has the latest first. What it lacks is complete.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct LdsLoads {
    loads: Vec<u8>,
    /// Of the last load before each mark.
    marks: Vec<u8>,
    /// Of the last load that is not asynchronous.
    usual: Option<u8>,
}

impl LdsLoads {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.loads.is_empty()
    }

    /// Keeps the lower ages, and says whether that changed anything.
    pub fn merge(&mut self, other: &Self) -> bool {
        if other.is_empty() {
            return false;
        }
        let before = self.clone();
        for (own, others) in [(&mut self.loads, &other.loads), (&mut self.marks, &other.marks)] {
            own.resize(own.len().max(others.len()), u8::MAX);
            own.iter_mut().zip(others).for_each(|(own, &other)| *own = other.min(*own));
        }
        self.usual = self.usual.into_iter().chain(other.usual).min();
        *self != before
    }

    /// The age of the latest load that must be complete before `node`, which may itself wait for what is `asked`.
    pub fn needed(&self, node: &Node, asked: Option<Awaited>) -> Option<u8> {
        let beyond = |ages: &[u8], latest: u8| ages.get(usize::from(latest).min(REMEMBERED - 1)).copied();
        let may_see_lds = match node.unit {
            Unit::Lds => node.has(Properties::LOADS | Properties::STORES),
            Unit::VectorMemory => node.opcode().info().format == Format::Flat,
            _ => node.opcode() == Opcode::SBarrier || asked.is_some_and(|asked| asked.get(Counters::LGKM) == 0),
        };
        match node.tracking {
            Tracking::AwaitMarks(latest) => beyond(&self.marks, latest),
            Tracking::AwaitLoads(latest) => beyond(&self.loads, latest),
            // Another function knows nothing of them.
            _ if node.leaves_function() => beyond(&self.loads, 0),
            _ => self.usual.filter(|_| may_see_lds),
        }
    }

    /// After a wait that leaves `count` operations in flight.
    pub fn complete(&mut self, count: u8) {
        self.loads.retain(|&age| age < count);
        self.marks.retain(|&age| age < count);
        self.usual = self.usual.filter(|&age| age < count);
    }

    pub fn mark(&mut self) {
        if let Some(&age) = self.loads.first() {
            remember(&mut self.marks, age);
        }
    }

    /// After an operation on the vector memory counter. No age goes beyond `oldest`.
    pub fn issue(&mut self, node: &Node, oldest: u8) {
        self.loads.iter_mut().chain(&mut self.marks).chain(&mut self.usual).for_each(|age| *age = oldest.min(*age + 1));
        if node.has(Properties::INTO_LDS) {
            remember(&mut self.loads, 0);
            self.usual = if node.tracking == Tracking::Asynchronous { self.usual } else { Some(0) };
        }
    }
}

fn remember(ages: &mut Vec<u8>, age: u8) {
    ages.truncate(REMEMBERED - 1);
    ages.insert(0, age);
}
