//! The names that LLVM 22 allows in `target-features`, beyond the modes that a [`Target`](crate::Target) has.

use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// Modes that gpuc's code is never in.
const NEVER_ON: [&str; 5] =
    ["architected-sgprs", "globally-addressable-scratch", "precise-memory", "tgsplit", "wavefrontsize16"];
/// Every HSA runtime provides these, so code may use them even if its input does not count on them, as Zig's does not.
const ALWAYS_PROVIDED: [&str; 5] = [
    "trap-handler",
    "unaligned-access-mode",
    "unaligned-buffer-access",
    "unaligned-ds-access",
    "unaligned-scratch-access",
];

/// These describe a processor or tune LLVM's passes. The processor's own row says what it has.
static WITHOUT_MEANING: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| Vec::from_iter(include_str!("llvm_features.txt").split_ascii_whitespace()).into_iter().collect());

/// Whether gpuc's code is right with the feature on or off. Nothing if the name is unknown.
pub(crate) fn is_met(name: &str, on: bool) -> Option<bool> {
    match name {
        _ if NEVER_ON.contains(&name) => Some(!on),
        _ if ALWAYS_PROVIDED.contains(&name) => Some(true),
        _ => WITHOUT_MEANING.contains(name).then_some(true),
    }
}
