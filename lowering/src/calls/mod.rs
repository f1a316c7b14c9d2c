//! Calls that stay calls.
//!
//! [`plan`] is the one step that looks at a whole module: it decides what is inlined, and gives fixed addresses to the
//! LDS that called functions use. Each function is then compiled alone. Preparing it applies the target's
//! [`Convention`], which leaves only dwords in numbered registers and accesses to the stack.

mod convention;
mod graph;
mod lds;
mod pieces;
mod plan;
mod stack;

pub use convention::Convention;
pub(crate) use convention::apply_convention;
pub use graph::CallGraph;
pub(crate) use plan::size_of_body;
pub use plan::{Exports, Plan, plan};
pub(crate) use stack::{lower_dynamic_allocas, make_repeated_allocas_dynamic};
