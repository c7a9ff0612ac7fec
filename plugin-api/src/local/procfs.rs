//! The texts of `/proc`, as proc(5) describes them.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use nix::unistd::Pid;

/// `/proc` counts in these ticks on every architecture that is still built.
const TICK_MS: u64 = 10;

/// One read from the start gives a file of `/proc` afresh.
pub fn read<T>(file: &File, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let (mut page, mut larger) = ([0; 4096], Vec::new());
    let mut buffer = &mut page[..];
    loop {
        let count = file.read_at(buffer, 0).ok()?;
        if count < buffer.len() {
            return parse(&String::from_utf8_lossy(&buffer[..count]));
        }
        // `status` lists all of a user's groups, up to 65,536, before it comes to memory.
        larger.resize(count * 4, 0);
        buffer = &mut larger;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    pub size: u64,
    pub resident: u64,
    pub peak: u64,
    pub anonymous: u64,
    pub code_size: u64,
}

/// None for a process that has ended. A newline in its name is escaped, so cannot pass for a field.
pub fn memory(status: &str) -> Option<Memory> {
    let text = &status[status.find("\nVmSize")?..];
    Some(Memory {
        size: bytes(text, "\nVmSize:")?,
        peak: bytes(text, "\nVmHWM:")?,
        resident: bytes(text, "\nVmRSS:")?,
        anonymous: bytes(text, "\nRssAnon:")?,
        code_size: bytes(text, "\nVmExe:")?.checked_add(bytes(text, "\nVmLib:")?)?,
    })
}

/// A process's resident bytes, as its page tables have them.
#[derive(Clone, Copy)]
pub struct Pages {
    pub resident: u64,
    pub anonymous: u64,
    /// With each shared page divided among its users.
    pub proportional: u64,
    pub private: u64,
}

/// Adds up the mappings in `smaps` or `smaps_rollup`. None for a process that has ended.
pub fn pages(smaps: &str) -> Option<Pages> {
    let sum = |name| {
        let lines = smaps.lines().filter(|line| line.starts_with(name));
        lines.filter_map(|line| bytes(line, ":")).reduce(u64::saturating_add)
    };
    Some(Pages {
        resident: sum("Rss:")?,
        anonymous: sum("Anonymous:")?,
        proportional: sum("Pss:")?,
        private: sum("Private_Clean:")?.saturating_add(sum("Private_Dirty:")?),
    })
}

fn bytes(text: &str, name: &str) -> Option<u64> {
    text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
}

/// The CPU time of a process's ended children, and the number of its threads.
pub fn reaped_and_threads(stat: &str) -> Option<(Duration, u64)> {
    // The name in brackets may hold anything. The third field follows it.
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    let field = |number: usize| fields.clone().nth(number - 3)?.parse::<u64>().ok();
    let ticks = field(16)?.checked_add(field(17)?)?;
    Some((Duration::from_millis(ticks.checked_mul(TICK_MS)?), field(20)?))
}

/// How long a thread has had a core, and how long it has stood ready without one.
#[derive(Clone, Copy, Default)]
pub struct Schedule {
    pub ran: Duration,
    pub waited: Duration,
}

pub fn schedule(schedstat: &str) -> Option<Schedule> {
    let mut times = schedstat.split(' ').map(|it| it.parse().ok().map(Duration::from_nanos));
    Some(Schedule { ran: times.next()??, waited: times.next()?? })
}

pub fn last_pid(loadavg: &str) -> Option<u64> {
    loadavg.trim_end().rsplit(' ').next()?.parse().ok()
}

/// The files that are mapped as code.
pub fn libraries(maps: &str) -> Vec<PathBuf> {
    let is_code = |line: &&str| line.split(' ').nth(1).is_some_and(|rights| rights.contains('x'));
    let mut paths = Vec::new();
    for line in maps.split('\n').filter(is_code) {
        let Some(start) = line.find(" /") else { continue };
        let path = &line[start + 1..];
        let path = path.strip_suffix(" (deleted)").unwrap_or(path);
        // A newline is escaped but a backslash is not, so this may stand for either.
        if path.contains(r"\012") {
            paths.push(path.replace(r"\012", "\n").into());
        }
        paths.push(path.into());
    }
    paths
}

/// Never gives a number below 1, which `kill` would take for a group. It is async-signal-safe.
pub fn each_pid(mut children: impl Read, mut visit: impl FnMut(Pid)) {
    let (mut chunk, mut number) = ([0; 4096], Some(0_i32));
    while let Ok(count @ 1..) = children.read(&mut chunk) {
        for byte in &chunk[..count] {
            if byte.is_ascii_digit() {
                number = number.and_then(|n| n.checked_mul(10)?.checked_add((byte - b'0').into()));
            } else if let Some(pid @ 1..) = number.replace(0) {
                visit(Pid::from_raw(pid));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_found_however_many_groups_come_before_it() {
        let path = std::env::temp_dir().join(format!("metewand-status-{}", std::process::id()));
        let fields =
            "VmSize: 9 kB\nVmHWM: 8 kB\nVmRSS: 7 kB\nRssAnon: 6 kB\nVmExe: 1 kB\nVmLib: 22 kB";
        for groups in (360..375).chain([0, 65_536]) {
            let groups = "1000000000 ".repeat(groups);
            std::fs::write(&path, format!("Name:\tx\nGroups:\t{groups}\n{fields}\n")).unwrap();
            let found = read(&File::open(&path).unwrap(), memory);
            std::fs::remove_file(&path).unwrap();
            assert_eq!(found.map(|m| (m.resident, m.code_size)), Some((7 << 10, 23 << 10)));
        }
    }

    #[test]
    fn neither_an_odd_name_nor_years_of_cpu_time_hide_a_process() {
        let stat = "7 (a) R 1\n(b)) S 1 7 7 0 -1 0 0 0 0 0 1 2 5000000000 100 20 0 3 0\n";
        assert_eq!(reaped_and_threads(stat), Some((Duration::from_secs(50_000_001), 3)));
    }

    #[test]
    fn libraries_keep_their_odd_names() {
        let maps = "0-1 r-xp 0 08:01 2   /a b/c\\012d.so (deleted)\n1-2 r--p 0 08:01 3   /data\n\
                    2-3 r-xp 0 00:00 0   [anon:jit/code]\n3-4 r-xp 0 08:01 4   /e\r\n";
        assert_eq!(libraries(maps), ["/a b/c\nd.so", r"/a b/c\012d.so", "/e\r"].map(PathBuf::from));
    }

    #[test]
    fn only_whole_positive_numbers_are_children() {
        let mut pids = Vec::new();
        let list = b"0 4294967295 12".chain(&b"34 5 "[..]);
        each_pid(list, |pid| pids.push(pid.as_raw()));
        assert_eq!(pids, [1234, 5]);
    }
}
