//! Whether other hosts may have a folder mounted too.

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
