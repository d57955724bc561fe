//! Files that appear whole or not at all.
//!
//! Each is written beside its destination and renamed at the end, so a failed run, a full disk or
//! Ctrl-C leaves what was there before, and nothing else. Where the system allows, the file has no
//! name until then, and so even a process that is killed leaves nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, bail};
use same_file::Handle;
use tempfile::TempPath;

/// A file being written. Dropping it leaves the destination as it was.
pub struct Staged {
    /// As the user named it.
    path: PathBuf,
    /// With links followed, so that a link to the report stays a link.
    target: PathBuf,
    file: BufWriter<File>,
    /// `None` while the file has no name.
    temporary: Option<TempPath>,
}

/// What the `io::Error`s of a [`Staged`] hold, to tell them from those of reading.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WriteError(String);

impl Staged {
    /// Fails now if `path` could not be written later.
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        Self::open(path).with_context(|| cannot_write(path))
    }

    fn open(path: &Path) -> anyhow::Result<Self> {
        let old = fs::metadata(path).ok();
        match &old {
            Some(old) if old.is_dir() => bail!("it is a folder; name a file"),
            Some(old) if !old.is_file() => bail!("it is a device or a pipe; name an ordinary file"),
            // A rename would replace even a read-only file, so check that it may be written.
            Some(_) => drop(File::options().write(true).open(path)?),
            None => {}
        }
        let target = resolve(path)?;
        let (file, temporary) = match unnamed::create(folder(&target)) {
            Some(file) => (file, None),
            None => temporary(&target, |name| File::create_new(name)).map(|(file, name)| (file, Some(name)))?,
        };
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        Ok(Staged { path: path.to_owned(), target, file: BufWriter::with_capacity(64 << 10, file), temporary })
    }

    /// The whole file under its temporary name, its target, and the target as the user named it.
    fn close(mut self) -> anyhow::Result<(TempPath, PathBuf, PathBuf)> {
        self.flush()?;
        let link = |name: &Path| unnamed::link(self.file.get_ref(), name);
        let name = match self.temporary {
            Some(name) => name,
            None => temporary(&self.target, link).with_context(|| cannot_write(&self.path))?.1,
        };
        Ok((name, self.target, self.path))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), WriteError(format!("{}: {error}", cannot_write(&self.path))))
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.named(error))
    }
}

/// Puts files in place. None is renamed until all are written.
pub fn commit(files: impl IntoIterator<Item = Staged>) -> anyhow::Result<()> {
    let files = files.into_iter().map(Staged::close).collect::<anyhow::Result<Vec<_>>>()?;
    // An interrupt waits for this lock, so it cannot come between two renames.
    let _uninterrupted = temporaries();
    for (temporary, target, path) in files {
        temporary.persist(target).map_err(|failure| failure.error).with_context(|| cannot_write(&path))?;
    }
    Ok(())
}

/// The files that some outputs would replace.
pub struct Replaced<'a>(Vec<(&'a Path, Handle)>);

impl<'a> Replaced<'a> {
    /// Refuses an output that is another output or standard input, under whatever name.
    pub fn by(outputs: &[&'a Path]) -> anyhow::Result<Self> {
        let (mut targets, mut replaced) = (Vec::new(), Vec::new());
        for &output in outputs {
            let target = resolve(output).with_context(|| cannot_write(output))?;
            if targets.contains(&target) {
                bail!("{} is named for two outputs; give each its own file", output.display());
            }
            targets.push(target);

            let Some(old) = handle(output) else { continue };
            if Handle::stdin().is_ok_and(|stdin| stdin == old) {
                bail!("writing {} would overwrite the file on standard input; choose another name", output.display());
            }
            replaced.push((output, old));
        }
        Ok(Replaced(replaced))
    }

    /// Refuses `input` if it is one of them, under whatever name.
    pub fn spare(&self, input: &Path) -> anyhow::Result<()> {
        let file = if self.0.is_empty() { None } else { handle(input) };
        match self.0.iter().find(|(_, old)| Some(old) == file.as_ref()) {
            Some((output, _)) => {
                bail!("writing {} would overwrite the input {}; choose another name", output.display(), input.display())
            }
            None => Ok(()),
        }
    }
}

/// Only of a plain file: opening a pipe could block, or take bytes from its reader.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The one name of the file that `path` leads to, whether or not that file exists yet.
fn resolve(path: &Path) -> anyhow::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(name) = path.file_name() else { bail!("it is a folder; name a file") };
        let folder = folder(&path);
        if !folder.is_dir() {
            bail!("there is no folder {}; create it first", folder.display());
        }
        let folder = folder.canonicalize()?;
        match fs::read_link(folder.join(name)) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    bail!("its links go round in a circle")
}

/// Makes a hidden file that is removed when its path is dropped, or by [`abandon_all`].
fn temporary<T>(beside: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let mut temporaries = temporaries();
    let (made, path) = tempfile::Builder::new().prefix(".tamis-").make_in(folder(beside), create)?.into_parts();
    temporaries.retain(|path| path.exists());
    temporaries.push(path.to_path_buf());
    Ok((made, path))
}

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every temporary file, and calls `exit` while no other can be made or renamed.
#[cfg(feature = "cli")]
pub fn abandon_all(exit: impl FnOnce()) {
    let temporaries = temporaries();
    for path in temporaries.iter() {
        // Those that were renamed or dropped are gone already.
        let _ = fs::remove_file(path);
    }
    exit();
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system has no such files, or there is no /proc through which to name one.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        descriptor(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
