//! What each name of a function stands for. Compilers call most values `%7` or `%v7`, and those need no hashing.

use crate::ir::Name;
use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use gpuc_buffers::Buffer;
use rustc_hash::FxHashMap;

pub(super) struct NameMap<'a, T: ReservedValue + 'static> {
    small_numbers: Buffer<PackedOption<T>>,
    large_numbers: FxHashMap<u32, PackedOption<T>>,
    /// That of the first name that is a letter and a small number. Those with this letter are in `lettered`.
    letter: Option<u8>,
    lettered: Buffer<PackedOption<T>>,
    texts: FxHashMap<&'a str, PackedOption<T>>,
    /// The room that `texts` gets when it is first used.
    expected_texts: usize,
}

impl<'a, T: ReservedValue + Copy + 'static> NameMap<'a, T> {
    pub fn new() -> Self {
        let (small_numbers, large_numbers, letter, lettered, texts) = Default::default();
        Self { small_numbers, large_numbers, letter, lettered, texts, expected_texts: 0 }
    }

    /// Forgets all names. Those below `numbers` are small from now on.
    pub fn reset(&mut self, numbers: usize, expected_texts: usize) {
        self.small_numbers.clear();
        self.small_numbers.resize(numbers, None.into());
        self.lettered.clear();
        // To empty a table takes time for all its room, which an earlier function may have made large.
        (self.large_numbers, self.letter, self.texts) = Default::default();
        self.expected_texts = expected_texts;
    }

    #[inline(always)]
    pub fn slot(&mut self, name: Name<'a>) -> &mut PackedOption<T> {
        match name {
            Name::Number(number) if (number as usize) < self.small_numbers.len() => {
                &mut self.small_numbers[number as usize]
            }
            _ => self.other_slot(name),
        }
    }

    #[inline(never)]
    fn other_slot(&mut self, name: Name<'a>) -> &mut PackedOption<T> {
        let text = match name {
            Name::Number(number) => return self.large_numbers.entry(number).or_default(),
            Name::Text(text) => text,
        };
        if let Some((letter, number)) = split(text).filter(|&(_, number)| number < self.small_numbers.len())
            && *self.letter.get_or_insert(letter) == letter
        {
            self.lettered.resize(self.small_numbers.len(), None.into());
            return &mut self.lettered[number];
        }
        self.texts.reserve(std::mem::take(&mut self.expected_texts));
        self.texts.entry(text).or_default()
    }
}

/// The first byte of a name, and the number that is the rest. `v07` has none, since it is another name than `v7`.
#[inline]
fn split(name: &str) -> Option<(u8, usize)> {
    const MOST_DIGITS: usize = 7;
    let (&letter, digits @ [b'1'..=b'9', ..]) = name.as_bytes().split_first()? else { return None };
    let append = |number: usize, digit: &u8| digit.is_ascii_digit().then(|| 10 * number + usize::from(digit - b'0'));
    Some((letter, Some(digits).filter(|digits| digits.len() <= MOST_DIGITS)?.iter().try_fold(0, append)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Value;

    #[test]
    fn each_name_has_a_slot_of_its_own() {
        let texts = ["v7", "v07", "w7", "7", "17", "v", "v0", "v7.", "v70", "v99", "v100", "v18446744073709551623"];
        let names = || (0..).zip(texts.map(Name::Text).into_iter().chain([7, 99, 100].map(Name::Number)));
        let mut map = NameMap::new();
        for _ in 0..2 {
            map.reset(100, 0);
            for (index, name) in names() {
                assert_eq!(std::mem::replace(map.slot(name), Value::from_u32(index).into()).expand(), None, "{name}");
            }
            assert!(names().all(|(index, name)| map.slot(name).expand() == Some(Value::from_u32(index))));
        }
    }
}
