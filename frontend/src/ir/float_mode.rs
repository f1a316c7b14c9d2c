//! The part of a wave's MODE register that float operations read (CDNA3 guide, 3.5; RDNA3 guide, 3.4.2).

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatMode: u32 {
        const ROUNDING = 0xf;
        const KEEPS_F32_OPERANDS = 1 << 4;
        const KEEPS_F32_RESULTS = 1 << 5;
        const KEEPS_OTHER_OPERANDS = 1 << 6;
        const KEEPS_OTHER_RESULTS = 1 << 7;
        const DX10_CLAMP = 1 << 8;
        const IEEE = 1 << 9;
        /// A 16-bit or 8-bit result that overflows is the greatest finite number.
        const SATURATES = 1 << 23;
    }
}

const MODE_REGISTER: u64 = 1;

impl FloatMode {
    /// The bits that `s.setreg` writes to a field, and which of those it sets when given `value`.
    pub fn written_by(field: u64, value: u64) -> (Self, Self) {
        let (register, offset, width) = (field & 63, field >> 6 & 31, (field >> 11 & 31) + 1);
        let mask = if register == MODE_REGISTER { ((1 << width) - 1) << offset } else { 0 };
        (Self::from_bits_truncate(mask as u32), Self::from_bits_truncate((value << offset & mask) as u32))
    }
}
