//! A GPU compiler back end: SSA kernels with any control flow to AMDGPU code objects.
//!
//! A [`Compiler`] turns text, or an [`ir::Module`] built in memory, into bytes. It opens no files and prints nothing.
//!
//! ```
//! use gpuc::{Compiler, Emit, Options};
//!
//! let text = "define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
//!                 store i32 42, ptr addrspace(1) %out
//!                 ret void
//!             }";
//! let compiler = Compiler::new(Options::new().processor("gfx1100").emit(Emit::Hsaco));
//! let output = compiler.compile_text(text)?;
//! assert!(output.bytes.starts_with(b"\x7fELF"));
//! assert_eq!(output.kernels[0].name, "answer");
//! # Ok::<(), gpuc::Error>(())
//! ```

pub mod analyze;
mod compiler;
mod error;
pub mod explain;
pub mod ir;
mod options;
mod pipeline;
mod stages;
mod statistics;
mod targets;
mod unit;

pub use compiler::{Compiler, Output, read};
pub use error::{Error, ErrorKind, Location, Warning};
pub use gpuc_frontend::{Builder, Dimension, Variable, limits};
#[doc(hidden)]
pub use options::Stress;
pub use options::{Emit, FpContract, Options, ScalarAllocator};
pub use statistics::{KernelStatistics, StageTime};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;
