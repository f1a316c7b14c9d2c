//! Code objects and assembly files, as "ELF Code Object" in LLVM's AMDGPUUsage describes them.
//!
//! [`Kernel::new`] describes finished code to the runtime. An [`Image`] gathers a module's kernels and variables into
//! sections, and is written as a relocatable object, as one that is ready to load, or as assembly.

mod arguments;
mod assembly;
mod elf;
mod image;
mod kernel;
mod lines;
mod linked;
mod relocatable;
mod sections;
mod subroutine;
mod symbols;

pub use arguments::Arguments;
pub use image::{Image, version};
pub use kernel::{Kernel, Resources};
pub use subroutine::{Callees, Subroutine};
