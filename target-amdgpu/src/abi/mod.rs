//! What a function's code agrees on with the hardware, the runtime and other code.

mod arguments;
pub(crate) mod convention;
mod entry;
mod frame;
mod preload;

pub use arguments::{ArgumentLayout, ArgumentSlot};
pub use convention::CONVENTION;
pub use entry::{Entry, ScratchInputs};
pub(crate) use entry::{WORKITEM_ID_BITS, WORKITEM_IDS};
pub use frame::Frame;
pub(crate) use frame::check_scratch;
