//! The kernel's reports of changes in folders.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use rustix::io::Errno;

/// Reports are read when they are asked for, and not by a thread. So every change that was made before the question
/// is in its answer.
pub struct FolderWatcher(OwnedFd);

impl FolderWatcher {
    /// One that watches nothing yet.
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    /// Watches a folder's own entries, and gives the id by which reports name it. A link is not followed.
    pub fn watch(&self, folder: &Path) -> io::Result<i32> {
        let changes = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE;
        Ok(inotify::add_watch(
            &self.0,
            folder,
            changes | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW,
        )?)
    }

    /// The entries that have changed since the last call, each as its folder's id and its name. None if reports were
    /// lost, so that anything may have changed.
    pub fn reports(&self) -> Option<Vec<(i32, Vec<u8>)>> {
        // A program can write faster than its reports are read.
        const MAX_REPORTS: usize = 100_000;
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let (mut reader, mut all, mut is_whole) =
            (Reader::new(&self.0, &mut buffer), Vec::new(), true);
        for _ in 0..MAX_REPORTS {
            match reader.next() {
                Ok(report) => {
                    is_whole &= !report.events().contains(ReadFlags::QUEUE_OVERFLOW);
                    all.extend(
                        report.file_name().map(|name| (report.wd(), name.to_bytes().to_vec())),
                    );
                }
                Err(Errno::INTR) => {}
                Err(error) => return (is_whole && error == Errno::AGAIN).then_some(all),
            }
        }
        None
    }
}

/// It is readable while there are reports.
impl AsFd for FolderWatcher {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
