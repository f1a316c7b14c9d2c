//! Writing outputs without losing data. The path `-` is standard output.
//!
//! A command first calls [`check_distinct`]. It then stages every output beside its place, and commits them together,
//! so that a failure on the way leaves all of them as they were.

use super::paths::{self, Identity};
use super::{Failure, files};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Refuses an output that is the same file as an input or as another output. Each comes with what messages call it.
pub(super) fn check_distinct<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = (&'a Path, String)>,
) -> Result<(), Failure> {
    let readers: HashMap<_, _> =
        inputs.into_iter().filter_map(|path| Some((Identity::of_input(path)?, path))).collect();
    let mut writers = HashMap::new();
    for (path, content) in outputs {
        let Some(identity) = Identity::of_output(path) else { continue };
        if let Some(input) = readers.get(&identity) {
            return Err(Failure::Usage(format!("{} would be overwritten by {content}", files::name(input))));
        } else if let Some(other) = writers.get(&identity) {
            return Err(Failure::Usage(format!("{other} and {content} would both be written to {}", path.display())));
        }
        writers.insert(identity, content);
    }
    Ok(())
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    commit([stage(path, bytes)?])
}

/// An output that is ready to take its place. Dropping it leaves no trace.
pub(super) struct Staged<'a> {
    path: &'a Path,
    content: Content<'a>,
}

enum Content<'a> {
    /// A device, a pipe or a descriptor that the command was started with. What is written cannot be taken back.
    Stream(Stream, &'a [u8]),
    File {
        temporary: TempPath,
        place: PathBuf,
    },
}

enum Stream {
    Output,
    Error,
    Other(PathBuf),
}

pub(super) fn stage<'a>(path: &'a Path, bytes: &'a [u8]) -> Result<Staged<'a>, Failure> {
    Ok(Staged { path, content: Content::new(path, bytes).map_err(|error| failure(path, &error))? })
}

/// The streams go first, since they are what can still fail.
pub(super) fn commit<'a>(outputs: impl IntoIterator<Item = Staged<'a>>) -> Result<(), Failure> {
    let mut outputs = Vec::from_iter(outputs);
    outputs.sort_by_key(|output| matches!(output.content, Content::File { .. }));
    outputs.into_iter().try_for_each(|Staged { path, content }| content.commit().map_err(|error| failure(path, &error)))
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    // The text of the system's errors can name a temporary file.
    let why = if error.kind() == ErrorKind::Other { error.to_string() } else { error.kind().to_string() };
    Failure::Rejected(format!("cannot write {}: {why}", path.display()))
}

impl<'a> Content<'a> {
    fn new(path: &Path, bytes: &'a [u8]) -> io::Result<Self> {
        if files::is_standard(path) {
            return Ok(Self::Stream(Stream::Output, bytes));
        }
        let place = paths::resolve(path)?;
        let existing = fs::metadata(&place).ok();
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let stream = match (paths::descriptor(&place), &existing) {
            _ if names_folder || place.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            (Some(1), _) => Stream::Output,
            (Some(2), _) => Stream::Error,
            (Some(_), _) => Stream::Other(place),
            (None, Some(existing)) if !existing.is_file() => Stream::Other(place),
            (None, _) => return Ok(Self::File { temporary: write_beside(&place, bytes, existing)?, place }),
        };
        Ok(Self::Stream(stream, bytes))
    }

    /// A reader that has seen enough and closed its pipe is no error.
    fn commit(self) -> io::Result<()> {
        let result = match self {
            Self::Stream(Stream::Output, bytes) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Self::Stream(Stream::Error, bytes) => io::stderr().write_all(bytes),
            Self::Stream(Stream::Other(place), bytes) => File::options().append(true).open(place)?.write_all(bytes),
            Self::File { temporary, place } => Ok(temporary.persist(place)?),
        };
        result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

fn write_beside(place: &Path, bytes: &[u8], existing: Option<fs::Metadata>) -> io::Result<TempPath> {
    let permissions = existing.map(|existing| existing.permissions());
    // Renaming asks only for the folder's permission, so the file's is checked here.
    let is_denied =
        || File::options().write(true).open(place).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    if permissions.as_ref().is_some_and(|permissions| permissions.readonly() || is_denied()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = place.parent().expect("a file is in a folder");
    let mut file = tempfile::Builder::new().prefix(".gpuc").make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    Ok(file.into_temp_path())
}

pub(super) fn create_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| Failure::Rejected(format!("cannot create {}: {error}", path.display())))
}
