//! hashcat's kernels. The slow hashes update a state in memory. The fast ones write only when they find a password,
//! so they are given one to find.

use gpuc_emulator::Kernel;

use super::{Recipe, buffer, words};

/// How a kernel wants a password laid out in its block of 16 words.
#[derive(Clone, Copy)]
enum Layout {
    /// Padded, with the length in bits last.
    BigEndian,
    /// Followed by this byte.
    LittleEndian(u32),
}

const PASSWORD: [[u8; 4]; 2] = [*b"abcd", *b"efgh"];

/// The four words of the password's digest that each kernel compares, from Python's `hashlib`. Those of the SHA-1 and
/// SHA-2 kernels lack the initial state, which the kernels do not add back.
const DIGESTS: &[(&str, Layout, [u32; 4])] = &[
    ("sha1", Layout::BigEndian, [0x058a_a3f2, 0x1f51_f37a, 0x9973_b6a2, 0x1775_a4a2]),
    ("sha256", Layout::BigEndian, [0x1184_ca1d, 0xe725_6892, 0xdc23_1d63, 0xf98a_f573]),
    ("sha512", Layout::BigEndian, [0x159c_c555, 0xd0fc_d411, 0x7daf_e63c, 0x2190_8f8a]),
    ("sha3", Layout::LittleEndian(0x06), [0x3364_b009, 0x7997_64ec, 0x1ff4_b3c6, 0x1383_9c45]),
    ("blake2b", Layout::LittleEndian(0), [0x880a_1234, 0x9c45_c038, 0x04f7_ae52, 0x93ef_e55a]),
    ("md5_generic", Layout::LittleEndian(0), [0x8140_dce8, 0xb434_34b1, 0x20a7_8951, 0x1868_7bb7]),
    // From OpenSSL: the password's second word as the key encrypts zeros. The kernel leaves out the last permutation.
    ("des_bitslice", Layout::LittleEndian(0), [0xfc77_1a55, 0x8e8d_842b, 0, 0]),
];

/// The thread that has the password's second word, and the round of its loop that tries the first.
const THREAD: u32 = 5;
const ROUND: u32 = 2;

// The positions of the arguments that matter. All kernels have the same 25.
const PASSWORDS: usize = 0;
const FIRST_WORDS: usize = 3;
const STATES: usize = 4;
const BITMAPS: std::ops::Range<usize> = 6..14;
const FINDS: usize = 14;
const DIGEST: usize = 15;
const SALT: usize = 17;
const EXTRA_SALT: usize = 18;
const SCRYPT_TABLES: std::ops::Range<usize> = 20..24;
const PARAMETERS: usize = 24;

pub fn recipe(name: &str, kernel: &Kernel) -> Recipe {
    let known = DIGESTS.iter().find(|row| row.0 == name);
    let (_, layout, digest) = known.copied().unwrap_or(("", Layout::LittleEndian(0x80), [1, 2, 3, 4]));
    let block = kernel.required_workgroup_size.unwrap_or([64, 1, 1]);
    let (threads, rounds) = match name {
        "bcrypt" => (7, 1),
        "scrypt" => (7, 3),
        _ => (60, 3),
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |count: usize| words((0..count).map(|_| random.u32(..)));
    let mut buffers = vec![vec![0; 1024]; kernel.parameters.len()];
    buffers[PASSWORDS] = words((0..threads).flat_map(|thread| password(layout, thread)));
    buffers[FIRST_WORDS] = noise(1024);
    buffers[FIRST_WORDS][4 * ROUND as usize..][..4].copy_from_slice(&word(layout, 0).to_le_bytes());
    buffers[STATES] = noise(16 << 10);
    buffers[BITMAPS].fill(vec![0xff; 4]);
    buffers[DIGEST] = words(digest);
    buffers[SALT] = noise(160);
    buffers[EXTRA_SALT] = noise(64);
    if name == "des_bitslice" {
        // Each word holds one bit of 32 keys.
        buffers[FIRST_WORDS].iter_mut().step_by(4).for_each(|keys| *keys &= !(1 << ROUND));
        buffers[SALT].fill(0);
    } else if name == "scrypt" {
        buffers[SCRYPT_TABLES].fill_with(|| noise(64 << 10));
    }
    // `kernel_param_t`: one digest, bitmaps of one word, and the counts of rounds and threads.
    buffers[PARAMETERS] = words([0, 0, 0, 0, 0, rounds, rounds, 1, 0, 0, 0, 0, 0, 0, threads, 0]);
    let answer = known.map(|_| (FINDS, words([THREAD, 0, ROUND])));
    Recipe { answer, ..Recipe::new(&kernel.name, [1; 3], block, buffers.into_iter().map(buffer).collect()) }
}

fn word(layout: Layout, index: usize) -> u32 {
    match layout {
        Layout::BigEndian => u32::from_be_bytes(PASSWORD[index]),
        Layout::LittleEndian(_) => u32::from_le_bytes(PASSWORD[index]),
    }
}

/// A `pw_t`, without its first word.
fn password(layout: Layout, thread: u32) -> [u32; 65] {
    let mut block = [0; 65];
    block[1] = word(layout, 1) ^ (thread ^ THREAD) << 1;
    block[64] = 8;
    match layout {
        Layout::BigEndian => (block[2], block[15]) = (0x8000_0000, 64),
        Layout::LittleEndian(end) => block[2] = end,
    }
    block
}
