//! A task counts as ended only on the word of the queue that holds it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::Cluster;
use crate::builder::{Bench, Plugins, Running, assert_has, assert_mentions, column, wait_until};

/// Stands in for the three commands of a site with the clusters `near` and `far`, since real ones
/// need an accounting database. `$HERE` is the caller's cluster, and the file `job` names the job's.
const SITE: &str = r#"#!/bin/sh
cluster=$SLURM_CLUSTERS
[ "${0##*/}" = sbatch ] && cluster=${cluster:-$SBATCH_CLUSTERS}
for word; do case $word in --clusters=*) cluster=${word#*=};; -M*) cluster=${word#-M};; esac; done
case "${0##*/} $*" in
scontrol*) echo "ClusterName = ${cluster:-$HERE}";;
*--test-only*) ;;
sbatch*) chosen=${cluster##*,}; echo "${chosen:-$HERE}" > "$HOME/job"; echo "7${chosen:+;$chosen}";;
squeue*) [ -e "$HOME/down" ] && { echo 'Unable to contact slurm controller' >&2; exit 1; }
    read -r holder < "$HOME/job"
    [ -z "$cluster" ] || echo "CLUSTER: $cluster"
    [ "${cluster:-$HERE}" != "$holder" ] || echo 0;;
esac
"#;

struct Site(Bench);

impl Site {
    fn new(manifest: &str) -> Self {
        let bench = Bench::new(Plugins::BuiltIn);
        bench.write(manifest);
        for name in ["bin/sbatch", "bin/squeue", "bin/scontrol"] {
            bench.file(name, SITE);
            std::fs::set_permissions(bench.dir.join(name), PermissionsExt::from_mode(0o755))
                .unwrap();
        }
        Self(bench)
    }

    /// Runs a line of the shell in which `$0` is `metewand`.
    fn start(&self, line: &str) -> Running {
        let line = format!("export HERE=near PATH=\"$PWD/bin:$PATH\"; {line}");
        Running::start(self.0.command("sh").args(["-c", &line, env!("CARGO_BIN_EXE_metewand")]))
    }

    fn state(&self, variables: &str) -> Value {
        self.start(&format!("{variables} \"$0\" status --output json")).wait(0).json()["state"]
            .take()
    }
}

#[test]
fn a_job_is_followed_on_its_own_cluster_from_any_other() {
    for (manifest, variables) in [
        ("slurm.sbatch = ['--clusters=far']", ""),
        ("slurm.sbatch = ['-Mnear,far']", ""),
        ("", "SBATCH_CLUSTERS=far"),
        ("", "HERE=far"),
        ("", ""),
    ] {
        let site = Site::new(manifest);
        site.start(&format!("{variables} \"$0\" run --slurm --detach")).wait(0);
        for caller in ["", "HERE=far", "SLURM_CLUSTERS=far"] {
            assert_eq!(site.state(caller), "running", "{manifest}{variables}, seen with {caller}");
        }
        std::fs::write(site.0.home().join("job"), "none\n").unwrap();
        assert_ne!(site.state(""), "running");
        assert!(!site.0.dir.join(".metewand/metewand-slurm").exists());
    }
}

#[test]
fn a_controller_that_does_not_answer_ends_no_task() {
    let site = Site::new("");
    site.start("\"$0\" run --slurm --detach; : > ~/down").wait(0);
    let status = site.start("\"$0\" status --output json").wait(0);
    assert_mentions(&status.stderr, &["Unable to contact"]);
    assert_eq!(status.json()["state"], "running");
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_requeued_task_goes_on_where_it_stopped() {
    let cluster = Cluster::start();
    let bench = &cluster.bench;
    bench.write(
        "slurm.shards = 1
        run = { repetitions = 4, reuse_workers = false }
        implementations.solver.parameters.execute = ['', '', 'wait']",
    );
    cluster.metewand("run --slurm --detach").wait(0);
    wait_until("the third attempt", || bench.asked("execute").len() == 3);
    let job = cluster.says("squeue", "--noheader --format=%i");
    cluster.says("scontrol", &format!("requeue {job}"));
    wait_until("the task to wait", || {
        cluster.says("squeue", "--noheader --format=%T") == "PENDING"
    });
    let hidden = [("SQUEUE_STATES", "RUNNING")];
    let status = cluster.metewand_with(&hidden, "status --output json").wait(0);
    assert_has(&status.json(), json!({"state": "running"}));

    bench.release();
    // Slurm would wait two minutes, and refuses a start in the same second as the requeue.
    cluster.says("scontrol", &format!("update JobId={job} StartTime=now+3"));
    cluster.metewand("run --slurm").wait(0);
    assert_eq!(column(&bench.export(&[]), "/status"), ["ok"; 4]);
    assert_eq!((cluster.submissions(), bench.asked("execute").len()), (1, 5));
}
