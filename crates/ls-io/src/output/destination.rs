use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::guard::precious;
use crate::error::{Error, ErrorKind, Result};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that appears when it is committed, or a stream, which cannot be replaced.
pub(super) enum Destination {
    File(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let open = || {
            if path == Path::new("-") {
                return Ok(Self::Stream(Box::new(io::stdout())));
            }
            match linked(path)? {
                Some(file) if file.metadata().ok().is_none_or(|existing| existing.is_file()) => {
                    if let Some(content) = precious(&file) {
                        let message = format!(
                            "it holds {content}, which would be lost; write to another file"
                        );
                        return Err(io::Error::other(message));
                    }
                    AtomicWriteFile::open(file).map(Self::File)
                }
                _ => Ok(Self::Stream(Box::new(File::options().append(true).open(path)?))),
            }
        };
        open().map_err(|error| Error::new(ErrorKind::Io, &path.display().to_string(), error))
    }

    /// Lets only its owner read a file.
    pub(super) fn make_private(&self) -> io::Result<()> {
        #[cfg(unix)]
        if let Self::File(file) = self {
            use std::os::unix::fs::PermissionsExt;
            file.set_permissions(std::fs::Permissions::from_mode(0o600))?;
        }
        Ok(())
    }

    /// Does all that can fail for lack of room.
    pub(super) fn close(mut self, name: String) -> Result<WrittenFile> {
        let closed = match &mut self {
            Self::File(file) => file.sync_all(),
            Self::Stream(stream) => stream.flush(),
        };
        closed.map_err(Error::io(&name))?;
        Ok(WrittenFile { name, destination: self })
    }
}

/// The file that a path leads to, whether or not it exists, so that a link stays a link. An open
/// descriptor, such as that of `/dev/stdout`, is no file to replace.
fn linked(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(None);
        }
        let Ok(target) = path.read_link() else { return Ok(Some(path)) };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    Err(io::Error::other("its links lead round in a circle"))
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::File(file) => file.flush(),
            Self::Stream(stream) => stream.flush(),
        }
    }
}

/// A file that is whole on the disk, and not yet in its place. A run with several outputs writes
/// them all before it commits any. Dropping it leaves any old file alone.
#[must_use = "the file appears when it is committed"]
pub struct WrittenFile {
    name: String,
    destination: Destination,
}

impl WrittenFile {
    /// Puts the file in its place.
    ///
    /// # Errors
    ///
    /// The operating system refused.
    pub fn commit(self) -> Result<()> {
        match self.destination {
            Destination::File(file) => file.commit().map_err(Error::io(&self.name)),
            Destination::Stream(_) => Ok(()),
        }
    }
}

impl std::fmt::Debug for WrittenFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WrittenFile").field("name", &self.name).finish_non_exhaustive()
    }
}
