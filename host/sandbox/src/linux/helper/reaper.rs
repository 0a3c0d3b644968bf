//! Collects and kills the helper's descendants. Orphans become its children, so none is lost.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, thread};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::sync::mpsc::UnboundedSender;

use crate::process::exit_code;

/// Reaps until no child is left, and reports the exit code of `main`, and each time that it is suspended.
pub(super) fn reap(main: Pid, end: &UnboundedSender<i32>, suspended: impl Fn()) {
    loop {
        match process::wait(WaitOptions::UNTRACED) {
            Ok(Some((pid, status))) if pid == main && status.stopped() => suspended(),
            Ok(Some((pid, status))) if pid == main => {
                let _ = end.send(exit_code(ExitStatus::from_raw(status.as_raw())));
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

/// Kills repeatedly until `gone`, since a process can fork between being listed and being killed.
pub(super) fn kill_descendants(gone: impl Fn() -> bool) {
    loop {
        let mut children = children_by_parent();
        let mut doomed = children.remove(&process::getpid()).unwrap_or_default();
        while let Some(pid) = doomed.pop() {
            let _ = process::kill_process(pid, Signal::KILL);
            doomed.extend(children.remove(&pid).unwrap_or_default());
        }
        if gone() {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn children_by_parent() -> HashMap<Pid, Vec<Pid>> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = entry.file_name().to_str().and_then(parse_pid)
            && let Ok(stat) = fs::read(entry.path().join("stat"))
            && let Some(parent) = parent(&String::from_utf8_lossy(&stat))
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    children
}

/// The line reads `pid (name) state parent ...`, and a process chooses its own name.
fn parent(stat: &str) -> Option<Pid> {
    parse_pid(stat.rsplit_once(')')?.1.split_whitespace().nth(1)?)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
