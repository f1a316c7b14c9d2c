//! The passes after register allocation: from a list of physical instructions to the bytes of a function.
//!
//! The input is right on a machine on which each instruction is complete before the next starts. These passes make it
//! right on the real one, and short. Their order matters: from `insert_waits` on no instruction is removed, and after
//! `resolve_hazards` none is moved.

mod arrivals;
mod body;
mod clauses;
mod delays;
mod dual;
mod emit;
mod errata;
mod flow;
mod hazards;
mod layout;
mod lds_loads;
mod node;
mod program;
mod relax;
mod shorten;
#[cfg(test)]
mod tests;
mod verify;
mod waits;

pub use emit::{Code, Relocation, RelocationKind};
pub use lds_loads::Tracking;
pub use program::{Label, Options, Origin, Program};
pub use verify::Fault;

/// Lays out, completes and encodes a function.
pub fn finish(mut program: Program, options: &Options) -> Code {
    let mut body = layout::lay_out(&mut program);
    let target = &program.target;
    errata::avoid_errata(&mut body, &program);
    shorten::shorten(&mut body, target);
    dual::pair(&mut body, target);
    let registers = body.count_registers();
    waits::insert_waits(&mut body, target, registers);
    hazards::resolve_hazards(&mut body, target);
    clauses::form_clauses(&mut body, target);
    delays::insert_delays(&mut body, target);
    let relaxed = relax::relax_branches(&mut body, &program, options.branch_range);
    let registers = if relaxed { body.count_registers() } else { registers };
    emit::emit(body, *target, registers)
}
