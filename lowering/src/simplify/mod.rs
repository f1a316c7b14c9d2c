//! A builder that simplifies as it emits: constant folding, algebraic identities, known bits and value numbering.
//!
//! Code is written with [`Term`]s, as in `(x >> 16) & 1`. Each operation is folded to a constant if it can be, else
//! expanded if it is not legal, else rewritten by the rules of its family, else looked up among the values that
//! dominate it, and only then appended. A rule looks at a bounded number of operands, so the cost is constant.

mod address;
mod builder;
mod compare;
mod constant;
mod dwords;
mod float;
mod integer;
mod known;
mod numbering;
mod rebuild;
mod reinterpret;
mod term;

pub(crate) use address::PAGE;
pub use builder::Builder;
pub(crate) use builder::Expander;
pub(crate) use compare::unsigned;
pub use constant::fold_integers;
pub(crate) use constant::holds;
pub(crate) use dwords::{HALVES, dword_count};
pub use dwords::{Terms, container};
pub(crate) use known::greatest_workitem_id;
pub use known::{Known, KnownBits, low_mask, sign_extend};
pub(crate) use numbering::Numbering;
pub use rebuild::simplify;
pub use term::{Operand, Term};

use gpuc_frontend::ir::{Node, Opcode::*};

/// A simpler form of a legal operation, whose constant operand comes last if it commutes.
fn rewrite<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    match (node.opcode, operands) {
        (Add | Sub | Mul | UMulHigh | And | Or | Xor | Shl | LShr | AShr | UMin | UMax | SMin | SMax, &[x, y]) => {
            integer::binary(node, x, y)
        }
        (Abs | Ctlz | Cttz | Fshr, _) => integer::other(node, operands),
        (ICmp, &[x, y]) => compare::integers(node, x, y),
        (Select, &[condition, x, y]) => {
            compare::select(condition, x, y).or_else(|| float::extremum(node.flags, condition, x, y))
        }
        (Offset, &[base, index]) => address::offset(node, base, index),
        (Trunc | ZExt | SExt | Bitcast | PtrToInt | IntToPtr | AddressSpaceCast, &[x]) => reinterpret::cast(node, x),
        (Compose, _) => reinterpret::compose(node.ty, operands),
        _ => float::rewrite(node, operands),
    }
}
