//! Rewrites prepared IR into the few types and operations that instruction selection takes, which `legal.rs` lists.
//!
//! One pass in block order writes a new function through the simplifying [`Builder`], in two layers. The upper one
//! takes vectors and aggregates apart into scalars. The lower one, which the builder calls for every operation,
//! expands a scalar operation that is not legal into simpler ones, which need not be legal either. Dead code goes
//! afterwards. The cost is linear in the size of the result.
//!
//! ```text
//! %s = add <2 x i8> %a, %b        %s0 = add i32 %a, %b
//!                           =>    %s1 = add i32 (lshr %a, 8), (lshr %b, 8)
//! ```

mod aggregates;
mod blocks;
mod convert;
mod divide;
mod elementwise;
mod float;
mod instructions;
mod integer;
mod legal;
mod memory;
mod pieces;
mod registers;
mod scalar;
mod trim;
mod usage;
mod vectors;
mod wide;

pub use crate::simplify::{Builder, Term, Terms, container};
pub use legal::check;

use crate::edit::remove_dead_code;
use crate::simplify::KnownBits;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Aggregates, Function, Node, Type};

/// A kernel in legal IR, with what is known of the bits of its values.
pub struct Legal {
    pub function: Function,
    pub known: KnownBits,
}

/// What legalization asks of a target.
pub trait Rules {
    /// Whether pairs of this float can be added and multiplied in one instruction.
    fn packs(&self, element: Type) -> bool;

    /// Where a kernel's argument lies, in memory that does not change.
    fn argument_address<'a>(&self, builder: &'a Builder<'a>, index: usize) -> Term<'a>;

    /// Rewrites an intrinsic, or an operation that is not legal and has no expansion that suits every target: division,
    /// the transcendental functions, `Frexp` and casts between address spaces. `None` leaves an intrinsic as it is.
    /// It is also offered the rounding of an `f32` to `bf16`, which it may decline.
    ///
    /// An operation with two results is asked for each, with that result's type. A vector comes as `<2 x f16>`, as a
    /// tuple or as an integer of its size.
    fn expand<'a>(&self, builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>>;
}

/// Takes a kernel in which every block is reachable and comes after its dominators. Adds to `built` how many values it
/// made, even if it fails.
pub fn legalize(
    kernel: &Function,
    analyses: &mut Analyses,
    aggregates: &Aggregates,
    rules: &dyn Rules,
    built: &mut usize,
) -> Result<Legal, Diagnostic> {
    let dominators = (kernel.block_count() > 1).then(|| analyses.of(kernel).dominators());
    let expander = scalar::Scalars(rules);
    let builder = Builder::new(kernel, dominators, Some(&expander));
    instructions::Legalizer::new(kernel, aggregates, rules, &builder).rewrite_blocks(dominators);
    *built += builder.value_count();
    let (mut function, mut known) = builder.finish()?;
    remove_dead_code(&mut function);
    trim::trim_loads(&mut function, &mut known);
    known.catch_up(&function);
    Ok(Legal { function, known })
}
