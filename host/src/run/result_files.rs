//! Puts an attempt's result files in the store, as far as `keep_results` asks. Which point is the
//! last is known only at the end, so until then a point's files are staged.

use std::fs::File;
use std::io::Read;
use std::mem::take;

use anyhow::Result;
use metewand_protocol::Digest;

use crate::manifest::KeepResults;
use crate::record::{Attempt, Point};
use crate::store::{StagedPayload, Store};

/// Small files are staged in memory. Those of a result beyond this number are stored at once.
const MOST_STAGED: usize = 1024;

pub struct ResultFiles<'a> {
    store: &'a Store,
    keep: KeepResults,
    /// The files of the result that is being verified.
    files: Vec<StagedPayload>,
    /// The results that may yet be the last, by the digests of their envelopes.
    results: Vec<(Digest, Vec<StagedPayload>)>,
}

impl<'a> ResultFiles<'a> {
    pub fn new(store: &'a Store, keep: KeepResults) -> Self {
        Self { store, keep, files: Vec::new(), results: Vec::new() }
    }

    /// Takes a file of the result that is being verified, and gives its true digest.
    pub fn add_file(&mut self, file: &File, size: u64, declared: Digest) -> Result<Digest> {
        match self.keep {
            KeepResults::None => Ok(Digest::of_reader(file.take(size))?.0),
            KeepResults::Last if self.files.len() < MOST_STAGED => {
                let staged = self.store.stage_file(file, size, Some(declared), false)?;
                let digest = staged.digest;
                self.files.push(staged);
                Ok(digest)
            }
            _ => self.store.keep_file(file, size, Some(declared)),
        }
    }

    /// Completes that result, and gives its digest. Of earlier results, only those of `candidates`
    /// may still become the attempt's last.
    pub fn add_envelope(
        &mut self,
        bytes: &[u8],
        candidates: [Option<&Point>; 2],
    ) -> Result<Digest> {
        if self.keep == KeepResults::All {
            return self.store.keep_bytes(bytes);
        }
        let envelope = StagedPayload::from(bytes.to_vec());
        let digest = envelope.digest;
        self.files.push(envelope);
        self.results
            .retain(|(it, _)| candidates.iter().flatten().any(|at| at.result.sha256 == *it));
        self.results.push((digest, take(&mut self.files)));
        Ok(digest)
    }

    /// Stores the last point's result, and notes in `attempt` if others are left out.
    pub fn keep(self, attempt: &mut Attempt) -> Result<()> {
        let leaves_some_out = attempt.points.len() > self.keep.most_points() as usize;
        attempt.kept_results = leaves_some_out.then_some(self.keep);
        let last = attempt.points_with_files().last().map(|point| point.result.sha256);
        let staged = self.results.into_iter().find(|(digest, _)| Some(*digest) == last);
        staged
            .into_iter()
            .flat_map(|(_, files)| files)
            .try_for_each(|it| self.store.keep(it).map(drop))
    }
}
