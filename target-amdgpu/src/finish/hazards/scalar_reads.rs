//! Waits for the scalar results that RDNA4 does not track ([`Errata::SCALAR_READ`](gpuc_isa_amdgpu::Errata)).
//!
//! Once vector arithmetic has read either register of a pair, arithmetic that reads a later write of that pair has to
//! wait for it. The rules are those of LLVM's `AMDGPUWaitSGPRHazards`, and flow to a fixed point.
//!
//! ```text
//! v_add_f32 v0, s0, v0           v_add_f32 v0, s0, v0
//! s_mov_b32 s0, 0          =>    s_mov_b32 s0, 0
//! v_add_f32 v0, s0, v0           s_wait_alu sa_sdst(0)
//!                                v_add_f32 v0, s0, v0
//! ```

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{Format, Opcode, Unit};

use super::forwarding::{SA_SDST, VA_SDST, VA_VCC, dependence_wait};
use crate::abi::convention::RETURN_ADDRESS;
use crate::finish::body::{Body, Insertions, issues};
use crate::finish::flow;
use crate::finish::node::{NUMBERED, Node, Scalars, VCC};

const TRACKED: Scalars = NUMBERED | VCC;
/// The first register of each pair.
const EVEN: Scalars = Scalars::MAX / 3;

pub(super) fn await_scalars(body: &mut Body) {
    let mut fields = Buffer::filled(0, body.nodes.len());
    flow::solve(body, |block, state: &mut Writes| {
        if block == 0 && body.is_subroutine {
            // The call itself has written the return address.
            state.exposed = TRACKED;
            state.by_scalar |= 3 << RETURN_ADDRESS;
        }
        let mut index = body.range(block).start;
        for issue in issues(body.block(block)) {
            fields[index] = state.advance(issue);
            index += issue.len();
        }
    });
    let needed = fields.iter().enumerate().filter(|(_, fields)| **fields != 0);
    body.insert(&needed.map(|(index, &fields)| (index, dependence_wait(fields))).collect::<Insertions>());
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Writes {
    /// The pairs that vector arithmetic has read.
    exposed: Scalars,
    /// What has been written to those since, by scalar and by vector arithmetic.
    by_scalar: Scalars,
    by_vector: Scalars,
}

impl flow::State for Writes {
    fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        self.exposed |= other.exposed;
        self.by_scalar |= other.by_scalar;
        self.by_vector |= other.by_vector;
        *self != before
    }
}

impl Writes {
    /// Gives the fields that have to be waited for before an instruction or a pair.
    fn advance(&mut self, issue: &[Node]) -> u16 {
        let node = &issue[0];
        let (reads, writes) = (issue.iter().fold(0, |all, node| all | node.scalar_reads) & TRACKED, node.scalar_writes);
        let fields = match node.unit {
            _ if node.leaves_function() => self.settle(TRACKED, TRACKED),
            Unit::VectorAlu => self.settle(reads, reads),
            Unit::ScalarAlu | Unit::Control => {
                // The scalar unit waits for what vector arithmetic writes.
                [VCC, NUMBERED]
                    .into_iter()
                    .filter(|&group| reads & self.exposed & group != 0)
                    .for_each(|group| self.by_vector &= !group);
                self.settle(reads, 0)
            }
            _ if node.unit == Unit::ScalarMemory || node.opcode().info().format == Format::Mubuf => {
                (self.by_scalar, self.by_vector) = (0, 0);
                0
            }
            _ => 0,
        };
        if node.is_valu() {
            let pairs = (reads | reads >> 1) & EVEN;
            self.exposed |= pairs | pairs << 1;
            self.by_vector |= writes & self.exposed;
        } else if node.unit == Unit::ScalarAlu {
            self.exposed |= if node.opcode() == Opcode::SSwappcB64 { TRACKED } else { 0 };
            self.by_scalar |= writes & self.exposed;
        }
        fields
    }

    /// Waits for the scalar unit's writes among the first registers, and the vector unit's among the second.
    fn settle(&mut self, of_scalar: Scalars, of_vector: Scalars) -> u16 {
        let mut fields = 0;
        if self.by_scalar & of_scalar != 0 {
            (fields, self.by_scalar) = (SA_SDST, 0);
        }
        for (field, group) in [(VA_VCC, VCC), (VA_SDST, NUMBERED)] {
            if self.by_vector & of_vector & group != 0 {
                fields |= field;
                self.by_vector &= !group;
            }
        }
        fields
    }
}
