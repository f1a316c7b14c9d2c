//! Operations on integers and bits. Sources arrive extended by their type, so most rows need not know it.

use super::Condition::{Flag, NonZero};
use super::Role::{self, Count, Fixed, Named, Result};
use super::Spread::{self, Comparison, Routed, Upward, Whole};
use super::{Batch, FLAG, Format, ONE, Row, THREE, TWO, WORD, outcome};

const BITWISE: Spread = Routed([0; 3]);
const CARRIES: Spread = Upward([0; 3]);
/// The first or the second source is a bit position.
const BY_FIRST: Spread = Routed([63, 0, 0]);
const BY_SECOND: Spread = Routed([0, 63, 0]);
const SHIFT: &[Role] = &[Named, Count];
const SHIFT_REVERSED: &[Role] = &[Count, Named];
const WITH_FLAG: &[Role] = &[Named, Named, FLAG];
const ACCUMULATE: &[Role] = &[Named, Named, Result];
const WORDS: &[Role] = &[WORD; 3];
const QUAD: Role = Fixed(Format::B64);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    // Moves and logic.
    Row::integer("mov movk movrels movreld movrelsd cvt sext", ONE, BITWISE, |x| x.bits(|a, _, _| a)),
    Row::integer("accvgpr_read accvgpr_write accvgpr_mov", ONE, BITWISE, |x| x.bits(|a, _, _| a)),
    Row::integer("cndmask", WITH_FLAG, BITWISE, |x| x.bits(|a, b, flag| if flag != 0 { b } else { a })),
    Row::integer("cselect cmov cmovk", WITH_FLAG, BITWISE, |x| x.bits(|a, b, flag| if flag != 0 { a } else { b })),
    Row::integer("not", ONE, BITWISE, |x| x.bits(|a, _, _| !a)).setting(NonZero),
    Row::integer("and", TWO, BITWISE, |x| x.bits(|a, b, _| a & b)).setting(NonZero),
    Row::integer("or", TWO, BITWISE, |x| x.bits(|a, b, _| a | b)).setting(NonZero),
    Row::integer("xor", TWO, BITWISE, |x| x.bits(|a, b, _| a ^ b)).setting(NonZero),
    Row::integer("nand", TWO, BITWISE, |x| x.bits(|a, b, _| !(a & b))).setting(NonZero),
    Row::integer("nor", TWO, BITWISE, |x| x.bits(|a, b, _| !(a | b))).setting(NonZero),
    Row::integer("xnor", TWO, BITWISE, |x| x.bits(|a, b, _| !(a ^ b))).setting(NonZero),
    Row::integer("andn1", TWO, BITWISE, |x| x.bits(|a, b, _| !a & b)).setting(NonZero),
    Row::integer("andn2", TWO, BITWISE, |x| x.bits(|a, b, _| a & !b)).setting(NonZero),
    Row::integer("orn1", TWO, BITWISE, |x| x.bits(|a, b, _| !a | b)).setting(NonZero),
    Row::integer("orn2", TWO, BITWISE, |x| x.bits(|a, b, _| a | !b)).setting(NonZero),
    Row::integer("or3", THREE, BITWISE, |x| x.bits(|a, b, c| a | b | c)),
    Row::integer("xor3", THREE, BITWISE, |x| x.bits(|a, b, c| a ^ b ^ c)),
    Row::integer("and_or", THREE, BITWISE, |x| x.bits(|a, b, c| a & b | c)),
    Row::integer("bitop3", THREE, BITWISE, look_up_bits),
    Row::integer("prng", ONE, Whole, |x| x.bits(|a, _, _| next_random(a as u32).into())),
    Row::integer("bfi", THREE, BITWISE, |x| x.bits(|a, b, c| a & b | !a & c)),

    // Shifts and fields.
    Row::integer("lshl", SHIFT, BY_SECOND, |x| shift(x, |a, b, last| a << (b & last))).setting(NonZero),
    Row::integer("lshr", SHIFT, BY_SECOND, |x| shift(x, |a, b, last| a >> (b & last))).setting(NonZero),
    Row::integer("ashr", SHIFT, BY_SECOND, |x| shift(x, |a, b, last| shift_signed(a, b & last))).setting(NonZero),
    Row::integer("lshlrev", SHIFT_REVERSED, BY_FIRST, |x| shift(x, |a, b, last| b << (a & last))),
    Row::integer("lshrrev", SHIFT_REVERSED, BY_FIRST, |x| shift(x, |a, b, last| b >> (a & last))),
    Row::integer("ashrrev", SHIFT_REVERSED, BY_FIRST, |x| shift(x, |a, b, last| shift_signed(b, a & last))),
    Row::integer("lshl_or", THREE, Routed([0, 31, 0]), |x| x.bits(|a, b, c| a << (b & 31) | c)),
    Row::integer("alignbit", THREE, Routed([0, 0, 31]), |x| x.bits(|a, b, c| (a << 32 | b) >> (c & 31))),
    Row::integer("alignbyte", THREE, Routed([0, 0, 3]), |x| x.bits(|a, b, c| (a << 32 | b) >> (8 * (c & 3)))),
    Row::integer("perm", THREE, Routed([0, 0, !0]), |x| x.bits(|a, b, c| permute_bytes(a << 32 | b, c))),
    Row::integer("bfe", THREE, Routed([0, 31, 31]), |x| extract(x, |b, c| (b, c & 31))),
    Row::integer("s_bfe", SHIFT, Routed([0, 0x7f_003f, 0]), |x| extract(x, |b, _| (b, b >> 16 & 127))).setting(NonZero),
    Row::integer("bfm", &[Count; 2], Routed([63, 63, 0]), |x| shift(x, |a, b, last| !(!0 << (a & last)) << (b & last))),
    Row::integer("bitset0", &[Count, Named], BY_FIRST, |x| shift(x, |a, b, last| b & !(1 << (a & last)))),
    Row::integer("bitset1", &[Count, Named], BY_FIRST, |x| shift(x, |a, b, last| b | 1 << (a & last))),
    Row::integer("bitcmp0", SHIFT, BY_SECOND, |x| shift(x, |a, b, last| !a >> (b & last) & 1)),
    Row::integer("bitcmp1", SHIFT, BY_SECOND, |x| shift(x, |a, b, last| a >> (b & last) & 1)),
    Row::integer("brev bfrev", ONE, BITWISE, |x| shift(x, |a, _, last| a.reverse_bits() >> (63 - last))),
    Row::integer("pack_ll", &[WORD; 2], BITWISE, |x| x.bits(|a, b, _| a & 0xffff | b << 16)),
    Row::integer("pack_lh", &[WORD; 2], BITWISE, |x| x.bits(|a, b, _| a & 0xffff | b & !0xffff)),
    Row::integer("pack_hl", &[WORD; 2], BITWISE, |x| x.bits(|a, b, _| a >> 16 | b << 16)),
    Row::integer("pack_hh", &[WORD; 2], BITWISE, |x| x.bits(|a, b, _| a >> 16 | b & !0xffff)),
    Row::integer("bitreplicate", ONE, BITWISE, |x| x.bits(|a, _, _| gather(64, |bit| a >> (bit / 2) & 1 != 0))),
    Row::integer("wqm", ONE, Whole, |x| x.bits(|a, _, _| gather(64, |bit| a >> (bit & !3) & 15 != 0))).setting(NonZero),
    Row::integer("quadmask", ONE, Whole, |x| x.bits(|a, _, _| quads(a))).setting(NonZero),

    // Counting bits. A search that finds none gives -1.
    Row::integer("bcnt", TWO, Whole, |x| x.bits(|a, b, _| u64::from(a.count_ones()) + b)),
    Row::integer("bcnt1", ONE, Whole, |x| x.bits(|a, _, _| a.count_ones().into())).setting(NonZero),
    Row::integer("bcnt0", ONE, Whole, |x| shift(x, |a, _, last| last + 1 - u64::from(a.count_ones()))).setting(NonZero),
    Row::integer("ff1 ffbl", ONE, Whole, |x| shift(x, |a, _, last| found(a.trailing_zeros(), last))),
    Row::integer("ff0", ONE, Whole, |x| shift(x, |a, _, last| found(a.trailing_ones(), last))),
    Row::integer("flbit ffbh", ONE, Whole, count_leading),
    Row::integer("mbcnt_lo", TWO, Whole, |x| count_lanes_below(x, 0)),
    Row::integer("mbcnt_hi", TWO, Whole, |x| count_lanes_below(x, 32)),

    // Sums.
    Row::integer("add add_u64", TWO, CARRIES, |x| x.bits(|a, b, _| a.wrapping_add(b))),
    Row::integer("sub sub_u64", TWO, CARRIES, |x| x.bits(|a, b, _| a.wrapping_sub(b))),
    Row::integer("subrev", TWO, CARRIES, |x| x.bits(|a, b, _| b.wrapping_sub(a))),
    Row::integer("add_co s_add addk", TWO, CARRIES, |x| overflowing(x, |a, b, _| a + b)).setting(Flag),
    Row::integer("sub_co s_sub", TWO, CARRIES, |x| overflowing(x, |a, b, _| a - b)).setting(Flag),
    Row::integer("subrev_co", TWO, CARRIES, |x| overflowing(x, |a, b, _| b - a)),
    Row::integer("addc addc_co", WITH_FLAG, CARRIES, |x| overflowing(x, |a, b, c| a + b + c)).setting(Flag),
    Row::integer("subb subb_co", WITH_FLAG, CARRIES, |x| overflowing(x, |a, b, c| a - b - c)).setting(Flag),
    Row::integer("subbrev_co", WITH_FLAG, CARRIES, |x| overflowing(x, |a, b, c| b - a - c)),
    Row::integer("lshl1_add", TWO, CARRIES, |x| overflowing(x, |a, b, _| (a << 1) + b)).setting(Flag),
    Row::integer("lshl2_add", TWO, CARRIES, |x| overflowing(x, |a, b, _| (a << 2) + b)).setting(Flag),
    Row::integer("lshl3_add", TWO, CARRIES, |x| overflowing(x, |a, b, _| (a << 3) + b)).setting(Flag),
    Row::integer("lshl4_add", TWO, CARRIES, |x| overflowing(x, |a, b, _| (a << 4) + b)).setting(Flag),
    Row::integer("add3", THREE, CARRIES, |x| x.bits(|a, b, c| a + b + c)),
    Row::integer("xad", THREE, CARRIES, |x| x.bits(|a, b, c| (a ^ b) + c)),
    Row::integer("add_lshl", THREE, Upward([0, 0, 31]), |x| x.bits(|a, b, c| (a + b) << (c & 31))),
    Row::integer("lshl_add", THREE, Upward([0, 31, 0]), |x| x.bits(|a, b, c| (a << (b & 31)) + c)),
    Row::integer("lshl_add_u64", &[Named, Count, Named], Upward([0, 7, 0]), |x| x.bits(shift_and_add_wide)),
    Row::integer("abs", ONE, Whole, |x| x.integers(|a, _, _| a.abs())).setting(NonZero),
    Row::integer("absdiff", TWO, Whole, |x| x.integers(|a, b, _| i64::from((a - b) as i32).abs())).setting(NonZero),

    // Products.
    Row::integer("mul mulk mul_lo", TWO, CARRIES, |x| x.bits(|a, b, _| a.wrapping_mul(b))),
    Row::integer("mul_hi", TWO, Whole, |x| x.integers(|a, b, _| a.wrapping_mul(b) >> 32)),
    Row::integer("mad mad_legacy", ACCUMULATE, CARRIES, |x| x.bits(|a, b, c| a.wrapping_mul(b).wrapping_add(c))),
    Row::integer("mad_u64_u32 mad_i64_i32", ACCUMULATE, CARRIES, multiply_and_add_wide),
    Row::integer("dot2 dot4 dot8 dot2c dot4c dot8c", WORDS, Whole, dot),

    // Order.
    Row::integer("cmp", TWO, Comparison, compare),
    Row::integer("min", TWO, Whole, |x| x.integers(|a, b, _| a.min(b))),
    Row::integer("max", TWO, Whole, |x| x.integers(|a, b, _| a.max(b))),
    Row::integer("s_min", TWO, Whole, |x| choose(x, |a, b| a < b)).setting(Flag),
    Row::integer("s_max", TWO, Whole, |x| choose(x, |a, b| a >= b)).setting(Flag),
    Row::integer("min3", THREE, Whole, |x| x.integers(|a, b, c| a.min(b).min(c))),
    Row::integer("max3", THREE, Whole, |x| x.integers(|a, b, c| a.max(b).max(c))),
    Row::integer("med3", THREE, Whole, |x| x.integers(|a, b, c| a.min(b).max(a.max(b).min(c)))),
    Row::integer("minmax", THREE, Whole, |x| x.integers(|a, b, c| a.min(b).max(c))),
    Row::integer("maxmin", THREE, Whole, |x| x.integers(|a, b, c| a.max(b).min(c))),

    // Pixels.
    Row::integer("sad", WORDS, Whole, sum_differences),
    Row::integer("sad_hi", WORDS, Whole, |x| x.bits(|a, b, c| (differences(a, b, 8) << 16) + c)),
    Row::integer("msad", WORDS, Whole, |x| x.bits(|a, b, c| masked_differences(a, b) + c)),
    Row::integer("qsad_pk", &[QUAD, WORD, QUAD], Whole, |x| sum_sliding(x, |a, b| differences(a, b, 8))),
    Row::integer("mqsad_pk", &[QUAD, WORD, QUAD], Whole, |x| sum_sliding(x, masked_differences)),
    Row::integer("lerp", WORDS, Whole, |x| x.bits(average_bytes)),
    Row::integer("sat_pk", &[WORD], Whole, |x| x.bits(|a, _, _| saturate_to_byte(a) | saturate_to_byte(a >> 16) << 8)),
    Row::real("cvt_off", ONE, |x| x.bits(|a, _, _| (a as i64 as f64 / 16.0).to_bits())),
];

/// Passes the position of the type's last bit, which is also the mask of a shift count.
#[inline(always)]
fn shift(batch: &mut Batch, operation: impl Fn(u64, u64, u64) -> u64) {
    let last = u64::from(batch.format.width()) - 1;
    batch.bits(|a, b, _| operation(a, b, last));
}

fn sum_differences(batch: &mut Batch) {
    let width = batch.format.width();
    batch.bits(|a, b, c| differences(a, b, width) + c);
}

fn shift_signed(value: u64, count: u64) -> u64 {
    (value as i64 >> count) as u64
}

/// The hardware takes counts up to 4, and treats greater ones as 0.
fn shift_and_add_wide(a: u64, count: u64, c: u64) -> u64 {
    (a << if count & 7 > 4 { 0 } else { count & 7 }).wrapping_add(c)
}

/// Extracts the field whose offset and width `field` makes of the second and third sources.
fn extract(batch: &mut Batch, field: fn(u64, u64) -> (u64, u64)) {
    let (last, signed) = (u64::from(batch.format.width()) - 1, matches!(batch.format, Format::Signed(_)));
    batch.bits(|value, b, c| match field(b, c) {
        (_, 0) => 0,
        (offset, width) if signed => Format::Signed(width.min(64) as u8).extend(shift_signed(value, offset & last)),
        (offset, width) => Format::Unsigned(width.min(64) as u8).extend(value >> (offset & last)),
    });
}

fn permute_bytes(bytes: u64, selectors: u64) -> u64 {
    let select = |selector: u8| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => 0u8.wrapping_sub((bytes >> (16 * (selector - 8) + 15)) as u8 & 1),
        12 => 0,
        _ => 0xff,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(select)).into()
}

fn gather(count: u32, is_set: impl Fn(u32) -> bool) -> u64 {
    (0..count).fold(0, |bits, bit| bits | u64::from(is_set(bit)) << bit)
}

/// A bit for each group of four that has one set.
fn quads(mask: u64) -> u64 {
    gather(16, |quad| mask >> (4 * quad) & 15 != 0)
}

fn found(position: u32, last: u64) -> u64 {
    if u64::from(position) > last { u64::MAX } else { position.into() }
}

/// Leading zeros, or for a signed type the leading bits that equal the sign.
fn count_leading(batch: &mut Batch) {
    let signed = matches!(batch.format, Format::Signed(_));
    shift(batch, |a, _, last| {
        let bits = if signed && (a as i64) < 0 { !a } else { a };
        found((bits << (63 - last)).leading_zeros(), last)
    });
}

fn count_lanes_below(batch: &mut Batch, first: u32) {
    batch.each_lane(&|lane, [a, b, ..]| (u64::from((a << first & ((1 << lane) - 1)).count_ones()) + b, false));
}

/// The flag says that the result does not fit the type: a carry or borrow if it is unsigned, else an overflow.
fn overflowing(batch: &mut Batch, operation: fn(i64, i64, i64) -> i64) {
    let format = batch.format;
    batch.each_lane(&|_, [a, b, c, _]| {
        let exact = operation(a as i64, b as i64, c as i64) as u64;
        (exact, format.extend(exact) != exact)
    });
}

/// The flag is bit 64 of the exact result.
fn multiply_and_add_wide(batch: &mut Batch) {
    let signed = matches!(batch.format, Format::Signed(_));
    let widen = |value: u64| if signed { i128::from(value as i64) } else { i128::from(value) };
    batch.each_lane(&|_, [a, b, c, _]| {
        let exact = widen(a) * widen(b) + widen(c);
        (exact as u64, exact >> 64 & 1 != 0)
    });
}

/// Bit K of the parameter says that the elements of source K are signed. Then so is the sum.
fn dot(batch: &mut Batch) {
    let (width, signs) = (batch.format.width() as u8, batch.parameter);
    let format =
        |source: u32, width| if signs >> source & 1 == 0 { Format::Unsigned(width) } else { Format::Signed(width) };
    batch.bits(|a, b, c| {
        let product = |at: u8| format(0, width).extend(a >> at).wrapping_mul(format(1, width).extend(b >> at));
        (0..32).step_by(width.into()).map(product).fold(format(2, 32).extend(c), u64::wrapping_add)
    });
}

fn compare(batch: &mut Batch) {
    let bias = if matches!(batch.format, Format::Signed(_)) { 1 << 63 } else { 0 };
    let condition = batch.parameter;
    batch.bits(|a, b, _| u64::from(outcome::of(a ^ bias, b ^ bias) & condition != 0));
}

fn choose(batch: &mut Batch, takes_first: fn(i64, i64) -> bool) {
    batch.each_lane(&|_, [a, b, ..]| if takes_first(a as i64, b as i64) { (a, true) } else { (b, false) });
}

/// The sum of the absolute differences of two dwords' elements.
fn differences(a: u64, reference: u64, width: u32) -> u64 {
    let element = |word: u64, at: u32| Format::Unsigned(width as u8).extend(word >> at);
    (0..32).step_by(width as usize).map(|at| element(a, at).abs_diff(element(reference, at))).sum()
}

/// Leaves out the bytes whose reference is 0.
fn masked_differences(a: u64, reference: u64) -> u64 {
    let counted = gather(32, |bit| reference >> (bit & !7) & 0xff != 0);
    differences(a & counted, reference, 8)
}

/// Four 16-bit sums, each for a dword that starts one byte further into the first source.
fn sum_sliding(batch: &mut Batch, distance: fn(u64, u64) -> u64) {
    batch.bits(|bytes, reference, sums| {
        let sum = |at: u64| distance(bytes >> (8 * at), reference) + (sums >> (16 * at) & 0xffff);
        (0..4).map(|at| (sum(at) & 0xffff) << (16 * at)).sum()
    });
}

fn average_bytes(a: u64, b: u64, round: u64) -> u64 {
    (0..32).step_by(8).map(|at| ((a >> at & 255) + (b >> at & 255) + (round >> at & 1)) >> 1 << at).sum()
}

fn saturate_to_byte(half: u64) -> u64 {
    (half as i16).clamp(0, 255) as u64
}

/// The parameter is a truth table, of which a bit of each source picks a row.
fn look_up_bits(batch: &mut Batch) {
    let table = batch.parameter;
    batch
        .bits(|a, b, c| gather(32, |bit| table >> ((a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1) & 1 != 0));
}

/// One step of the hardware's linear feedback shift register.
pub(crate) fn next_random(state: u32) -> u32 {
    if state >> 31 == 0 { state << 1 } else { state << 1 ^ 197 }
}
