//! Puts an attempt's result files in the store, as far as `keep_results` asks. Which point is the
//! last, and which call stands for the attempt, is known only at the end. Until then files are
//! staged. The store gets them with the values of `pass_env` masked.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::mem::take;

use anyhow::Result;
use metewand_protocol::{Digest, ResultEnvelope};

use super::output::Output;
use crate::manifest::KeepResults;
use crate::record::{Attempt, Point};
use crate::store::{StagedPayload, Store};
use crate::worker::Secrets;

/// Small files are staged in memory. Those beyond this number are stored at once.
const MOST_STAGED: usize = 1024;

pub struct ResultFiles<'a> {
    store: &'a Store,
    keep: KeepResults,
    secrets: &'a Secrets,
    /// For the digest of each file that holds a secret, the digest and size of its masked copy.
    masked: HashMap<Digest, (Digest, u64)>,
    /// The files of the result that is being verified.
    files: Vec<StagedPayload>,
    /// The results that may yet be kept, by the digests of their envelopes.
    results: Vec<(Digest, Vec<StagedPayload>)>,
}

impl<'a> ResultFiles<'a> {
    pub fn new(store: &'a Store, keep: KeepResults, secrets: &'a Secrets) -> Self {
        Self {
            store,
            keep,
            secrets,
            masked: HashMap::new(),
            files: Vec::new(),
            results: Vec::new(),
        }
    }

    /// Takes a file of the result that is being verified, and gives its true digest.
    pub fn add_file(&mut self, file: &File, size: u64, declared: Digest) -> Result<Digest> {
        let earlier: usize = self.results.iter().map(|(_, files)| files.len()).sum();
        match self.keep {
            KeepResults::None => Ok(Digest::of_reader(file.take(size))?.0),
            _ if !self.secrets.is_empty() => self.add_masked(file, size),
            _ if self.files.len() + earlier < MOST_STAGED => {
                let staged = self.store.stage_file(file, size, Some(declared), false)?;
                let digest = staged.digest;
                self.files.push(staged);
                Ok(digest)
            }
            _ => self.store.keep_file(file, size, Some(declared)),
        }
    }

    fn add_masked(&mut self, file: &File, size: u64) -> Result<Digest> {
        let mut content = Vec::new();
        file.take(size).read_to_end(&mut content)?;
        let digest = Digest::of(&content);
        if let Cow::Owned(masked) = self.secrets.hide_in_bytes(&content) {
            self.masked.insert(digest, (Digest::of(&masked), masked.len() as u64));
            content = masked;
        }
        self.files.push(self.store.stage_bytes(content)?);
        Ok(digest)
    }

    /// The envelope without secrets, and listing the masked copies of its files.
    fn masked_envelope(&mut self, result: &Output<ResultEnvelope>) -> Result<Vec<u8>> {
        let (secrets, masked) = (self.secrets, take(&mut self.masked));
        if masked.is_empty() && matches!(secrets.hide_in_bytes(&result.bytes), Cow::Borrowed(_)) {
            return Ok(result.bytes.clone());
        }
        let mut envelope = result.envelope.clone();
        secrets.hide_in_object(&mut envelope.data);
        for file in &mut envelope.files {
            file.path = secrets.hide(file.path.as_str()).parse()?;
            let as_written = (file.sha256, file.size_bytes);
            (file.sha256, file.size_bytes) = *masked.get(&file.sha256).unwrap_or(&as_written);
        }
        envelope.files.sort_by(|a, b| a.path.cmp(&b.path));
        envelope.files.dedup_by(|a, b| a.path == b.path);
        Ok(envelope.to_bytes()?)
    }

    /// Completes the result that is being verified, and gives its digest. `calls` are the earlier
    /// points of the calls that may yet stand for the attempt.
    pub fn add_envelope(
        &mut self,
        result: &Output<ResultEnvelope>,
        calls: [&[Point]; 2],
    ) -> Result<Digest> {
        self.retain(&calls);
        let envelope = self.store.stage_bytes(self.masked_envelope(result)?)?;
        let digest = envelope.digest;
        self.files.push(envelope);
        self.results.push((digest, take(&mut self.files)));
        Ok(digest)
    }

    /// Stores the results that `attempt` keeps, and notes there if others are left out.
    pub fn keep(mut self, attempt: &mut Attempt) -> Result<()> {
        let leaves_some_out = attempt.points.len() > self.keep.most_points() as usize;
        attempt.kept_results = leaves_some_out.then_some(self.keep);
        self.retain(&[&attempt.points]);
        let mut files = self.results.into_iter().flat_map(|(_, files)| files);
        files.try_for_each(|file| self.store.keep(file).map(drop))
    }

    /// Drops the results that `keep_results` wants of none of these calls, and repeated ones.
    fn retain(&mut self, calls: &[&[Point]]) {
        let most = self.keep.most_points() as usize;
        let points = calls.iter().flat_map(|points| points.iter().rev().take(most));
        let mut wanted: BTreeSet<_> = points.map(|point| point.result.sha256).collect();
        self.results.retain(|(digest, _)| wanted.remove(digest));
    }
}
