//! The real file system, beneath a root and through no symlink.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, DirBuilder, OpenOptions};

use super::disk_file::DiskFile;
use super::fingerprint::Fingerprint;
use super::fs::{Access, FileSystem, IoResult, Refused};
use super::sharing::{is_in_use, patiently};

const MOST_REOPENS: u32 = 100;

#[derive(Debug)]
pub(crate) struct Disk {
    root: PathBuf,
    /// Opened on first use, since the root need not exist until then.
    opened: OnceLock<Dir>,
}

impl Disk {
    pub(crate) fn new(root: &Path) -> Self {
        // Make the path absolute at once, in case the working directory changes before the root is opened.
        let root = std::path::absolute(root).unwrap_or_else(|_| root.into());
        Self { root, opened: OnceLock::new() }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    fn root_dir(&self) -> io::Result<&Dir> {
        if let Some(dir) = self.opened.get() {
            return Ok(dir);
        }
        let dir = Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
            .map_err(|error| self.about_root(&error))?;
        Ok(self.opened.get_or_init(|| dir))
    }

    fn about_root(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.root.display()))
    }

    /// Runs `work` in `folder`. It is opened a name at a time, since `cap_std` alone would follow
    /// a symlink that stays beneath the root.
    pub(super) fn inside<T>(
        &self,
        folder: &Path,
        work: impl FnOnce(&Dir) -> io::Result<T>,
    ) -> io::Result<T> {
        let (root, mut opened) = (self.root_dir()?, None);
        for component in folder.components() {
            let (dir, name) = match component {
                Component::Normal(name) => (opened.as_ref().unwrap_or(root), name),
                Component::CurDir => continue,
                _ => return Err(refuse("the path", folder.as_os_str())),
            };
            opened = Some(open_in(dir, name, || dir.open_dir_nofollow(name))?);
        }
        work(opened.as_ref().unwrap_or(root))
    }

    /// Runs `work` with the folder that holds `path`, and its name there.
    fn beside<T>(
        &self,
        path: &Path,
        work: impl FnOnce(&Dir, &OsStr) -> io::Result<T>,
    ) -> io::Result<T> {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => self.inside(folder, |dir| work(dir, name)),
            _ => Err(refuse("the path", path.as_os_str())),
        }
    }

    pub(crate) fn open_path(&self, path: &Path, access: Access) -> io::Result<DiskFile> {
        let mut options = OpenOptions::new();
        options.read(true).write(access != Access::Read).create(access == Access::Create);
        // Without `nonblock`, opening a named pipe would wait for ever.
        options.follow(FollowSymlinks::No).nonblock(true);
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        self.beside(path, |dir, name| {
            let file = open_in(dir, name, || dir.open_with(name, &options))?;
            Ok(DiskFile(file.into_std()))
        })
    }

    /// Calls `visit` with each name in `folder`, and the fingerprints of the `files` under that name. The
    /// fingerprints are `None` if any of them can't be read.
    pub(super) fn stat_each(
        &self,
        folder: &str,
        files: &[&str],
        mut visit: impl FnMut(String, Option<&[Option<Fingerprint>]>),
    ) -> io::Result<()> {
        let (mut path, mut found) = (String::new(), Vec::new());
        self.inside(folder.as_ref(), |dir| {
            for entry in dir.entries()? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                found.clear();
                found.extend(files.iter().map_while(|file| {
                    path.clear();
                    path.extend([&name, "/", file]);
                    Fingerprint::of(dir, &path).if_present().ok()
                }));
                visit(name, (found.len() == files.len()).then_some(&found));
            }
            Ok(())
        })
    }
}

/// Creates a folder and those above it, durably and for their owner alone, unless they exist.
pub(crate) fn create_folders(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|path| !path.exists()).collect();
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    missing
        .iter()
        .filter_map(|created| created.parent())
        .try_for_each(|parent| sync(&Dir::open_ambient_dir(parent, cap_std::ambient_authority())?))
}

fn refuse(what: &str, name: &OsStr) -> io::Error {
    io::Error::other(Refused(format!("{what} {}", name.to_string_lossy().escape_debug())))
}

/// Runs `open` on the entry `name` in `dir`. If that is a symlink, returns one uniform error, since each
/// system reports it differently.
fn open_in<T>(dir: &Dir, name: &OsStr, open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let is_symlink = || dir.symlink_metadata(name).is_ok_and(|metadata| metadata.is_symlink());
    // On Linux, a file that moves to another folder while it is being opened is reported as an escape from
    // `dir`.
    let has_moved = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none()
    };
    let mut tries = 0;
    loop {
        match patiently(&open) {
            Err(error) if error.kind() != ErrorKind::NotFound && is_symlink() => {
                return Err(refuse("the symlink", name));
            }
            Err(error) if has_moved(&error) && tries < MOST_REOPENS => tries += 1,
            result => return result,
        }
    }
}

fn check_permission(dir: &Dir, name: &OsStr) -> io::Result<()> {
    let metadata = patiently(|| dir.symlink_metadata(name)).if_present()?;
    cfg_select! {
        // On Windows the permission belongs to the file, not its folder. This also fails if another program's
        // handle forbids the deletion.
        windows => if metadata.as_ref().is_some_and(cap_std::fs::Metadata::is_file) {
            const DELETE: u32 = 0x0001_0000;
            let mut options = OpenOptions::new();
            cap_std::fs::OpenOptionsExt::access_mode(options.read(true), DELETE);
            patiently(|| dir.open_with(name, &options)).if_present()?;
        },
        _ => {
            let modes = cap_primitives::fs::AccessModes { readable: true, writable: true, executable: true };
            dir.access(".", cap_fs_ext::AccessType::Access(modes))?;
        }
    }
    if !metadata.is_some_and(|metadata| metadata.is_dir()) {
        return Ok(());
    }
    let inner = patiently(|| dir.open_dir_nofollow(name))?;
    inner.entries()?.try_for_each(|entry| check_permission(&inner, &entry?.file_name()))
}

fn remove(dir: &Dir, name: &OsStr) -> io::Result<()> {
    if !patiently(|| dir.symlink_metadata(name))?.is_dir() {
        return patiently(|| dir.remove_file_or_symlink(name));
    }
    let inner = patiently(|| dir.open_dir_nofollow(name))?;
    inner
        .entries()?
        .try_for_each(|entry| remove(&inner, &entry?.file_name()).if_present().map(drop))?;
    drop(inner);
    match patiently(|| dir.remove_dir(name)) {
        // The folder may be in use for days, as a shell's working directory. It can stay, since an empty
        // folder is not a session.
        Err(error) if is_in_use(&error) => Ok(()),
        result => result,
    }
}

fn sync(dir: &Dir) -> io::Result<()> {
    // Windows has no documented way to sync a folder. Elsewhere the folder is reopened, since `dir` may be a
    // handle that can't be synced.
    if cfg!(windows) { Ok(()) } else { dir.open(".")?.sync_all() }
}

impl FileSystem for Disk {
    type File = DiskFile;

    fn open(&self, path: &str, access: Access) -> io::Result<DiskFile> {
        self.open_path(path.as_ref(), access)
    }

    fn create_folder(&self, path: &str) -> io::Result<()> {
        if self.inside(path.as_ref(), |_| Ok(())).if_present()?.is_some() {
            return Ok(());
        }
        if path.is_empty() {
            return create_folders(&self.root).map_err(|error| self.about_root(&error));
        }
        self.create_folder(super::parent(path))?;
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        cap_std::fs::DirBuilderExt::mode(&mut builder, 0o700);
        match self
            .beside(path.as_ref(), |dir, name| patiently(|| dir.create_dir_with(name, &builder)))
        {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            result => result,
        }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.inside(folder.as_ref(), |dir| {
            dir.entries()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
        })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.beside(from.as_ref(), |from_dir, from| {
            self.beside(to.as_ref(), |to_dir, to| patiently(|| from_dir.rename(from, to_dir, to)))
        })
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.beside(path.as_ref(), remove)
    }

    fn check_permission(&self, path: &str) -> io::Result<()> {
        self.beside(path.as_ref(), check_permission)
    }

    fn sync_folder(&self, path: &str) -> io::Result<()> {
        self.inside(path.as_ref(), sync)
    }
}
