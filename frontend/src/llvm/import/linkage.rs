//! Linkage, visibility and sections, which functions and variables share (LangRef, "Linkage Types").

use super::unsupported;
use crate::Position;
use crate::ir::Linkage;
use crate::text::Parsed;
use std::borrow::Cow;

/// What the words before a definition say.
#[derive(Clone, Copy, Default)]
pub struct Exposure {
    pub is_local: bool,
    /// Another object has the definition that counts.
    pub is_external: bool,
    /// It may be dropped if the module does not use it.
    pub is_discardable: bool,
    pub is_weak: bool,
    /// The definition that the linker takes may differ from this one.
    pub is_replaceable: bool,
    pub is_hidden: bool,
    pub is_protected: bool,
}

impl Exposure {
    /// Says whether the word is a linkage or a visibility.
    pub fn take(&mut self, word: &str) -> bool {
        match word {
            "private" | "internal" => self.is_local = true,
            "external" | "available_externally" => self.is_external = true,
            "extern_weak" => (self.is_external, self.is_weak) = (true, true),
            "weak" | "weak_odr" | "common" | "linkonce" | "linkonce_odr" => {
                self.is_weak = true;
                self.is_discardable = word.starts_with("linkonce");
                self.is_replaceable = !word.ends_with("_odr");
            }
            "hidden" => self.is_hidden = true,
            "protected" => self.is_protected = true,
            _ => return false,
        }
        true
    }

    pub fn is_exported(self) -> bool {
        !self.is_local && !self.is_external
    }

    /// Whether the object has it even if nothing uses it. HIP makes protected what the host may look up.
    pub fn is_always_written(self) -> bool {
        self.is_exported() && (self.is_protected || !self.is_discardable)
    }

    pub fn linkage(self) -> Linkage {
        Linkage { weak: self.is_weak, hidden: self.is_hidden, ..Linkage::default() }
    }
}

/// Where the linker is to put a function or a variable.
pub enum Placement<'a> {
    Section(Cow<'a, str>),
    Comdat,
    Partition,
}

impl Placement<'_> {
    pub fn apply(self, linkage: &mut Linkage, position: Position) -> Parsed<()> {
        match self {
            Self::Section(name) => linkage.section = (!name.is_empty()).then(|| name.into_owned()),
            // The linker keeps one group of a name, so each symbol in it may be defined many times.
            Self::Comdat => linkage.weak = true,
            Self::Partition => return unsupported(position, "a `partition`"),
        }
        Ok(())
    }
}
