//! The HSA metadata of a code object of version 4, 5 or 6 ("Code Object V5 Metadata" in LLVM's AMDGPUUsage).
//!
//! It is a MessagePack map in an ELF note. Fields are declared in the order of their keys, as LLVM writes them.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// The name of the note.
pub const NOTE_NAME: &[u8] = b"AMDGPU";
/// `NT_AMDGPU_METADATA`, the type of the note.
pub const NOTE_TYPE: u32 = 32;

/// Declares a map whose keys may be missing. A field marked `optional` is not written while it has its default value.
macro_rules! map {
    ($(#[$doc:meta])* $name:ident { $($key:literal $(, $skip:literal)? => $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name {
            $(#[serde(rename = $key $(, skip_serializing_if = $skip)?)] pub $field: $type,)*
        }
    };
}

/// Named in the rows below, for `skip_serializing_if`.
fn optional<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

map! {
    /// `target` is the triple and the target id, as in `amdgcn-amd-amdhsa--gfx942`. `version` is `[1, 2]`, or
    /// `[1, 1]` in a code object of version 4.
    Metadata {
        "amdhsa.kernels" => kernels: Vec<Kernel>,
        "amdhsa.printf", "optional" => printf: Vec<String>,
        "amdhsa.target" => target: String,
        "amdhsa.version" => version: [u32; 2],
    }
}

map! {
    /// `symbol` names the descriptor: the kernel's name and `.kd`.
    Kernel {
        ".agpr_count", "optional" => agpr_count: Option<u32>,
        ".args" => args: Vec<Argument>,
        ".group_segment_fixed_size" => group_segment_fixed_size: u32,
        ".kernarg_segment_align" => kernarg_segment_align: u32,
        ".kernarg_segment_size" => kernarg_segment_size: u32,
        ".kind", "optional" => kind: Option<String>,
        ".language", "optional" => language: Option<String>,
        ".language_version", "optional" => language_version: Option<[u32; 2]>,
        ".max_flat_workgroup_size" => max_flat_workgroup_size: u32,
        ".name" => name: String,
        ".private_segment_fixed_size" => private_segment_fixed_size: u32,
        ".reqd_workgroup_size", "optional" => reqd_workgroup_size: Option<[u32; 3]>,
        ".sgpr_count" => sgpr_count: u32,
        ".sgpr_spill_count" => sgpr_spill_count: u32,
        ".symbol" => symbol: String,
        ".uniform_work_group_size", "optional" => uniform_work_group_size: Option<u32>,
        ".uses_dynamic_stack" => uses_dynamic_stack: bool,
        ".vec_type_hint", "optional" => vec_type_hint: Option<String>,
        ".vgpr_count" => vgpr_count: u32,
        ".vgpr_spill_count" => vgpr_spill_count: u32,
        ".wavefront_size" => wavefront_size: u32,
        ".workgroup_processor_mode", "optional" => workgroup_processor_mode: Option<u32>,
        ".workgroup_size_hint", "optional" => workgroup_size_hint: Option<[u32; 3]>,
    }
}

map! {
    /// `value_kind` is `by_value`, `global_buffer`, `dynamic_shared_pointer`, `image`, `sampler`, `pipe`, `queue`,
    /// or one of those that start with `hidden_`.
    Argument {
        ".access", "optional" => access: Option<SmolStr>,
        ".actual_access", "optional" => actual_access: Option<SmolStr>,
        ".address_space", "optional" => address_space: Option<SmolStr>,
        ".is_const", "optional" => is_const: bool,
        ".is_pipe", "optional" => is_pipe: bool,
        ".is_restrict", "optional" => is_restrict: bool,
        ".is_volatile", "optional" => is_volatile: bool,
        ".name", "optional" => name: Option<String>,
        ".offset" => offset: u32,
        ".pointee_align", "optional" => pointee_align: Option<u32>,
        ".size" => size: u32,
        ".type_name", "optional" => type_name: Option<String>,
        ".value_kind" => value_kind: SmolStr,
    }
}

impl Argument {
    /// Whether the runtime supplies the value, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }
}
