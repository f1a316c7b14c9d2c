//! Comparing the memory that two runs leave: integers exactly, and floats within the error that the kernels allow.

use super::recipes::Element;

/// One buffer after a reference run, beside what it held before.
pub struct Expected<'a> {
    pub element: Element,
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// The bits that the reference leaves undefined. Empty if it does not tell.
    pub undefined: &'a [u8],
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Self::Bytes => 1,
            Self::Half | Self::Brain => 2,
            Self::Single | Self::Pixel => 4,
            Self::Double => 8,
        }
    }

    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::Bytes => bits as f64,
            Self::Half => half::f16::from_bits(bits as u16).into(),
            Self::Brain => half::bf16::from_bits(bits as u16).into(),
            Self::Single | Self::Pixel => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    fn relative_error(self, single: f64) -> f64 {
        match self {
            Self::Bytes => 0.0,
            Self::Half => 4.0 * f64::from(half::f16::EPSILON),
            Self::Brain => 2.0 * f64::from(half::bf16::EPSILON),
            Self::Single | Self::Pixel => single,
            Self::Double => 1e-12,
        }
    }
}

impl Expected<'_> {
    /// An error is measured against the value, or against the median of the written values if that is greater, since a
    /// small result is often the difference of larger ones. `single` is the error that an `f32` may have.
    pub fn compare(&self, found: &[u8], single: f64) -> Result<(), String> {
        if self.after == found {
            return Ok(());
        }
        let (element, size) = (self.element, self.element.size());
        let is_checked = |&at: &usize| {
            let is_defined = self.undefined.get(at..at + size).is_none_or(|bits| bits.iter().all(|&byte| byte == 0));
            let is_written = [self.after, found].iter().any(|bytes| bytes[at..at + size] != self.before[at..at + size]);
            is_defined && is_written && (element != Element::Pixel || at % 24 < 16)
        };
        let value = |bytes: &[u8], at: usize| element.decode(&bytes[at..at + size]);
        let places: Vec<_> = (0..found.len()).step_by(size).filter(is_checked).collect();
        let mut magnitudes: Vec<_> =
            places.iter().map(|&at| value(self.after, at).abs()).filter(|value| value.is_normal()).collect();
        magnitudes.sort_by(f64::total_cmp);
        let median = magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(0.0);
        let is_close = |expected: f64, found: f64| {
            let bound = element.relative_error(single) * expected.abs().max(median);
            expected == found
                || expected.is_nan() && found.is_nan()
                || expected.is_finite() && (expected - found).abs() <= bound
        };
        let wrong: Vec<_> =
            places.iter().copied().filter(|&at| !is_close(value(self.after, at), value(found, at))).collect();
        let Some(&at) = wrong.first() else { return Ok(()) };
        let (count, total, expected, found) = (wrong.len(), places.len(), value(self.after, at), value(found, at));
        Err(format!("{count} of {total} values differ; at byte {at}, {found:e} should be {expected:e}"))
    }
}

#[test]
fn a_comparison_allows_rounding_and_nothing_more() {
    let bytes = |values: [f32; 4]| values.map(f32::to_le_bytes).concat();
    let (before, after) = (bytes([0.0; 4]), bytes([1.0, 2.0, f32::NAN, 0.0]));
    let agrees = |element, values| {
        let expected = Expected { element, before: &before, after: &after, undefined: &[] };
        expected.compare(&bytes(values), 1e-4).is_ok()
    };
    assert!(agrees(Element::Single, [1.000_01, 2.0, -f32::NAN, 0.0]));
    assert!(!agrees(Element::Bytes, [1.000_01, 2.0, f32::NAN, 0.0]));
    assert!(!agrees(Element::Single, [1.01, 2.0, f32::NAN, 0.0]));
    assert!(!agrees(Element::Single, [1.0, 2.0, 3.0, 0.0]));
    assert!(!agrees(Element::Single, [f32::NAN, 2.0, f32::NAN, 0.0]));
    assert!(!agrees(Element::Single, [1.0, 2.0, f32::NAN, 0.5]));
}
