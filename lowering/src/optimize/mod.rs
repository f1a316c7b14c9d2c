//! The small part of a middle end that GPU kernels live on. It takes and gives prepared IR.
//!
//! The steps run in one order, and a kernel that has been through LLVM's optimiser skips them all. The same threads
//! meet at each convergent operation afterwards. Algebra, and chains of inserts, extracts and shuffles, are left to the
//! simplifier, through which legalization writes every instruction. [`pack`] comes last, on legal IR.

mod addresses;
mod assumptions;
mod fields;
mod fold;
mod forward;
mod loops;
mod pack;
mod ranges;
mod selects;
mod sink;
mod sums;
mod weight;

pub use pack::pack;

use crate::edit::{remove_dead_code, tidy};
use crate::prepare::promote_again;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Function, Intrinsic, Module, Opcode, Type, Unrolling};
use loops::{Loops, Unroller};

/// Each step on loops is done for so many levels of a nest, from the innermost.
const MOST_LEVELS: usize = 4;

/// Whether a prepared kernel is raw, or asks for unrolling.
///
/// LLVM's optimiser marks a kernel with the services that it does not use, and moves the tests of loops to their ends.
pub fn has_work(function: &Function, analyses: &mut Analyses) -> bool {
    // Whole-wave code must stay in its block, and nothing may move once it has been gathered.
    if function.summary().has(Intrinsic::WholeWave) {
        return false;
    }
    let asks = |block| function[function.terminator(block)].unrolling().is_request();
    function.attributes.unused_services.is_empty()
        || function.blocks().any(asks)
        || Loops::find(function, analyses).are_mostly_tested_first(function)
}

/// Gives the reason for each loop that asks to be unrolled and is not.
pub fn optimize(module: &Module, function: &mut Function, analyses: &mut Analyses) -> Vec<Diagnostic> {
    let assumed = assumptions::take_assumptions(function);
    if fields::split_aggregates(&module.aggregates, function) {
        tidy(function);
    }
    clean_up(module, function, analyses);
    let mut loops = Loops::find(function, analyses);
    for step in [loops::rotate, loops::hoist] {
        for _ in 0..MOST_LEVELS {
            if !step(function, analyses, &loops) {
                break;
            }
            tidy(function);
            loops = Loops::find(function, analyses);
        }
    }
    let mut unroller = Unroller::new(module, &assumed);
    for _ in 0..MOST_LEVELS {
        if !unroller.unroll(function, analyses, &loops) {
            break;
        }
        tidy(function);
        clean_up(module, function, analyses);
        if function.summary().has(Opcode::Alloca) && promote_again(module, function) {
            clean_up(module, function, analyses);
        }
        loops = Loops::find(function, analyses);
    }
    addresses::reduce_addresses(module, function, analyses, &loops, &assumed);
    remove_dead_code(function);
    sink::sink(function, &loops);
    let refusals = unroller.into_refusals(function, &loops);
    for block in function.blocks() {
        let terminator = function.terminator(block);
        if function[terminator].unrolling().is_request() {
            function[terminator].set_unrolling(Unrolling::Unspecified);
        }
    }
    refusals
}

fn clean_up(module: &Module, function: &mut Function, analyses: &mut Analyses) {
    let folded = fold::fold(module, function, analyses);
    remove_dead_code(function);
    if selects::flatten_diamonds(function) || folded {
        tidy(function);
    }
}

/// A scalar integer or pointer that an immediate can hold.
#[inline]
fn is_word(ty: Type) -> bool {
    (ty.is_int() || ty.is_pointer()) && !ty.is_vector() && ty.bits() <= 64
}
