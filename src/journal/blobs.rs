//! Screenshots, stored once each under the hash of their bytes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Error, private_dir};
use crate::domain::message::Picture;

/// A folder of pictures.
#[derive(Clone, Debug)]
pub struct Blobs {
    dir: PathBuf,
}

impl Blobs {
    /// The pictures of a run.
    pub fn of(run_dir: &Path) -> Self {
        Self { dir: private_dir(run_dir).join("blobs") }
    }

    /// The folder itself.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where a picture is.
    pub fn path(&self, picture: &Picture) -> PathBuf {
        self.dir.join(Path::new(&picture.0).file_name().unwrap_or_default())
    }

    /// Stores a PNG or a JPEG.
    pub fn put(&self, bytes: &[u8]) -> Result<Picture, Error> {
        let hash = hex::encode(&Sha256::digest(bytes)[..10]);
        let picture = Picture(format!("{hash}.{}", if bytes.starts_with(b"\x89PNG") { "png" } else { "jpg" }));
        let path = self.path(&picture);
        if !path.exists() {
            write_whole(&path, bytes)?;
        }
        Ok(picture)
    }

    /// Reads a picture.
    pub fn get(&self, picture: &Picture) -> Result<Vec<u8>, Error> {
        let path = self.path(picture);
        fs::read(&path).map_err(Error::at(&path))
    }
}

/// Writes a file that is never seen in part.
pub(super) fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let dir = path.parent().unwrap_or(path);
        fs::create_dir_all(dir)?;
        let mut draft = tempfile::NamedTempFile::new_in(dir)?;
        draft.write_all(bytes)?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::at(path))
}
