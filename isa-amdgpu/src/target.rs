//! A processor with its modes chosen.

use std::fmt;

use crate::{Errata, Features, Generation, Processor, RegisterCounts, llvm_features};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

impl WaveSize {
    #[inline]
    pub const fn lanes(self) -> u32 {
        32 * self.mask_dwords() as u32
    }

    /// The width of a lane mask.
    #[inline]
    pub const fn mask_dwords(self) -> u8 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }
}

/// What a target id says about a mode of the processor. The values are those of the ELF flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unsupported = 0,
    /// The code has to run either way.
    Any = 1,
    Off = 2,
    On = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    pub processor: &'static Processor,
    pub wave: WaveSize,
    pub xnack: Setting,
    pub sramecc: Setting,
    /// All waves of a workgroup run on one compute unit. Always so without [`Features::WORKGROUP_PROCESSOR`].
    pub cu_mode: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TargetError {
    UnknownProcessor(String),
    /// A part of a target id that is not `xnack` or `sramecc` with a sign after it.
    MalformedId(String),
    /// An attribute with no sign before it.
    MalformedAttribute(String),
    UnknownAttribute(String),
    /// One of LLVM's, on or off, that would need other code.
    UnmetAttribute(String, bool),
    Unsupported {
        processor: &'static str,
        feature: String,
    },
    Contradiction(String),
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnknownProcessor(name) => {
                let known: Vec<_> = Processor::all().iter().map(|processor| processor.name).collect();
                write!(f, "unknown processor `{name}`; the known ones are {}", known.join(", "))
            }
            Self::MalformedId(part) => {
                write!(f, "`{part}` is not a target id feature; write `xnack+`, `xnack-`, `sramecc+` or `sramecc-`")
            }
            Self::MalformedAttribute(text) => write!(f, "the attribute `{text}` must start with `+` or `-`"),
            Self::UnknownAttribute(name) => {
                write!(f, "unknown attribute `{name}`; the modes are {}", ATTRIBUTES.join(", "))
            }
            Self::UnmetAttribute(name, on) => {
                write!(f, "the attribute `{}{name}` is not supported", if *on { '+' } else { '-' })
            }
            Self::Unsupported { processor, feature } => write!(f, "{processor} does not support `{feature}`"),
            Self::Contradiction(what) => write!(f, "{what} is given twice, with different values"),
        }
    }
}

impl std::error::Error for TargetError {}

const ATTRIBUTES: [&str; 5] = ["cumode", "sramecc", "wavefrontsize32", "wavefrontsize64", "xnack"];
const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;

impl Target {
    /// The processor in its default modes.
    pub fn new(processor: &'static Processor) -> Self {
        let any_if = |feature| if processor.has(feature) { Setting::Any } else { Setting::Unsupported };
        Self {
            processor,
            wave: if processor.has(Features::WAVE32) { WaveSize::Wave32 } else { WaveSize::Wave64 },
            xnack: any_if(Features::XNACK),
            sramecc: any_if(Features::SRAMECC),
            cu_mode: !processor.has(Features::WORKGROUP_PROCESSOR),
        }
    }

    /// Reads a target id, such as `gfx1100` or `gfx942:sramecc+:xnack-`.
    pub fn parse(id: &str) -> Result<Self, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let mut target = Self::new(Processor::find(name).ok_or_else(|| TargetError::UnknownProcessor(name.into()))?);
        for part in parts {
            let (feature, earlier) = match part.strip_suffix(['+', '-']) {
                Some(feature @ "xnack") => (feature, target.xnack),
                Some(feature @ "sramecc") => (feature, target.sramecc),
                _ => return Err(TargetError::MalformedId(part.into())),
            };
            let on = part.ends_with('+');
            if earlier == Setting::Unsupported {
                return Err(target.unsupported(feature));
            } else if earlier == if on { Setting::Off } else { Setting::On } {
                return Err(TargetError::Contradiction(format!("`{feature}`")));
            }
            target.set(feature, on)?;
        }
        Ok(target)
    }

    /// Applies a list such as `+wavefrontsize64,-xnack`, as `-mattr` and a function's `target-features` have it.
    pub fn with_attributes(self, list: &str) -> Result<Self, TargetError> {
        self.with_attributes_except(list, |_| false)
    }

    /// As `with_attributes`, passing over the names that something else has settled.
    pub fn with_attributes_except(
        mut self,
        list: &str,
        is_settled: impl Fn(&str) -> bool,
    ) -> Result<Self, TargetError> {
        let mut waves = Vec::new();
        for attribute in list.split(',').map(str::trim).filter(|attribute| !attribute.is_empty()) {
            let name = attribute.strip_prefix(['+', '-']);
            let name = name.ok_or_else(|| TargetError::MalformedAttribute(attribute.into()))?;
            if !is_settled(name) {
                self.set(name, attribute.starts_with('+'))?;
            }
            if attribute.starts_with("+wavefrontsize") {
                waves.push(self.wave);
            }
        }
        if waves.iter().any(|&wave| wave != self.wave) {
            return Err(TargetError::Contradiction("the wave size".into()));
        }
        Ok(self)
    }

    fn set(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let setting = if on { Setting::On } else { Setting::Off };
        match name {
            "xnack" if self.has(Features::XNACK) => self.xnack = setting,
            "sramecc" if self.has(Features::SRAMECC) => self.sramecc = setting,
            "cumode" => self.cu_mode = on || !self.has(Features::WORKGROUP_PROCESSOR),
            "wavefrontsize64" if on => self.wave = WaveSize::Wave64,
            "wavefrontsize32" if on && self.has(Features::WAVE32) => self.wave = WaveSize::Wave32,
            _ if !ATTRIBUTES.contains(&name) => match llvm_features::is_met(name, on) {
                None => return Err(TargetError::UnknownAttribute(name.into())),
                Some(false) => return Err(TargetError::UnmetAttribute(name.into(), on)),
                Some(true) => {}
            },
            _ if on => return Err(self.unsupported(name)),
            _ => {}
        }
        Ok(())
    }

    fn unsupported(&self, feature: &str) -> TargetError {
        TargetError::Unsupported { processor: self.processor.name, feature: feature.into() }
    }

    /// The `e_flags` of a code object of version 4 or later.
    pub fn elf_flags(&self) -> u32 {
        u32::from(self.processor.elf_machine)
            | (self.xnack as u32) << XNACK_SHIFT
            | (self.sramecc as u32) << SRAMECC_SHIFT
            | u32::from(self.processor.generic_version) << GENERIC_VERSION_SHIFT
    }

    /// The opposite of [`Target::elf_flags`]. The wave size and `cu_mode` are a kernel's own, in its descriptor.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let processor = Processor::all().iter().find(|processor| processor.elf_machine == flags as u8)?;
        let setting = |shift: u32| SETTINGS[(flags >> shift & 3) as usize];
        Some(Self { xnack: setting(XNACK_SHIFT), sramecc: setting(SRAMECC_SHIFT), ..Self::new(processor) })
    }

    #[inline]
    pub(crate) fn generation(&self) -> Generation {
        self.processor.generation
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.processor.has(features)
    }

    /// Whether a run of loads may be replayed after a page fault.
    #[inline]
    pub fn may_replay(&self) -> bool {
        matches!(self.xnack, Setting::Any | Setting::On)
    }

    /// Whether a scratch access of `size` bytes can have `offset` as its whole address (RDNA4 11.2).
    pub fn takes_bare_scratch_offset(&self, offset: u32, size: u32) -> bool {
        let is_aligned = offset.is_multiple_of(size.next_power_of_two().min(16));
        self.has(Features::SCRATCH_ADDRESS_MODES)
            && (is_aligned || !self.processor.suffers(Errata::ALIGNED_BARE_SCRATCH))
    }

    /// The size of a SIMD's vector file and the step in which it is handed out, in this wave size's registers.
    fn vector_file(&self) -> (u32, u32) {
        let scale = 64 / self.wave.lanes();
        (self.processor.vector_file * scale, self.processor.vector_granule * scale)
    }

    /// How many SIMDs share a workgroup's waves.
    pub fn workgroup_simds(&self) -> u32 {
        if self.has(Features::WORKGROUP_PROCESSOR) && self.cu_mode { 2 } else { 4 }
    }

    /// How many waves a SIMD must hold for one workgroup of so many threads to run.
    pub fn waves_for_workgroup(&self, threads: u32) -> u32 {
        threads.div_ceil(self.wave.lanes()).div_ceil(self.workgroup_simds()).max(1)
    }

    /// How many vector and accumulation registers, together, leave room for `waves` waves on a SIMD.
    pub fn vector_budget(&self, waves: u32) -> u32 {
        let (file, granule) = self.vector_file();
        let share = file / waves.clamp(1, self.processor.max_waves);
        (share - share % granule).min(self.processor.vgprs + self.processor.agprs)
    }

    /// How many waves with these registers fit on a SIMD.
    pub fn occupancy_by_registers(&self, registers: RegisterCounts) -> u32 {
        let (file, granule) = self.vector_file();
        let by_vectors = file / registers.vector_total().max(1).next_multiple_of(granule);
        let by_scalars = self.processor.scalar_file.map_or(u32::MAX, |file| file / registers.scalar_total(self));
        by_vectors.min(by_scalars).min(self.processor.max_waves)
    }

    /// How many waves fit on a SIMD when each workgroup of `threads` threads takes so many bytes of LDS.
    pub fn occupancy_by_lds(&self, bytes: u32, threads: u32) -> u32 {
        let available = self.processor.lds_size * if self.cu_mode { 1 } else { 2 };
        let granules = bytes.div_ceil(self.processor.lds_granule);
        let workgroups = (available / self.processor.lds_granule).checked_div(granules).unwrap_or(u32::MAX);
        let waves = workgroups.saturating_mul(threads.div_ceil(self.wave.lanes()).max(1));
        waves.div_ceil(self.workgroup_simds()).min(self.processor.max_waves)
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::new(&Processor::all()[0])
    }
}

/// Prints the target id.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.processor.name)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Setting::On => write!(f, ":{name}+")?,
                Setting::Off => write!(f, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(id: &str, attributes: &str) -> String {
        Target::parse(id).and_then(|target| target.with_attributes(attributes)).unwrap_err().to_string()
    }

    #[test]
    fn ids_round_trip() {
        for id in ["gfx942", "gfx942:xnack+", "gfx942:sramecc+:xnack-", "gfx1151"] {
            let target = Target::parse(id).unwrap();
            assert_eq!(target.to_string(), id);
            assert_eq!(Target::from_elf_flags(target.elf_flags()), Some(target));
        }
    }

    #[test]
    fn attributes_choose_modes() {
        let target = Target::parse("gfx1100").unwrap();
        let changed = target.with_attributes("-wavefrontsize32,+wavefrontsize64,+cumode,-xnack").unwrap();
        assert_eq!((changed.wave, changed.cu_mode, changed.xnack), (WaveSize::Wave64, true, Setting::Unsupported));
        assert_eq!(target.with_attributes("+dpp,-tgsplit,+wavefrontsize32"), Ok(target));
    }

    #[test]
    fn errors_say_what_is_known() {
        assert!(error("gfx908", "").contains("gfx942, gfx950"));
        assert!(error("gfx942:xnack", "").contains("`xnack+`"));
        assert!(error("gfx942:xnack+:xnack-", "").contains("twice"));
        assert!(error("gfx1100", "+wavefrontsize32,+wavefrontsize64").contains("twice"));
        assert!(error("gfx942", "xnack").contains("must start with"));
        assert_eq!(error("gfx942", "+tgsplit"), "the attribute `+tgsplit` is not supported");
        assert!(error("gfx942", "+precise-memory").contains("not supported"));
        assert!(error("gfx942", "+fast").contains("cumode"));
        assert_eq!(error("gfx1100:xnack-", ""), "gfx1100 does not support `xnack`");
        assert_eq!(error("gfx942", "+wavefrontsize32"), "gfx942 does not support `wavefrontsize32`");
    }

    #[test]
    fn the_budget_is_the_most_that_keeps_an_occupancy() {
        for target in Processor::all().iter().map(Target::new) {
            let occupancy = |vgprs| target.occupancy_by_registers(RegisterCounts { vgprs, ..Default::default() });
            for waves in 1..=target.processor.max_waves {
                let budget = target.vector_budget(waves);
                assert!(occupancy(budget) >= waves);
                assert!(budget >= 256 || occupancy(budget + 1) < waves);
            }
        }
    }
}
