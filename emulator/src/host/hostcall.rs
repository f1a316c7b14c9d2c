//! The host's side of `__ockl_hostcall_internal` in ROCm 6's device libraries, with the one service that prints.
//!
//! A wave pops a packet from a free stack, fills a payload for each lane, pushes it on a ready stack, and waits until
//! the host clears its flag. A message may take many packets.

use std::collections::HashMap;

use super::format::{Words, print_words};
use crate::address::HOSTCALL_BUFFER;
use crate::error::Checked;
use crate::memory::{Bytes, GlobalMemory, Region};
use crate::wave::{Tracked, lanes_of};
use crate::{FaultKind, Printed};

/// One for each wave of a workgroup, at the least. A stack's top is an index, with a tag above it.
const PACKETS: u64 = 64;
const READY_STACK: u64 = HOSTCALL_BUFFER + 32;
const DOORBELL: u64 = HOSTCALL_BUFFER + 64;
const HEADERS: u64 = HOSTCALL_BUFFER + 128;
/// A header starts with the next packet of its stack. These fields follow.
const ACTIVE_LANES: u64 = 8;
const SERVICE: u64 = 16;
const READY_FLAG: u64 = 20;
const HEADER_SIZE: u64 = 24;
const PAYLOADS: u64 = HEADERS + PACKETS * HEADER_SIZE;
const LANE_SIZE: u64 = 64;
const PAYLOAD_SIZE: u64 = 64 * LANE_SIZE;
const PRINTF_SERVICE: u32 = 2;

/// The first word of a lane's payload has these flags, the number of further words, and the message's id.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const LENGTH_SHIFT: u32 = 5;
const ID_SHIFT: u32 = 8;

#[derive(Default)]
pub(super) struct Listener {
    messages: HashMap<u64, Vec<u8>>,
    next_id: u64,
}

impl Listener {
    pub fn new(regions: &mut Vec<Region>) -> Self {
        let mut bytes = Bytes::defined(vec![0; (PAYLOADS + PACKETS * PAYLOAD_SIZE - HOSTCALL_BUFFER) as usize]);
        // Zero is the empty stack, so the first packet is not used.
        let fields = [HEADERS, PAYLOADS, DOORBELL, PACKETS - 1, 0, PACKETS - 1].map(u64::to_le_bytes);
        bytes.define(0, fields.as_flattened());
        for packet in 1..PACKETS {
            bytes.define((HEADERS + packet * HEADER_SIZE - HOSTCALL_BUFFER) as usize, &(packet - 1).to_le_bytes());
        }
        regions.push(Region::writable("the hostcall buffer", HOSTCALL_BUFFER, bytes));
        Self::default()
    }

    pub fn serve(&mut self, memory: &mut GlobalMemory, printed: &mut Printed) -> Checked<bool> {
        let (mut top, mut ready) = (read(memory, READY_STACK)?, Vec::new());
        while top != 0 && ready.len() < PACKETS as usize {
            ready.push(top % PACKETS);
            top = read(memory, HEADERS + top % PACKETS * HEADER_SIZE)?;
        }
        for &packet in ready.iter().rev() {
            let header = HEADERS + packet * HEADER_SIZE;
            let (lanes, service) = (read(memory, header + ACTIVE_LANES)?, read(memory, header + SERVICE)? as u32);
            if service != PRINTF_SERVICE {
                return Err(FaultKind::Unsupported.because(format_args!("the host's service {service}")));
            }
            for lane in lanes_of(lanes) {
                self.receive(memory, PAYLOADS + packet * PAYLOAD_SIZE + lane as u64 * LANE_SIZE, printed)?;
            }
            memory.write(header + READY_FLAG, 4, Tracked::defined(0))?;
            write(memory, READY_STACK, 0)?;
        }
        Ok(!ready.is_empty())
    }

    fn receive(&mut self, memory: &mut GlobalMemory, payload: u64, printed: &mut Printed) -> Checked {
        let descriptor = read(memory, payload)?;
        self.next_id += descriptor & BEGINS;
        let id = if descriptor & BEGINS != 0 { self.next_id } else { descriptor >> ID_SHIFT };
        let message = self.messages.entry(id).or_default();
        for word in 1..=descriptor >> LENGTH_SHIFT & 7 {
            message.extend(read(memory, payload + 8 * word)?.to_le_bytes());
        }
        if descriptor & ENDS == 0 {
            return write(memory, payload, id << ID_SHIFT);
        }
        let message = self.messages.remove(&id).unwrap_or_default();
        let mut words = Words(&message);
        let stream = printed.stream(words.word().is_some_and(|control| control & 1 != 0));
        let before = stream.len();
        print_words(words.string().unwrap_or_default(), words, stream);
        write(memory, payload, (stream.len() - before) as u64)
    }
}

fn read(memory: &mut GlobalMemory, address: u64) -> Checked<u64> {
    Ok(u64::from(memory.read(address, 4)?.bits) | u64::from(memory.read(address + 4, 4)?.bits) << 32)
}

fn write(memory: &mut GlobalMemory, address: u64, value: u64) -> Checked {
    memory.write(address, 4, Tracked::defined(value as u32))?;
    memory.write(address + 4, 4, Tracked::defined((value >> 32) as u32))
}
