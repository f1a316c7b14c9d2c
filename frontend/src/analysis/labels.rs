//! What reports call values and blocks.

use crate::ir::{Block, Function, Value};

/// The value's name without `%`, or else its handle, such as `v7`.
pub fn value_label(function: &Function, value: Value) -> String {
    function.value_name(value).map_or_else(|| value.to_string(), |name| name.to_string())
}

/// The block's name, or else its handle, such as `block7`.
pub fn block_label(function: &Function, block: Block) -> String {
    function.block_name(block).map_or_else(|| block.to_string(), |name| name.to_string())
}
