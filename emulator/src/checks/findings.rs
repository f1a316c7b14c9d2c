//! The rules that stop only a strict run, since objects of other compilers break them.

use rustc_hash::FxHashSet;

use crate::error::{Checked, Trouble};
use crate::wave::Wave;

pub(crate) struct Findings {
    is_strict: bool,
    /// The instructions that have one.
    addresses: FxHashSet<u64>,
    /// Each with its wave and its address.
    new: Vec<(usize, u64, Trouble)>,
}

impl Findings {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, addresses: FxHashSet::default(), new: Vec::new() }
    }

    #[cold]
    pub fn report(&mut self, wave: &Wave, trouble: &Trouble) -> Checked {
        if self.is_strict {
            return Err(Box::new(trouble.clone()));
        }
        if self.addresses.insert(wave.current) {
            self.new.push((wave.index, wave.current, trouble.clone()));
        }
        Ok(())
    }

    pub fn take_new(&mut self) -> impl Iterator<Item = (usize, u64, Trouble)> {
        self.new.drain(..)
    }
}
