//! Makes a dataset: materialize, verify, publish.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use metewand_protocol::{DatasetManifest, FileEntry, MaterializeRequest, json::Object};

use super::Event;
use super::cast::DatasetPart;
use super::job::Job;
use super::output::Verifier;
use super::pool::text;
use crate::manifest::GENERATED_MANIFEST;
use crate::record::{Dataset, Label, Log, Phase, Tree, TreeFile};
use crate::system::remove_tree;
use crate::worker::{Blueprint, Halted};

impl<'a> Job<'a> {
    pub fn make_dataset(
        &mut self,
        part: &'a DatasetPart,
        parameters: &Object,
        seed: u64,
        logs: &mut Vec<Log>,
    ) -> Halted<Arc<Dataset>> {
        let verifier = Verifier {
            checks: &part.declared.checks,
            validators: part.validators,
            store: self.run.store,
        };
        let Some(materializer) = &part.materializer else { return self.take_files(part, verifier) };
        (self.run.emit)(Event::Making(format!(
            "dataset {}",
            Label(&part.declared.name, parameters)
        )))?;
        let source = self.run.scratch.folder("source")?;
        self.run.store.check_out(&part.files, &source)?;
        let made = self.materialize(materializer, &source, parameters, seed, verifier, logs);
        remove_tree(&source).with_context(|| format!("cannot remove {}", source.display()))?;
        made
    }

    /// Each dataset gets a new process, so that its content cannot depend on which came before.
    fn materialize(
        &mut self,
        materializer: &'a Blueprint,
        source: &Path,
        parameters: &Object,
        seed: u64,
        verifier: Verifier,
        logs: &mut Vec<Log>,
    ) -> Halted<Arc<Dataset>> {
        let mut worker = self.pool.start(materializer, vec![source.to_owned()], logs)?;
        let request = MaterializeRequest {
            source_dir: text(source),
            dataset_parameters: parameters.clone(),
            dataset_seed: seed,
            output_dir: text(&worker.output),
        };
        let answer = worker.call(Phase::Materialize, &request);
        self.pool.end(&mut worker, answer.is_ok(), logs)?;
        let manifest = answer?.response.dataset.manifest;
        let output = verifier.accept::<DatasetManifest>(&worker.output, &manifest)?;
        let listed = |entry: &FileEntry| {
            (
                entry.path.to_string(),
                TreeFile { sha256: entry.sha256, size_bytes: entry.size_bytes, executable: false },
            )
        };
        self.publish(manifest, &output.bytes, output.envelope.files.iter().map(listed).collect())
    }

    fn take_files(&mut self, part: &DatasetPart, verifier: Verifier) -> Halted<Arc<Dataset>> {
        let entries =
            part.declared.files.iter().zip(part.files.values()).map(|(declared, file)| FileEntry {
                path: declared.path.clone(),
                sha256: file.sha256,
                size_bytes: file.size_bytes,
                media_type: mime_guess::from_path(&declared.path)
                    .first_or_octet_stream()
                    .to_string(),
                representation: None,
            });
        let bytes = DatasetManifest { files: entries.collect() }
            .to_bytes()
            .context("cannot list the dataset's files")?;
        let dataset = self.publish(GENERATED_MANIFEST.to_owned(), &bytes, part.files.clone())?;
        verifier.validate::<DatasetManifest>(
            &self.working_copy(&dataset)?.dir,
            GENERATED_MANIFEST,
            &bytes,
        )?;
        Ok(dataset)
    }

    fn publish(&self, manifest: String, bytes: &[u8], mut files: Tree) -> Halted<Arc<Dataset>> {
        let sha256 = self.run.store.keep_bytes(bytes)?;
        files.insert(
            manifest.clone(),
            TreeFile { sha256, size_bytes: bytes.len() as u64, executable: false },
        );
        Ok(Arc::new(Dataset { manifest, files }))
    }
}
