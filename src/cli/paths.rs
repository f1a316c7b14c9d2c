//! Which file a path leads to, even if that does not exist yet.

use super::files;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// As in Linux.
const MAX_LINKS: u32 = 40;

/// The same for all names of one file.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Path(PathBuf),
}

impl Identity {
    /// `None` for what keeps no data, such as a pipe or a terminal.
    pub fn of_input(path: &Path) -> Option<Self> {
        let path = if files::is_standard(path) { Path::new("/dev/stdin") } else { path };
        Self::of_existing(path, &fs::metadata(path).ok().filter(fs::Metadata::is_file)?)
    }

    /// `None` for what any number of outputs may share, such as `/dev/null`.
    pub fn of_output(path: &Path) -> Option<Self> {
        let place = resolve(if files::is_standard(path) { Path::new("/dev/stdout") } else { path }).ok()?;
        match fs::metadata(&place) {
            Ok(metadata) => Self::of_existing(&place, &metadata),
            Err(_) => Some(Self::Path(place)),
        }
    }

    #[cfg(unix)]
    fn of_existing(_: &Path, metadata: &fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        (!metadata.file_type().is_char_device()).then(|| Self::Inode { device: metadata.dev(), number: metadata.ino() })
    }

    #[cfg(not(unix))]
    fn of_existing(path: &Path, _: &fs::Metadata) -> Option<Self> {
        fs::canonicalize(path).ok().map(Self::Path)
    }
}

/// The absolute path without symbolic links. Unlike `canonicalize` it follows a link to a missing file, and stops at a
/// [`descriptor`].
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut place = PathBuf::new();
    follow(&mut place, &std::path::absolute(path)?, &mut 0)?;
    Ok(place)
}

fn follow(place: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = place.pop(),
            _ => place.push(component),
        }
        if let (None, Ok(target)) = (descriptor(place), fs::read_link(&place)) {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(io::Error::other("its symbolic links form a loop"));
            }
            place.pop();
            follow(place, &target, links)?;
        }
    }
    Ok(())
}

/// The number of the open file of this process that a resolved path names. `/dev/stdout` leads to number 1.
pub(super) fn descriptor(place: &Path) -> Option<u32> {
    let (number, folder) = (place.file_name()?.to_str()?.parse().ok()?, place.parent()?);
    let is_own = folder.starts_with(format!("/proc/{}", std::process::id())) && folder.ends_with("fd");
    (is_own || folder == Path::new("/dev/fd")).then_some(number)
}
