//! Reading inputs. The path `-` is standard input.

use super::Failure;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Of a code object or a buffer.
const MAX_DATA_BYTES: u64 = 1 << 30;

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub(super) fn name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// Reads the text of a module.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_up_to(path, gpuc::limits::TEXT_BYTES as u64)
}

pub(super) fn read_data(path: &Path) -> Result<Vec<u8>, Failure> {
    read_up_to(path, MAX_DATA_BYTES)
}

/// A longer input is refused without being read to its end.
fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let failure = |why: String| Failure::Rejected(format!("cannot read {}: {why}", name(path)));
    let too_large = || failure(format!("it is larger than the limit of {} MiB", limit >> 20));
    let mut bytes = Vec::new();
    let length = if is_standard(path) {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        let file = File::open(path).map_err(|error| failure(error.to_string()))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if size > limit {
            return Err(too_large());
        }
        bytes.reserve(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)
    };
    if length.map_err(|error| failure(error.to_string()))? as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
