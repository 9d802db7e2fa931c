use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, ErrorKind, Result};

/// A file that appears when it is committed, or a stream, which cannot be replaced.
pub(super) enum Destination {
    File(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let open = || match path.metadata() {
            _ if path == Path::new("-") => Ok(Self::Stream(Box::new(io::stdout()))),
            Ok(existing) if !existing.is_file() => {
                Ok(Self::Stream(Box::new(std::fs::File::create(path)?)))
            }
            // Writing through a link keeps the link.
            Ok(_) => AtomicWriteFile::open(path.canonicalize()?).map(Self::File),
            Err(_) => AtomicWriteFile::open(path).map(Self::File),
        };
        open().map_err(|error| Error::new(ErrorKind::Io, &path.display().to_string(), error))
    }

    pub(super) fn commit(self) -> io::Result<()> {
        match self {
            Self::File(file) => file.commit(),
            Self::Stream(mut stream) => stream.flush(),
        }
    }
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
