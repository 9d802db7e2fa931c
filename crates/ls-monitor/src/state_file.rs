//! A monitor's state on disk.

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// A state file that no other run can use while this value lives.
///
/// The lock is held on a second file, with `.lock` after the name, since saving replaces the first. That
/// file stays, and means nothing by itself.
#[derive(Debug)]
pub struct StateFile {
    path: PathBuf,
    _lock: File,
}

impl StateFile {
    /// Locks the state at a path, where there need be no file yet.
    ///
    /// # Errors
    ///
    /// [`Error::Locked`], or a refusal by the operating system.
    pub fn lock(path: &Path) -> Result<Self> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut name = path.clone().into_os_string();
        name.push(".lock");
        let lock = File::options().create(true).append(true).open(name)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The method that the state was made with, if there is one that can be read.
    pub fn method(&self) -> Option<String> {
        crate::state::method(&std::fs::read(&self.path).ok()?)
    }

    /// The monitor, going on from the file if there is one.
    ///
    /// # Errors
    ///
    /// Those of [`Monitor::resume`], or a refusal by the operating system.
    pub fn resume(&self, monitor: Monitor) -> Result<Monitor> {
        match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(monitor),
            bytes => monitor.resume(&bytes?),
        }
    }

    /// Writes its state, whole or not at all. Only its owner can read the file.
    ///
    /// # Errors
    ///
    /// A refusal by the operating system.
    pub fn save(self, monitor: &Monitor) -> Result<()> {
        let mut options = AtomicWriteFile::options();
        #[cfg(unix)]
        {
            use atomic_write_file::unix::OpenOptionsExt as _;
            use std::os::unix::fs::OpenOptionsExt as _;
            options.preserve_mode(false).mode(0o600);
        }
        let mut file = options.open(&self.path)?;
        file.write_all(&monitor.to_bytes())?;
        Ok(file.commit()?)
    }
}
