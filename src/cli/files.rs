//! Reading inputs and writing outputs. The path `-` is standard input or output.

use super::Failure;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// No reader takes more, so a longer input is refused without being read to its end.
const MAX_INPUT_BYTES: u64 = 256 << 20;

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub(super) fn name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let failure = |why: String| Failure::Rejected(format!("cannot read {}: {why}", name(path)));
    let mut bytes = Vec::new();
    let length = if is_standard(path) {
        io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(MAX_INPUT_BYTES) as usize + 1);
            file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)
        })
    };
    match length.map_err(|error| failure(error.to_string()))? as u64 {
        0..=MAX_INPUT_BYTES => Ok(bytes),
        _ => Err(failure(format!("it is larger than the limit of {} MiB", MAX_INPUT_BYTES >> 20))),
    }
}

/// A file is replaced whole or not at all. A reader that has seen enough and closed its pipe is no error.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let result = match fs::metadata(path) {
        _ if is_standard(path) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Ok(existing) if existing.is_file() => {
            fs::canonicalize(path).and_then(|path| replace(&path, bytes, Some(existing)))
        }
        Ok(_) => fs::write(path, bytes),
        Err(_) => replace(path, bytes, None),
    };
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Rejected(format!("cannot write {}: {}", path.display(), error.kind())))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8], existing: Option<fs::Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().prefix(".gpuc").make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

pub(super) fn create_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| Failure::Rejected(format!("cannot create {}: {error}", path.display())))
}
