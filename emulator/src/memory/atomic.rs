//! What each atomic operation makes of the value in memory.

use crate::alu::Format;
use crate::alu::float::{Float, Rounding};

/// The new value, from the type, the old value and the instruction's two data operands.
type Update = fn(Format, u64, u64, u64) -> u64;

#[rustfmt::skip]
const UPDATES: &[(&str, Update)] = &[
    ("swap wrxchg wrxchg2 wrxchg2st64", |_, _, data, _| data),
    ("cmpswap cmpstore", |format, old, new, expected| if is_equal(format, old, expected) { new } else { old }),
    ("cmpst", |format, old, expected, new| if is_equal(format, old, expected) { new } else { old }),
    ("add", |format, old, data, _| format.float().map_or(old.wrapping_add(data), |float| add(float, old, data))),
    ("pk_add", add_pair),
    ("sub", |_, old, data, _| old.wrapping_sub(data)),
    ("rsub", |_, old, data, _| data.wrapping_sub(old)),
    ("csub", |_, old, data, _| old.saturating_sub(data)),
    ("inc", |_, old, limit, _| if old >= limit { 0 } else { old + 1 }),
    ("dec", |_, old, limit, _| if old == 0 || old > limit { limit } else { old - 1 }),
    ("and", |_, old, data, _| old & data),
    ("or", |_, old, data, _| old | data),
    ("xor", |_, old, data, _| old ^ data),
    ("mskor", |_, old, clear, set| old & !clear | set),
    ("min smin umin", |format, old, data, _| extreme(format, old, data, std::cmp::Ordering::Less)),
    ("max smax umax", |format, old, data, _| extreme(format, old, data, std::cmp::Ordering::Greater)),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Atomic {
    update: Update,
    format: Format,
}

impl Atomic {
    pub fn find(stem: &str, format: Format) -> Option<Self> {
        let &(_, update) = UPDATES.iter().find(|(names, _)| names.split(' ').any(|name| name == stem))?;
        Some(Self { update, format })
    }

    pub fn apply(self, old: u64, data: [u64; 2]) -> u64 {
        (self.update)(self.format, old, data[0], data[1])
    }
}

fn is_equal(format: Format, a: u64, b: u64) -> bool {
    format.float().map_or(a == b, |float| float.decode(a) == float.decode(b))
}

fn add(float: Float, a: u64, b: u64) -> u64 {
    float.encode(float.decode(a) + float.decode(b), Rounding::Nearest)
}

fn add_pair(format: Format, old: u64, data: u64, _: u64) -> u64 {
    let float = format.float().expect("packed atomics add floats");
    [0, 16].iter().map(|at| add(float, old >> at & 0xffff, data >> at & 0xffff) << at).sum()
}

/// A number wins over a NaN.
fn extreme(format: Format, old: u64, data: u64, wanted: std::cmp::Ordering) -> u64 {
    let takes_data = match format {
        Format::Float(float) => {
            let (old, data) = (float.decode(old), float.decode(data));
            !data.is_nan() && (old.is_nan() || data.total_cmp(&old) == wanted)
        }
        Format::Signed(_) => (format.extend(data) as i64).cmp(&(format.extend(old) as i64)) == wanted,
        _ => data.cmp(&old) == wanted,
    };
    if takes_data { data } else { old }
}
