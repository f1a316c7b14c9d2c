//! The instruction table: a file for each family of encodings and a line for each operation.
//!
//! ```text
//! variant "mnemonic" [definitions] <- [uses], [properties], { generation: number in Format "mnemonic", ... }, extras;
//! ```
//!
//! `cdna` and `rdna` each stand for two generations. A generation names a format or a mnemonic only where it differs
//! from the row's. The extras are the opcode with its sources exchanged, the opcode whose number it shares, the bits of
//! `op_sel` that pick parts, an MFMA's passes, and a feature that the processor needs besides. Each file is a macro that
//! appends its rows and calls the next, so that `instructions!` sees them all and can make one enum.

#[macro_use]
mod conversions;
#[macro_use]
mod ds;
#[macro_use]
mod flat;
#[macro_use]
mod mubuf;
mod shorthand;
#[macro_use]
mod smem;
#[macro_use]
mod sop;
#[macro_use]
mod vop;
#[macro_use]
mod vop3p;
#[macro_use]
mod vopc;

use crate::{Encoding, Features, Format, Generation, Modifiers, OpcodeInfo, Processor, Properties};
use shorthand::*;

macro_rules! first {
    ($first:expr $(, $other:expr)?) => {
        $first
    };
}

macro_rules! instructions {
    (; $($format:ident { $(
        $variant:ident $name:literal [$($def:expr),*] <- [$($use:expr),*], [$($property:ident),*],
        { $($generation:ident: $number:literal $(in $own_format:ident)? $($own_name:literal)?),+ }
        $(, swapped: $twin:ident)? $(, variant_of: $base:ident)? $(, selects: $selects:literal)?
        $(, passes: $passes:literal $(or twice with $slow:ident)?)? $(, needs: $feature:ident)?;
    )* })*) => {
        /// An operation, whatever its generation and encoding form, named after its gfx942 mnemonic if it has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        #[non_exhaustive]
        pub enum Opcode { $($($variant,)*)* }

        const OPCODES: &[Opcode] = &[$($(Opcode::$variant,)*)*];

        static ROWS: [OpcodeInfo; OPCODES.len()] = [$($(
            OpcodeInfo {
                swapped: first!($(Some(Opcode::$twin),)? None),
                variant_of: first!($(Some(Opcode::$base),)? None),
                selects: first!($($selects,)? 0),
                passes: first!($($passes,)? 0),
                slowed_by: Features::empty()$($(.union(Features::$slow))?)?,
                needs: Features::empty()$(.union(Features::$feature))?,
                ..OpcodeInfo::new(
                    Opcode::$variant,
                    Format::$format,
                    &[$($def),*],
                    &[$($use),*],
                    Properties::empty()$(.union(Properties::$property))*,
                    &[$((
                        $generation(),
                        first!($(Some(Format::$own_format),)? None),
                        $number,
                    )),+],
                )
            },
        )*)*];

        impl Opcode {
            /// What a generation calls the opcode, or else its usual name.
            pub(crate) fn spelling(self, generation: Option<Generation>) -> &'static str {
                let is_among = |listed: &[Generation]| generation.is_some_and(|it| listed.contains(&it));
                match self {
                    $($($($(Self::$variant if is_among($generation()) => $own_name,)?)+)*)*
                    $($(Self::$variant => $name,)*)*
                }
            }
        }
    };
}

sop! { smem vop conversions vopc vop3p ds flat mubuf instructions; }

impl Opcode {
    /// Every opcode, in the order of their numbers.
    pub const ALL: &[Opcode] = OPCODES;

    #[inline]
    pub const fn info(self) -> &'static OpcodeInfo {
        &ROWS[self as usize]
    }

    /// The opposite of `opcode as u16`.
    #[inline]
    pub fn from_u16(number: u16) -> Option<Self> {
        OPCODES.get(usize::from(number)).copied()
    }

    /// Whether the opcode has any of these properties.
    #[inline]
    pub fn has(self, properties: Properties) -> bool {
        self.info().properties.intersects(properties)
    }

    #[inline]
    pub(crate) const fn encoding(self, generation: Generation) -> Option<&'static Encoding> {
        self.info().encodings[generation as usize].as_ref()
    }

    /// What the processor's assembly calls the opcode.
    pub fn mnemonic_on(self, processor: &Processor) -> &'static str {
        self.spelling(Some(processor.generation))
    }

    /// How the processor's instruction set encodes the opcode.
    #[inline]
    pub fn encoding_on(self, processor: &Processor) -> Option<&'static Encoding> {
        self.encoding(processor.generation)
    }

    #[inline]
    pub fn exists_on(self, processor: &Processor) -> bool {
        self.encoding(processor.generation).is_some() && processor.has(self.info().needs)
    }

    /// How many passes of four cycles an MFMA takes, else 0.
    #[inline]
    pub fn passes(self, processor: &Processor) -> u8 {
        self.info().passes << u8::from(processor.features.intersects(self.info().slowed_by))
    }

    /// Whether the generation has both a 32-bit and a VOP3 encoding of the opcode.
    #[inline]
    pub(crate) const fn has_both_forms(self, generation: Generation) -> bool {
        let dropped = matches!((self, generation), (Self::VDot2cF32F16, Generation::Gfx11));
        let short = matches!(self.encoding(generation), Some(encoding) if encoding.format.is_e32());
        short && !dropped && !self.info().properties.contains(Properties::E32_ONLY)
    }

    /// Whether this is a `v_cmpx` that writes exec alone.
    pub(crate) fn omits_mask(self, generation: Generation) -> bool {
        generation.is_rdna() && self.info().format == Format::Vopc && self.has(Properties::WRITES_EXEC)
    }

    /// Whether the SDWA form can write a part of its destination.
    pub(crate) fn selects_destination(self) -> bool {
        let reads_fp8 = matches!(self, Self::VCvtF32Fp8 | Self::VCvtF32Bf8 | Self::VCvtPkF32Fp8 | Self::VCvtPkF32Bf8);
        self.info().format != Format::Vopc && !reads_fp8
    }

    /// Whether this is a `v_permlane` whose `op_sel` holds two controls.
    pub fn permutes_rows(self) -> bool {
        use Opcode::*;
        matches!(self, VPermlane16B32 | VPermlanex16B32 | VPermlane16VarB32 | VPermlanex16VarB32)
    }

    /// Whether this is an SWMMAC, whose `op_sel` picks a set of indices.
    pub(crate) fn has_index_key(self) -> bool {
        self.info().format == Format::Vop3p && self.has(Properties::MATRIX) && self.info().tied_use().is_some()
    }

    pub(crate) fn prefetches(self) -> bool {
        matches!(self, Self::SPrefetchData | Self::SBufferPrefetchData)
    }

    /// The lower of the two bits of `op_sel` with which gfx12 picks a byte of the source or of the result.
    pub(crate) fn byte_select(self) -> Option<u8> {
        match self {
            Self::VCvtF32Fp8Byte | Self::VCvtF32Bf8Byte => Some(0),
            Self::VCvtSrFp8F32Byte | Self::VCvtSrBf8F32Byte => Some(2),
            _ => None,
        }
    }

    /// The load that reads the same, into LDS.
    pub(crate) fn into_lds(self) -> Option<Self> {
        self.variants().find(|variant| variant.has(Properties::INTO_LDS))
    }

    /// Whether it is a variant that the generation tells apart by other bits than the number.
    pub(crate) const fn shares_number(self, generation: Generation) -> bool {
        let Some(base) = self.info().variant_of else { return false };
        matches!((self.encoding(generation), base.encoding(generation)), (Some(own), Some(base)) if own.number == base.number)
    }

    /// Among the MFMAs of this shape that name their formats, the one for those in `modifiers`. A product is twice as
    /// fast if neither factor has 8 bits.
    pub fn for_formats(self, modifiers: Modifiers, has_scales: bool) -> Self {
        let base = self.info().variant_of.unwrap_or(self);
        let passes = base.info().passes >> u8::from(modifiers.cbsz().min(modifiers.blgp()) > 1);
        let fits = |variant: &Self| (variant.info().passes, variant.info().has_scales()) == (passes, has_scales);
        base.variants().find(fits).unwrap_or(base)
    }

    /// Their rows follow this one's.
    fn variants(self) -> impl Iterator<Item = Self> {
        OPCODES[self as usize + 1..].iter().copied().take_while(move |next| next.info().variant_of == Some(self))
    }

    /// The opcode that gives the same result with its first two uses exchanged: itself if it commutes.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        if self.has(Properties::COMMUTES) { Some(self) } else { self.info().swapped }
    }
}

impl From<Opcode> for u16 {
    #[inline]
    fn from(opcode: Opcode) -> u16 {
        opcode as u16
    }
}
