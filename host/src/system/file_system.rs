//! Whether other hosts may have a folder mounted too, and whether its locks reach them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// False for NFS, Lustre, FUSE and every other type that is not known to be a local disk or memory.
pub fn is_on_local_disk(dir: &Path) -> bool {
    let Ok(file_system) = nix::sys::statfs::statfs(dir) else { return false };
    #[cfg(target_os = "linux")]
    {
        // ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
        const LOCAL: [u32; 8] = [
            0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010,
            0xca451a4e,
        ];
        LOCAL.contains(&(file_system.filesystem_type().0 as u32))
    }
    #[cfg(not(target_os = "linux"))]
    ["apfs", "hfs", "ufs", "zfs", "tmpfs"].contains(&file_system.filesystem_type_name())
}

/// Whether `dir` is mounted so that a POSIX record lock there is seen by other hosts.
pub fn has_network_locks(dir: &Path) -> bool {
    let mounts = std::fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    dir.metadata().is_ok_and(|metadata| {
        let device = metadata.dev() as nix::libc::dev_t;
        let device = format!("{}:{}", nix::libc::major(device), nix::libc::minor(device));
        let mount = mounts.lines().find(|line| line.split(' ').nth(2) == Some(&device));
        mount.is_some_and(mount_has_network_locks)
    })
}

/// A line of `mountinfo` ends in the type, the source and the file system's own options. NFS shows
/// `nolock` as `local_lock=all`.
fn mount_has_network_locks(line: &str) -> bool {
    let mut fields = line.split(" - ").nth(1).unwrap_or_default().split(' ');
    let (kind, options) = (fields.next().unwrap_or_default(), fields.nth(1).unwrap_or_default());
    options.split(',').any(|option| {
        matches!(
            (kind, option),
            ("nfs" | "nfs4", "local_lock=none" | "local_lock=flock") | ("lustre", "flock")
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_locks_that_go_to_a_server_reach_other_hosts() {
        for (mount, expected) in [
            ("nfs4 server:/home rw,vers=4.2,local_lock=none,addr=192.0.2.1", true),
            ("nfs server:/home rw,vers=3,nolock,local_lock=all", false),
            ("nfs server:/home rw,vers=3,local_lock=posix", false),
            ("lustre 192.0.2.1@tcp:/work rw,flock,lazystatfs", true),
            ("lustre 192.0.2.1@tcp:/work rw,localflock", false),
            ("lustre 192.0.2.1@tcp:/work rw,noflock", false),
            ("fuse /disk rw,user_id=0", false),
        ] {
            let line = format!("36 25 0:52 / /home rw,relatime shared:1 - {mount}");
            assert_eq!(super::mount_has_network_locks(&line), expected, "{mount}");
        }
    }
}
