//! Linux's own means: inotify, leases and `/proc`.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;

use nix::errno::Errno;
use nix::libc;
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};

use super::Touch;

/// Tells which of many paths were touched, at a cost that follows the touches and not the paths.
pub struct Watcher {
    inotify: Option<Inotify>,
    watched: HashMap<WatchDescriptor, usize>,
    /// Past the user's limit on watches. These count as touched every time.
    unwatched: Vec<usize>,
}

impl Watcher {
    /// Each file has a watch of its own, as its folder's would miss a write through a hard link.
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
        let (mut watched, mut unwatched) = (HashMap::new(), Vec::new());
        for (index, path) in paths.enumerate() {
            let events = match path.is_dir() {
                true => Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE,
                false => Flags::IN_OPEN | Flags::IN_MODIFY | Flags::IN_CLOSE_WRITE,
            };
            let events = events | Flags::IN_ATTRIB | Flags::IN_DELETE_SELF | Flags::IN_MOVE_SELF;
            match inotify.as_ref().and_then(|inotify| inotify.add_watch(path, events).ok()) {
                Some(watch) => drop(watched.insert(watch, index)),
                None => unwatched.push(index),
            }
        }
        Self { inotify, watched, unwatched }
    }

    /// The positions of the paths touched since the last call.
    pub fn touched(&mut self) -> BTreeMap<usize, Touch> {
        let mut touched: BTreeMap<_, _> =
            self.unwatched.iter().map(|&index| (index, Touch::Handled)).collect();
        while let Some(events) =
            self.inotify.as_ref().and_then(|inotify| inotify.read_events().ok())
        {
            for event in events {
                let touch = match event.mask {
                    mask if mask.intersects(
                        Flags::IN_MODIFY | Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE,
                    ) =>
                    {
                        Touch::Written
                    }
                    mask if mask.contains(Flags::IN_CLOSE_WRITE) => Touch::MaybeWritten,
                    _ => Touch::Handled,
                };
                let mut note = |&index: &usize| {
                    _ = touched
                        .entry(index)
                        .and_modify(|worst| *worst = touch.max(*worst))
                        .or_insert(touch)
                };
                if event.mask.contains(Flags::IN_Q_OVERFLOW) {
                    self.watched.values().for_each(&mut note);
                }
                self.watched.get(&event.wd).into_iter().for_each(note);
            }
        }
        touched
    }
}

/// Whether any process could write to the file through a descriptor or mapping that it holds.
/// The kernel refuses a read lease exactly then. The lease ends when `file` is closed.
pub fn is_open_for_writing(file: File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: both calls take an integer and a descriptor that `file` keeps open.
    let leased = unsafe {
        // A lease that is broken raises SIGIO, which would end the host; SIGURG is ignored.
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG);
        libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK)
    };
    Errno::result(leased) == Err(Errno::EAGAIN)
}

/// Makes this process the parent of any descendant that loses its own.
pub fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

pub fn processor() -> Option<String> {
    let text = fs::read_to_string("/proc/cpuinfo").ok()?;
    let value = |name| field(&text, name);
    // A virtual machine's model name often hides the generation, which the numbers still tell.
    let numbers =
        value("cpu family").zip(value("model")).or(value("CPU implementer").zip(value("CPU part")));
    let numbers = numbers.map(|(family, model)| format!("({family}/{model})"));
    let parts: Vec<_> = [value("model name"), numbers.as_deref()].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

pub fn memory_bytes() -> Option<u64> {
    let text = fs::read_to_string("/proc/meminfo").ok()?;
    Some(field(&text, "MemTotal")?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}
