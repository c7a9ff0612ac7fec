//! Stores that are edited behind the host's back, old, or short of room.

use std::fs;

use rusqlite::Connection;

use super::{Bench, Run, Running, repository};

const PAGE_SIZE: usize = 4096;

impl Bench {
    /// Runs SQL on the store in `dir`, and renews its pages' checksums so that the host accepts it.
    pub fn edit_store(&self, dir: &str, statements: &str) {
        let path = self.dir.join(dir).join("metewand.sqlite");
        Connection::open(&path).unwrap().execute_batch(statements).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        for (page, offset) in bytes.chunks_mut(PAGE_SIZE).zip((0..).step_by(PAGE_SIZE)) {
            let (content, end) = page.split_at_mut(PAGE_SIZE - 16);
            end[..8].copy_from_slice(&twox_hash::XxHash64::oneshot(offset, content).to_le_bytes());
        }
        fs::write(path, bytes).unwrap();
    }

    /// Runs `script` with a disk of 4 MB at `small`, and the binary as `$0`.
    pub fn on_small_disk(&self, script: &str) -> Run {
        let script = format!("set -e; mkdir small; mount -t tmpfs -o size=4m none small\n{script}");
        let mut command = self.command("unshare");
        command.args(["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_metewand")]);
        self.finish(Running::start(&mut command), 0)
    }

    /// Puts the frozen sample of format 1 in `.metewand`.
    pub fn store_of_format_1(&self) {
        let sql = fs::read_to_string(repository().join("fixtures/store/format-1/store.sql"));
        self.file(".metewand/metewand.sqlite", "");
        let database = Connection::open(self.dir.join(".metewand/metewand.sqlite")).unwrap();
        let pragmas = "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = off";
        database.execute_batch(&format!("{pragmas}; {}", sql.unwrap())).unwrap();
    }
}
