//! Turns a program's items into blocks with as few branches as its order allows. Linear.
//!
//! Jumps go straight through empty blocks, code that nothing reaches is dropped, and a branch round a jump is inverted:
//!
//! ```text
//!     s_cbranch_scc1 a                  s_cbranch_scc0 b
//!     s_branch b              =>    a:
//! a:
//! ```

use std::ops::Range;

use gpuc_isa_amdgpu::{Counters, Features, Instruction, Opcode, Operand, Target, WaitCounts};
use rustc_hash::FxHashSet;

use super::body::{Address, Body};
use super::node::{Link, Node};
use super::program::{Item, Label, Program};

/// Items that run one after the other, and where control goes then.
struct Run {
    items: Range<usize>,
    label: Option<Label>,
    condition: Option<(Opcode, usize)>,
    /// `None` ends the wave.
    next: Option<usize>,
}

pub(super) fn lay_out(program: &Program) -> Body {
    let mut runs = split(&program.items);
    thread_jumps(&mut runs);
    let order = reachable(&runs);
    choose_branches(&mut runs, &order);
    build(program, &runs, &order)
}

/// The branch that is taken exactly when this one is not.
pub(crate) fn inverse(branch: Opcode) -> Opcode {
    match branch {
        Opcode::SCbranchScc0 => Opcode::SCbranchScc1,
        Opcode::SCbranchScc1 => Opcode::SCbranchScc0,
        Opcode::SCbranchVccz => Opcode::SCbranchVccnz,
        Opcode::SCbranchVccnz => Opcode::SCbranchVccz,
        Opcode::SCbranchExecz => Opcode::SCbranchExecnz,
        Opcode::SCbranchExecnz => Opcode::SCbranchExecz,
        _ => unreachable!("{branch:?} is a conditional branch"),
    }
}

fn split(items: &[Item]) -> Vec<Run> {
    let (mut runs, mut labelled, mut branches) = (Vec::new(), Vec::new(), Vec::new());
    let (mut start, mut label) = (0, None);
    for (index, item) in items.iter().enumerate() {
        let mut next = Some(runs.len() + 1);
        match *item {
            Item::Label(label) => {
                labelled.resize(labelled.len().max(label.0 as usize + 1), None);
                labelled[label.0 as usize] = next;
            }
            Item::Branch { opcode, target } => branches.push((runs.len(), opcode, target)),
            Item::Instruction(Instruction { opcode: Opcode::SEndpgm, .. }) => next = None,
            _ => continue,
        }
        runs.push(Run { items: start..index, label, condition: None, next });
        if let Item::Label(next) = *item {
            label = Some(next);
        }
        start = index + 1;
    }
    runs.push(Run { items: start..items.len(), label, condition: None, next: None });
    for (run, opcode, label) in branches {
        let target = labelled.get(label.0 as usize).copied().flatten().expect("every branch goes to a label");
        if opcode == Opcode::SBranch {
            runs[run].next = Some(target)
        } else {
            runs[run].condition = Some((opcode, target))
        }
    }
    runs
}

fn thread_jumps(runs: &mut [Run]) {
    let mut destinations: Vec<Option<usize>> = vec![None; runs.len()];
    let mut path = Vec::new();
    for first in 0..runs.len() {
        let mut run = first;
        // A run on the path is its own destination for now, which ends the walk round a cycle of empty runs.
        let destination = loop {
            if let Some(known) = destinations[run] {
                break known;
            }
            destinations[run] = Some(run);
            path.push(run);
            match &runs[run] {
                Run { items, condition: None, next: Some(next), .. } if items.is_empty() => run = *next,
                _ => break run,
            }
        };
        path.drain(..).for_each(|run| destinations[run] = Some(destination));
    }
    for run in runs {
        run.next = run.next.and_then(|next| destinations[next]);
        run.condition = run.condition.and_then(|(opcode, target)| Some((opcode, destinations[target]?)));
        run.condition.take_if(|(_, target)| Some(*target) == run.next);
    }
}

fn reachable(runs: &[Run]) -> Vec<usize> {
    let (mut reached, mut stack) = (vec![false; runs.len()], vec![0]);
    while let Some(run) = stack.pop() {
        if !std::mem::replace(&mut reached[run], true) {
            stack.extend(runs[run].next.into_iter().chain(runs[run].condition.map(|(_, target)| target)));
        }
    }
    (0..runs.len()).filter(|&run| reached[run]).collect()
}

/// Makes a run fall through if either of its ways out can, and end the wave instead of jumping to where it ends.
fn choose_branches(runs: &mut [Run], order: &[usize]) {
    for pair in order.windows(2) {
        let (run, following) = (pair[0], pair[1]);
        let Some(next) = runs[run].next.filter(|&next| next != following) else { continue };
        match runs[run].condition {
            Some((opcode, target)) if target == following => {
                (runs[run].condition, runs[run].next) = (Some((inverse(opcode), next)), Some(following));
            }
            _ if runs[next].items.is_empty() && runs[next].condition.is_none() && runs[next].next.is_none() => {
                runs[run].next = None;
            }
            _ => {}
        }
    }
}

fn build(program: &Program, runs: &[Run], order: &[usize]) -> Body {
    let jump = |place: usize| runs[order[place]].next.filter(|next| order.get(place + 1) != Some(next));
    let mut is_target = vec![false; runs.len()];
    for (place, &run) in order.iter().enumerate() {
        runs[run]
            .condition
            .map(|(_, target)| target)
            .into_iter()
            .chain(jump(place))
            .for_each(|run| is_target[run] = true);
    }

    // Room for what the later passes add.
    let nodes = Vec::with_capacity(program.items.len() * 5 / 4 + 8);
    let mut body = Body { nodes, bounds: vec![0], addresses: Vec::new() };
    let mut blocks = vec![0; runs.len()];
    let imports = program.imports.iter().copied().collect();
    for (place, &index) in order.iter().enumerate() {
        let run = &runs[index];
        if is_target[index] {
            end_block(&mut body);
        }
        blocks[index] = body.block_count() as u32;
        let start = body.nodes.len();
        program.items[run.items.clone()].iter().for_each(|item| expand(item, &program.target, &imports, &mut body));
        for (opcode, target) in run.condition.into_iter().chain(jump(place).map(|next| (Opcode::SBranch, next))) {
            let branch = Node::new(Instruction::control(opcode, 0), program.target.wave);
            body.nodes.push(branch.linked(Link::Branch(target as u32)));
            end_block(&mut body);
        }
        if run.next.is_none() {
            body.nodes.push(Node::control(Opcode::SEndpgm, 0));
            end_block(&mut body);
        }
        body.nodes[start..].iter_mut().for_each(|node| node.label = run.label);
    }
    for &end in &body.bounds[1..] {
        if let Link::Branch(target) = &mut body.nodes[end as usize - 1].link {
            *target = blocks[*target as usize];
        }
    }
    body
}

fn end_block(body: &mut Body) {
    if body.bounds.last() != Some(&(body.nodes.len() as u32)) {
        body.bounds.push(body.nodes.len() as u32);
    }
}

fn expand(item: &Item, target: &Target, imports: &FxHashSet<u32>, body: &mut Body) {
    match *item {
        Item::Instruction(ref instruction) => Node::append(&mut body.nodes, instruction, target.wave),
        Item::Wait(counters) => expand_fence(counters, target, &mut body.nodes),
        Item::Address { sgpr, symbol, addend } => {
            let is_entry = imports.contains(&symbol);
            let address = body.addresses.len() as u32;
            body.addresses.push(Address { symbol, addend: if is_entry { 0 } else { addend }, is_entry });
            let [origin, low, high] = relative_address(sgpr, Operand::Literal(0), target);
            body.nodes.extend([origin, low.linked(Link::AddressLow(address)), high.linked(Link::AddressHigh(address))]);
            if is_entry {
                let pair = [Operand::Sgpr(sgpr)];
                body.nodes.push(Node::new(Instruction::new(Opcode::SLoadDwordx2, &pair, &pair), target.wave));
            }
            if is_entry && addend != 0 {
                let halves = [addend, addend >> 31].map(|half| Operand::constant32(half as u32));
                body.nodes.extend(add_to_pair(sgpr, halves, target));
            }
        }
        Item::Label(_) | Item::Branch { .. } => unreachable!("labels and branches lie between runs"),
    }
}

/// Adds a distance to the program counter, in the pair that starts at `sgpr`. Its low half is a literal to be filled in.
pub(super) fn relative_address(sgpr: u8, high_half: Operand, target: &Target) -> [Node; 3] {
    let origin = Node::new(Instruction::new(Opcode::SGetpcB64, &[Operand::Sgpr(sgpr)], &[]), target.wave);
    let [low, high] = add_to_pair(sgpr, [Operand::Literal(0), high_half], target);
    [origin.linked(Link::Origin), low, high]
}

fn add_to_pair(sgpr: u8, [low, high]: [Operand; 2], target: &Target) -> [Node; 2] {
    [(Opcode::SAddU32, Operand::Sgpr(sgpr), low), (Opcode::SAddcU32, Operand::Sgpr(sgpr + 1), high)].map(
        |(opcode, register, half)| Node::new(Instruction::new(opcode, &[register], &[register, half]), target.wave),
    )
}

fn expand_fence(mut counters: Counters, target: &Target, nodes: &mut Vec<Node>) {
    if counters.contains(Counters::VS) && !target.has(Features::STORE_COUNTER) {
        counters = counters.difference(Counters::VS) | Counters::VM;
    }
    let none = WaitCounts::none(target.generation());
    let count = |counter, most| if counters.contains(counter) { 0 } else { most };
    let counts = WaitCounts { vm: count(Counters::VM, none.vm), lgkm: count(Counters::LGKM, none.lgkm), ..none };
    nodes.push(Node::control(Opcode::SWaitcnt, counts.encode(target.generation())));
    if counters.contains(Counters::VS) {
        let stores = Instruction::new(Opcode::SWaitcntVscnt, &[], &[Operand::NULL]);
        nodes.push(Node::new(stores, target.wave));
    }
}
