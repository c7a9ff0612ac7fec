//! Makes a dataset: materialize, verify, publish.

use anyhow::Context;
use metewand_protocol::{
    Capability, DatasetManifest, FileEntry, MaterializeRequest, RequestContext, json::Object,
};

use super::Event;
use super::cast::{DatasetPart, ProblemPart};
use super::inventory;
use super::job::Job;
use super::output::Verifier;
use super::pool::text;
use crate::manifest::GENERATED_MANIFEST;
use crate::manifest::values::{exact, for_protocol};
use crate::plan::Comparison;
use crate::record::{Dataset, Fault, Label, Log, Phase, Tree};
use crate::worker::{Blueprint, Folder, Halted};

/// What a materializer is to start from.
struct Inputs<'i> {
    files: &'i Tree,
    parameters: &'i Object,
    seed: u64,
    context: RequestContext,
}

impl<'a> Job<'a> {
    pub fn make_dataset(
        &mut self,
        part: &'a DatasetPart,
        comparison: &Comparison,
        logs: &mut Vec<Log>,
    ) -> Halted<Dataset> {
        let store = self.run.store;
        let verifier = Verifier {
            checks: &part.declared.checks,
            validators: part.validators,
            store,
            secrets: &self.run.secrets,
        };
        let files = part.files.as_ref().map_err(Clone::clone)?;
        let Some(materializer) = &part.materializer else {
            return self.take_files(files, verifier);
        };
        let parameters = &comparison.dataset_parameters;
        (self.run.emit)(Event::Making(format!(
            "dataset {}",
            Label(&part.declared.name, parameters)
        )))?;
        let context =
            RequestContext { seed_index: comparison.seeds.index.into(), ..Default::default() };
        self.materialize(
            materializer,
            Inputs { files, parameters, seed: comparison.seeds.dataset, context },
            verifier,
            logs,
        )
    }

    /// The dataset with the further files that a problem computes from it.
    pub fn derive(
        &mut self,
        deriver: &'a Blueprint,
        problem: &ProblemPart,
        dataset: &Dataset,
        comparison: &Comparison,
        logs: &mut Vec<Log>,
    ) -> Halted<Dataset> {
        let parameters = &comparison.problem_parameters;
        (self.run.emit)(Event::Making(format!(
            "what {} derives",
            Label(&problem.declared.name, parameters)
        )))?;
        let verifier = Verifier {
            checks: &crate::manifest::Checks::NONE_FOR_DATASET,
            validators: &Vec::new(),
            store: self.run.store,
            secrets: &self.run.secrets,
        };
        let context = RequestContext {
            seed_index: comparison.seeds.index.into(),
            dataset_manifest: Some(dataset.manifest.clone()),
            ..Default::default()
        };
        let derived = self.materialize(
            deriver,
            Inputs {
                files: &dataset.files,
                parameters,
                seed: comparison.seeds.derivation,
                context,
            },
            verifier,
            logs,
        )?;
        inventory::merged(self.run.store, dataset, &derived)
    }

    /// Each dataset gets a new process, so that its content cannot depend on which came before.
    fn materialize(
        &mut self,
        materializer: &'a Blueprint,
        inputs: Inputs,
        verifier: Verifier,
        logs: &mut Vec<Log>,
    ) -> Halted<Dataset> {
        let source = Folder(self.run.scratch.folder("source")?);
        self.run.store.check_out(inputs.files, &source.0)?;
        let mut worker = self.pool.start(materializer, vec![source.0.clone()], logs)?;
        let request = MaterializeRequest {
            source_dir: text(&source.0),
            dataset_parameters: for_protocol(inputs.parameters),
            dataset_seed: inputs.seed,
            output_dir: worker.assign_output()?,
            context: worker.offers(Capability::Context).then(|| RequestContext {
                exact: exact([("dataset_parameters", inputs.parameters)])
                    .filter(|_| worker.offers(Capability::ExactNumbers)),
                ..inputs.context
            }),
        };
        let answer = worker
            .call(Phase::Materialize, &request)
            .map_err(|halt| self.run.scratch.unless_full(halt));
        self.pool.end(&mut worker, answer.is_ok(), logs)?;
        self.pool.seat.spread();
        let manifest = answer?.response.dataset.manifest;
        let output = verifier.accept::<DatasetManifest>(&mut worker.output, &manifest)?;
        Ok(inventory::publish(
            self.run.store,
            manifest,
            &output.bytes,
            crate::record::tree_of(&output.envelope.files),
        )?)
    }

    fn take_files(&mut self, files: &Tree, verifier: Verifier) -> Halted<Dataset> {
        let entry = |(name, file): (&String, &crate::record::TreeFile)| {
            let media_type = mime_guess::from_path(name).first_or_octet_stream().to_string();
            Ok(FileEntry {
                path: name.parse()?,
                sha256: file.sha256,
                size_bytes: file.size_bytes,
                media_type,
                representation: None,
            })
        };
        let manifest =
            DatasetManifest { files: files.iter().map(entry).collect::<anyhow::Result<_>>()? };
        let bytes = manifest.to_bytes().context("cannot list the dataset's files")?;
        let dataset = inventory::publish(
            self.run.store,
            GENERATED_MANIFEST.to_owned(),
            &bytes,
            files.clone(),
        )?;
        if verifier.has_checks() {
            let copy = self.copies.public(&std::sync::Arc::new(dataset.clone()))?;
            verifier.validate::<DatasetManifest>(&copy.dir, GENERATED_MANIFEST, &bytes).map_err(
                |fault| Fault {
                    reason: fault.reason.replace("the materializer wrote", "`files` are"),
                    ..fault
                },
            )?;
        }
        Ok(dataset)
    }
}
