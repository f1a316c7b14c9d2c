//! What build scripts pass to llc.

use std::ffi::OsString;

/// Flags that state what gpuc does in any case. Other values are refused.
#[derive(clap::Args)]
pub(super) struct Settled {
    #[arg(long, hide = true, value_parser = ["amdgcn"])]
    march: Option<String>,
    /// Code for AMDGPU is position-independent under each model, in llc too.
    #[arg(long, hide = true, value_parser = ["pic", "static", "dynamic-no-pic"])]
    relocation_model: Option<String>,
    #[arg(short = 'x', hide = true, value_name = "LANGUAGE", value_parser = ["ir"])]
    language: Option<String>,
}

/// llc writes long options with one dash. They get a second, so that an unknown one is named whole in the error, and
/// `-opaque-pointers` is not taken for `-o paque-pointers`.
pub(super) fn respell(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let (mut is_value, mut are_inputs) = (false, false);
    arguments.map(move |argument| {
        let text = argument.to_str().unwrap_or_default();
        let is_option = !is_value && !are_inputs;
        is_value = is_option && matches!(text, "-mattr" | "--mattr");
        are_inputs |= text == "--";
        if is_option && is_long_with_one_dash(text) { format!("-{text}").into() } else { argument }
    })
}

fn is_long_with_one_dash(argument: &str) -> bool {
    let name = argument.split('=').next().and_then(|flag| flag.strip_prefix('-')).unwrap_or_default().as_bytes();
    matches!(name, [b'a'..=b'z', b'a'..=b'z', ..])
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && name != b"xir"
}
