//! Vectors and maps whose memory a thread keeps from one compilation to the next.
//!
//! Each thread has a [`Context`]. A [`Reused`] container takes its memory from there, and gives it back, emptied, when
//! it is dropped. So a pass declares its tables where it uses them, and a warm compiler allocates next to nothing.
//!
//! ```
//! use gpuc_buffers::Buffer;
//!
//! let squares: Buffer<u32> = (0..100).map(|side| side * side).collect();
//! drop(squares);
//! let again = Buffer::<u32>::new();
//! assert!(again.is_empty() && again.capacity() >= 100);
//! ```
#![warn(missing_docs)]

mod context;
mod erased;
mod lists;
mod reused;
mod shelves;

pub use context::{Container, Context};
pub use lists::Lists;
pub use reused::{Buffer, HashMap, HashSet, Reused, Table};
