//! Checks the shape of a wave CFG and of its masks.

use super::{Masks, Role, WaveCfg};
use cranelift_entity::{EntitySet, SecondaryMap};
use gpuc_cfg::CycleNest;
use gpuc_frontend::ir::Block;

/// Each block runs in one place, every wave block is reached, and only a header is reached backward.
pub fn verify(wave: &WaveCfg, masks: Option<&Masks>, cycles: &CycleNest) -> Result<(), String> {
    let mut copies: SecondaryMap<Block, u32> = SecondaryMap::new();
    let mut reached = EntitySet::new();
    reached.extend(wave.blocks.keys().next());
    for (block, data) in wave.blocks.iter() {
        if let Role::Body(body) = data.role {
            copies[body] += 1;
        }
        if !reached.contains(block) {
            return Err(format!("no edge leads forward to {block}"));
        }
        for &edge in data.exit.edges() {
            let target = wave.edges[edge].target;
            let role = wave.blocks.get(target).ok_or_else(|| format!("an edge of {block} leads nowhere"))?.role;
            let is_header = |body| cycles.cycle_headed_by(body).is_some();
            if target <= block && !matches!(role, Role::Body(body) if is_header(body)) {
                return Err(format!("{block} goes back to {target}, which is no header"));
            }
            if masks.is_some_and(|masks| masks.arguments(edge).len() != masks.parameters(target).len()) {
                return Err(format!("{block} gives {target} the wrong number of masks"));
            }
            reached.insert(target);
        }
    }
    match cycles.order().iter().find(|&&block| copies[block] != u32::from(!wave.only_returns(block))) {
        Some(&block) => Err(format!("{block} runs in {} places", copies[block])),
        None => Ok(()),
    }
}
