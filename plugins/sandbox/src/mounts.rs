//! The file system that a confined worker sees.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Programs, libraries, and the few settings that they read on starting.
const SYSTEM: [&str; 14] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/passwd",
    "/etc/group",
    "/etc/fonts",
    "/var/lib/R",
    "/sys/devices/system/cpu",
];

/// How the folders in `/etc` begin to which packages of languages link their own files, such as
/// `java-17-openjdk`.
const LANGUAGE_SETTINGS: [&str; 9] =
    ["R", "java", "crypto-policies", "python3", "pypy", "perl", "julia", "octave", "mono"];

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// Ordered by path, so that each mount comes after those that it lies within.
pub struct Mounts(BTreeMap<PathBuf, Access>);

impl Mounts {
    pub fn system() -> Self {
        let mut mounts = Self(BTreeMap::new());
        mounts.add(&SYSTEM.map(PathBuf::from), Access::Read);
        let settings = std::fs::read_dir("/etc").into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name();
            LANGUAGE_SETTINGS.iter().any(|start| name.to_string_lossy().starts_with(start))
        });
        mounts.add(&Vec::from_iter(settings.map(|entry| entry.path())), Access::Read);
        mounts
    }

    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>, access: Access) {
        self.0.extend(
            paths.into_iter().filter(|path| path.exists()).map(|path| (path.clone(), access)),
        );
    }

    pub fn extend(&mut self, granted: &[(PathBuf, Access)]) {
        self.0.extend(granted.iter().cloned());
    }

    /// Covers each of the `private` folders wherever a mount would show it: a benchmark may lie
    /// in `/usr/src`, or on an interpreter's path, under its own name or through a link.
    pub fn hide(&mut self, private: &[PathBuf]) {
        let private: Vec<_> =
            private.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        let mut covers = Vec::new();
        for (mount, shown) in
            self.0.keys().filter_map(|mount| Some((mount, mount.canonicalize().ok()?)))
        {
            covers.extend(
                private
                    .iter()
                    .filter_map(|folder| Some(mount.join(folder.strip_prefix(&shown).ok()?))),
            );
        }
        self.add(&covers, Access::Hidden);
    }

    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = ["--proc", "/proc", "--dev", "/dev"].map(str::to_owned).to_vec();
        let mut sealed = vec!["--remount-ro".to_owned(), "/".to_owned()];
        for (path, &access) in &self.0 {
            let within = path.ancestors().skip(1).find_map(|above| self.0.get(above));
            let path = path.to_string_lossy().into_owned();
            match access {
                // A link that is already in sight, such as a virtual environment's `python`,
                // cannot be mounted over.
                _ if within == Some(&access) => {}
                Access::Read => arguments.extend(["--ro-bind".to_owned(), path.clone(), path]),
                Access::Write => arguments.extend(["--bind".to_owned(), path.clone(), path]),
                Access::Hidden => {
                    arguments.extend(["--tmpfs".to_owned(), path.clone()]);
                    sealed.extend(["--remount-ro".to_owned(), path]);
                }
            }
        }
        [arguments, sealed].concat()
    }
}
